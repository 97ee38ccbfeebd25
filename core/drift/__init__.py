"""A table or a feed, against training."""
