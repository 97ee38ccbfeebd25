"""What an operator sets and watches: settings, keys, logs and metrics."""
