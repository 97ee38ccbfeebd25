"""Requests and replies, which the API, the store and the command line share."""
