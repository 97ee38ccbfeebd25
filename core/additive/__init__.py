"""The risk: curves, their blend, sub-populations, blanks and recalibration."""
