"""A copy of a column that lies too near it to leave a valley, as pounds do beside kilograms.

On a log scale, a share π of cells in another unit make the density (1 − π) f(x) + π f(x − δ).
Beyond the median, that mixture is compared with the best of a wide family of honest tails f, from
bounded ones to Student's with one degree of freedom, by the likelihood ratio of a histogram.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter1d

from refclass.core.data.arrays import Floats
from refclass.core.screening.accidents.table import NORMAL_IQR

BIN, BINS = 0.25, 64  # in standard deviations, from the median outwards
LEAST_RATIO, LEAST_DISTANCE = 1.9, 2.5  # of the copy; the latter in standard deviations
SHARES = np.array([0.01, 0.025, 0.06, 0.15, 0.3])  # of the cells beyond the median
LEAST_CELLS = 5
# Honest columns have humps too, such as a slow pulse, or a blocked duct's phosphatase. They are
# common below the median, which logarithms stretch, and in columns with a wide spread.
WIDEST = {1: 0.35, -1: 0.15}  # the standard deviation of the logarithms, by side
MISFIT = 0.03  # nats a suspect cell; without it, enough rows would convict any imperfect family


@dataclass(frozen=True)
class Shoulder:
    edge: float
    """A logarithm beyond this is likelier to be the copy's than the column's own."""
    offset: float
    """δ"""


def find_shoulder(logs: Floats, side: int, level: float) -> Shoulder | None:
    """logs: times `side`, in rising order. level: the chance of a false alarm."""
    low, median, high = logs[np.arange(1, 4) * len(logs) // 4]
    spread = max((high - low) / NORMAL_IQR, 0.1)  # a narrower column's copy would be off the bins
    nearest = max(math.log(LEAST_RATIO) / spread, LEAST_DISTANCE)
    places = np.floor((logs - median) / spread / BIN).clip(-BINS, BINS - 1).astype(int)
    whole = np.bincount(places + BINS, minlength=2 * BINS)
    counts, first = whole[BINS:], int(nearest / BIN)
    if spread > WIDEST[side] or counts[first:-8].sum() < LEAST_CELLS:
        return None
    tails = _honest_tails()
    own = gaussian_filter1d(whole / len(logs), 1)
    offsets = np.arange(first, min(places[-1], BINS - 8) + 1)
    copies = own[BINS - offsets[:, None] + np.arange(BINS)]
    # The copy leaves the bins near the median alone, so these say which tails are worth trying.
    near = tails[:, :first] / tails[:, :first].sum(axis=1, keepdims=True)
    fits = np.log(near) @ counts[:first]
    tried = tails[fits > fits.max() - 12]
    seen = counts > 0
    copies = SHARES[:, None, None] * copies / copies.sum(axis=1, keepdims=True)
    honest = tried[:, None, None] * (1 - SHARES[:, None, None])
    likelihoods = np.log(honest[..., seen] + copies[..., seen]) @ counts[seen]
    tail, share, offset = np.unravel_index(likelihoods.argmax(), likelihoods.shape)
    likelier = copies[share, offset] > honest[tail, share, 0]
    edge = int(likelier.argmax())
    suspects = counts[edge:].sum()
    ratio = likelihoods.max() - (np.log(tails) @ counts).max()
    if not edge or suspects < LEAST_CELLS or ratio < MISFIT * suspects - math.log(level):
        return None
    return Shoulder(median + edge * BIN * spread, float(offsets[offset]) * BIN * spread)


@cache
def _honest_tails() -> Floats:
    """Return the share of a half's cells in each bin, (n_tails, BINS)."""
    distances = BIN * (np.arange(BINS) + 0.5) / np.geomspace(0.15, 3, 28)[:, None]
    light = [np.exp(-(distances**power) / power) for power in (1, 1.4, 2, 3, 5)]
    heavy = [(1 + distances**2 / freedom) ** (-(freedom + 1) / 2) for freedom in (1, 2, 3, 5, 10)]
    tails = np.vstack([*light, *heavy])
    # A stray cell may be anywhere, and is no evidence for a copy.
    return np.asarray(0.999 * tails / tails.sum(axis=1, keepdims=True) + 0.001 / BINS)
