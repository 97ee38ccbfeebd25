"""The risk: a curve for each column, the list's blend, and sub-populations."""
