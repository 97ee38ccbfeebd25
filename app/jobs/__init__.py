"""Accepting jobs, running them, and the work of each kind."""
