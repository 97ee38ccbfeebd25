"""A regular package: one without this file loses its name to any installed `tests`."""
