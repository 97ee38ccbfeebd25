"""The page at `/`. It is a client of the public API, and has no other way to the data."""
