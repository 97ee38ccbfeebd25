"""Splits of a table's rows for cross-fitting."""

from dataclasses import dataclass

import numpy as np

from refclass.core.data.arrays import Ints
from refclass.core.data.outcome import Outcome
from refclass.core.notices import InputError

COUNTED_ROWS = 10_000  # of each part of a fold, on which rules and classes are tried


@dataclass(frozen=True)
class Fold:
    """Row numbers, in increasing order. With a very rare outcome, either part may lack it."""

    train: Ints
    held_out: Ints


def split_folds(outcome: Outcome, n_folds: int, seed: int) -> list[Fold]:
    """Return folds that hold each row out once, share the outcome evenly and split no patient.

    A table with fewer than `n_folds` patients gets one fold a patient.
    """
    codes = outcome.patient_codes
    sizes = np.bincount(codes)
    if len(sizes) < 2:
        message = "All rows are in one group, so none can be held out. Name another group column."
        raise InputError("one_group", message, "group_column")
    n_folds = min(n_folds, len(sizes))
    # Dealing sorted groups in turn takes n log n; StratifiedGroupKFold loops over them in Python.
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    order = np.lexsort((shuffled, sizes, np.bincount(codes, weights=outcome.positive)))
    fold_of_row = (np.argsort(order) % n_folds)[codes]
    return [
        Fold(np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold))
        for fold in range(n_folds)
    ]


def spread(rows: Ints) -> Ints:
    """Return evenly spaced rows, few enough to count on."""
    return rows[:: -(-len(rows) // COUNTED_ROWS)]
