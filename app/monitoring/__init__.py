"""Watching a live model: the ledger of its answers, their outcomes, and alerts."""
