"""The command line: an HTTP client, but for the commands that start the service."""
