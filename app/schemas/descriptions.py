"""The files of a version's folder, which can be read without loading its model."""

from refclass.core.training.description import Description as Description
from refclass.core.training.description import ModelCard as ModelCard

DESCRIPTION, SUBGROUPS, ROW_WEIGHTS = "description.json", "subgroups.json", "row-weights.csv"
CURVES, FINDINGS, CHART = "curves.json", "findings.json", "chart.json"
BINS, COHORT, STRATA = "bins.json", "cohort.json", "strata.json"
TRAINED = "trained.json"
"""In a revised version's folder, the description of the version that was trained."""
