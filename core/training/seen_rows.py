"""Whether a table's rows are ones that a model has seen, in whatever order or file."""

import numpy as np
import scipy
from numpy.typing import NDArray

from refclass.core.data.arrays import Floats
from refclass.core.data.features import FeatureMap
from refclass.core.data.outcome import Outcome

Hashes = NDArray[np.uint64]

MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, with no pattern in its bits
BY_CHANCE = 1e-4
LEAST_ODDS_RATIO = 10  # a new site whose patients are more alike repeats more rows too


def row_hashes(features: FeatureMap, cells: Floats, outcome: Outcome) -> Hashes:
    """Return a hash of each row's cells, sorted. One patient's equal rows count once.

    Cells are rounded to single precision, which is all that some formats keep.
    """
    hashes = np.zeros(len(cells), np.uint64)
    for index in features.by_name:
        with np.errstate(over="ignore"):
            rounded = np.nan_to_num(cells[:, index], nan=-np.pi).astype(np.float32) + np.float32(0)
        hashes = (hashes ^ rounded.view(np.uint32)) * MIXER
        hashes ^= hashes >> np.uint64(29)
    if outcome.patients is not None:
        own = hashes + outcome.patients.astype(np.uint64) * MIXER
        hashes = hashes[np.unique(own, return_index=True)[1]]
    return np.sort(hashes)


def count_seen(known: Hashes, new: Hashes) -> int:
    """Return how many new rows equal a known one, or 0 if chance explains that.

    Patients differ in few ways when the columns are few. The chance that a new patient equals a
    known one is about the share of the known who equal another (Good, 1953).
    """
    if not len(known):
        return 0
    if np.array_equal(known, new):
        return len(new)
    counts = np.unique(known, return_counts=True)[1]
    chance = (counts[counts > 1].sum() + 1) / (len(known) + 2)
    seen = int(np.isin(new, known).sum())
    clear = seen * (1 - chance) > LEAST_ODDS_RATIO * chance * (len(new) - seen)
    return seen if clear and scipy.stats.binom.sf(seen - 1, len(new), chance) < BY_CHANCE else 0
