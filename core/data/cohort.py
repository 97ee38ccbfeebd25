"""A training table, as the learners take it."""

from dataclasses import dataclass

from refclass.core.arrays import Bools, Floats
from refclass.core.data.features import FeatureMap


@dataclass(frozen=True)
class Cohort:
    """A training table, read."""

    features: FeatureMap
    cells: Floats
    """(n_rows, n_columns)"""
    outcome: Bools
    """(n_rows,), true for the positive label."""
    negative_label: str
    positive_label: str
    weights: Floats | None = None
    """(n_rows,): how many patients each row stands for. None if each stands for one."""
