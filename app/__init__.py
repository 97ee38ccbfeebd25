"""The service. Private: programs use its HTTP API and command line."""
