"""From an upload's bytes to its cells."""
