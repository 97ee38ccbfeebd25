"""The explanation: a rule that gives the risk, its class, and that class's record."""
