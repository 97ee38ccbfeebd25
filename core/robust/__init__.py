"""Learning one halfspace from a table of which an adversary wrote a share."""
