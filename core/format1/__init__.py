"""Answers the models that were stored in format 1, exactly as they did. It trains nothing."""
