"""The first paper's algorithms, as published."""
