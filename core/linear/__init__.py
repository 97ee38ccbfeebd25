"""Halfspaces, and the solver that fits them."""
