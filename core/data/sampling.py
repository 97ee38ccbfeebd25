"""Samples of a large table that still hold enough of a rare outcome."""

import math

import numpy as np

from refclass.core.data.arrays import Bools, Ints


def enough_rows(outcome: Bools, rows: int, cases: int) -> int:
    """Return the size, at least `rows`, of a sample with about `cases` of the rarer outcome."""
    rarer = max(1, min(outcome.sum(), (~outcome).sum()))
    return max(rows, math.ceil(cases * len(outcome) / rarer))


def some_rows(rows: Ints, most: int, random: np.random.Generator) -> Ints:
    """Return up to `most` of these row numbers, drawn at random, in increasing order."""
    return np.sort(random.permutation(rows)[:most])
