"""Splits of a table's rows for cross-fitting."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from refclass.core.data.arrays import Bools, Ints
from refclass.core.notices import InputError

COUNTED_ROWS = 10_000  # of each part of a fold, on which rules and classes are tried


@dataclass(frozen=True)
class Fold:
    """Row numbers, in increasing order. With a very rare outcome, either part may lack it."""

    train: Ints
    held_out: Ints


def split_folds(
    outcome: Bools, groups: ArrayLike | None, n_folds: int, random_state: int
) -> list[Fold]:
    """Return folds that hold each row out once, share the outcome evenly and split no group.

    groups: (n_rows,), such as each admission's patient; a row with none is a group of its own.
    A table with fewer than `n_folds` groups gets one fold a group.
    """
    codes = group_codes(groups, len(outcome))
    sizes = np.bincount(codes)
    if len(sizes) < 2:
        message = "All rows are in one group, so none can be held out. Name another group column."
        raise InputError("one_group", message, "group_column")
    n_folds = min(n_folds, len(sizes))
    # Dealing sorted groups in turn takes n log n; StratifiedGroupKFold loops over them in Python.
    shuffled = np.random.default_rng(random_state).permutation(len(sizes))
    order = np.lexsort((shuffled, sizes, np.bincount(codes, weights=outcome)))
    fold_of_row = (np.argsort(order) % n_folds)[codes]
    return [
        Fold(np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold))
        for fold in range(n_folds)
    ]


def spread(rows: Ints) -> Ints:
    """Return evenly spaced rows, few enough to count on."""
    return rows[:: -(-len(rows) // COUNTED_ROWS)]


def count_groups(groups: ArrayLike | None, n_rows: int) -> int:
    return int(group_codes(groups, n_rows).max()) + 1


def group_codes(groups: ArrayLike | None, n_rows: int) -> Ints:
    """Return each row's group as a number from 0, (n_rows,)."""
    if groups is None:
        return np.arange(n_rows)
    labels = np.asarray(groups, dtype=object)
    if labels.shape != (n_rows,):
        raise InputError("invalid_groups", "groups must have one value a row.", "group_column")
    codes, distinct = pd.factorize(labels)
    alone = codes < 0
    codes[alone] = len(distinct) + np.arange(alone.sum())
    return codes
