"""The published algorithms, as a yardstick."""
