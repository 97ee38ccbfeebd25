"""How well risks rank the rows: the ROC curve, and the area under it."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import roc_curve

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.metrics.card import RocPoint
from refclass.core.metrics.intervals import (
    Estimate,
    effective_rows,
    independent_units,
    of_rows,
    variance_of_sum,
    wilson,
)

ROC_POINTS = 50  # enough for a smooth plot


@dataclass(frozen=True)
class Concordance:
    auc: float
    influences: Floats
    """(n_rows,): each row's part in the AUC's error, after DeLong."""


def concordance(outcome: Bools, risks: Floats) -> Concordance:
    """outcome: has both values."""
    cases, controls, ranks = risks[outcome], risks[~outcome], rankdata(risks)
    placements = np.empty(len(risks))
    placements[outcome] = (ranks[outcome] - rankdata(cases)) / len(controls)
    placements[~outcome] = 1 - (ranks[~outcome] - rankdata(controls)) / len(cases)
    auc = float(placements[outcome].mean())
    return Concordance(auc, (placements - auc) / np.where(outcome, len(cases), len(controls)))


def rarer_units(outcome: Bools, groups: Ints | None) -> float:
    """Return how many independent rows have the rarer outcome. An AUC rests on those."""
    return min(independent_units(rows.sum(), of_rows(groups, rows)) for rows in (outcome, ~outcome))


def auc(outcome: Bools, risks: Floats, groups: Ints | None) -> Estimate | None:
    """DeLong's variance, in a Wilson interval so that it stays between 0 and 1."""
    if outcome.all() or not outcome.any():
        return None
    found, units = concordance(outcome, risks), rarer_units(outcome, groups)
    variance = variance_of_sum(found.influences, groups, units)
    rows = effective_rows(found.auc, variance, units) if variance and units >= 2 else units
    return wilson(found.auc, max(rows, 1))


def roc(outcome: Bools, risks: Floats) -> tuple[RocPoint, ...]:
    """Points evenly spaced along the curve, from (0, 0) to (1, 1)."""
    if outcome.all() or not outcome.any():
        return ()
    false_rates, true_rates, _ = roc_curve(outcome, risks)
    kept = np.unique(np.searchsorted(false_rates + true_rates, np.linspace(0, 2, ROC_POINTS)))
    return tuple(RocPoint(float(false_rates[i]), float(true_rates[i])) for i in kept)
