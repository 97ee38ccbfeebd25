"""The sample on which rules and classes are priced: one bit a row, and one 64-bit word a stratum.

The rows of a stratum have nearly the same risk. So the sum of any function of the risk over a set
of rows is the count of its bits in each word, times the function's value there.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from refclass.core.data.arrays import Bools, Floats, Ints

Words = NDArray[np.uint64]

WORD = 64
FEWEST_STRATA, MOST_STRATA = 8, 32  # with 16 on a large table, answers are less steady


@dataclass(frozen=True)
class Strata:
    rows: Ints
    """(n_strata × 64,): the sampled rows, and −1 where a stratum has fewer."""
    shares: Floats
    """(n_strata,): the share of all patients that one of its sampled rows stands for."""
    risks: Floats
    """(n_strata,): their mean risk."""

    @classmethod
    def of(cls, risks: Floats, weights: Floats) -> Self:
        """Sample the rows that have weight. Both are (n_rows,).

        Half of the strata go by weight, and half by weight × √(risk × (1 − risk)), as in Neyman's
        allocation, so that the few rows at risk of a rare outcome have strata of their own.
        """
        order = np.flatnonzero(weights)[np.argsort(risks[weights > 0], kind="stable")]
        risks, weights = risks[order], weights[order] / weights.sum()
        spreads = weights * np.sqrt(risks * (1 - risks) + 1e-12)
        n_strata = min(max(2 * len(order) // WORD, FEWEST_STRATA), MOST_STRATA)
        mass = (weights + spreads / spreads.sum()).cumsum() / 2
        starts = np.unique(mass.searchsorted(np.arange(n_strata) / n_strata))
        rows, shares, means = np.full((len(starts), WORD), -1), [], []
        for drawn, own in zip(rows, np.split(np.arange(len(order)), starts[1:]), strict=True):
            size = WORD if np.ptp(weights[own]) else min(WORD, len(own))
            reached = weights[own].cumsum()
            chosen = own[reached.searchsorted((np.arange(size) + 0.5) / size * reached[-1])]
            drawn[:size] = order[chosen]
            shares.append(reached[-1] / size)
            means.append(risks[chosen].mean())
        return cls(rows.ravel(), np.array(shares), np.array(means))

    def pack(self, sets: Bools) -> Words:
        """Return sets of the sampled rows, (n_sets, n_strata × 64), as bits, (n_strata, n_sets)."""
        return np.ascontiguousarray(np.packbits(sets & (self.rows >= 0), axis=1).view(np.uint64).T)

    def exact(self, values: Floats) -> Floats:
        """Round each row of values, (n_sums, k × n_strata), so that `totals` of it cannot round.

        Each becomes a whole number of units, and any total is under 2²⁴ units, which a float32
        holds. So the order of summing, which differs between a lone patient and a block, is moot.
        """
        filled = (self.rows >= 0).reshape(-1, WORD).sum(axis=1)
        most = np.abs(values) @ np.resize(filled, values.shape[1])
        units = np.ldexp(1.0, np.frexp(most)[1] - 23)[:, None]
        return (np.round(values / units) * units).astype(np.float32)


def totals(values: Floats, sets: Words) -> Floats:
    """Return Σ value over each set's rows, (n_sums, ...). sets: (n_strata, ...)."""
    counts = np.bitwise_count(sets).reshape(len(sets), -1).astype(np.float32)
    return (values @ counts).reshape(len(values), *sets.shape[1:])
