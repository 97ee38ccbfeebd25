"""Answering patients."""
