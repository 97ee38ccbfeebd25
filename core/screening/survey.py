"""The part of the screen that never sees a label: far rows, and crowds of near copies.

Weights that ignore the label leave the chance of each outcome, given a row's values, as it was.
So this part cannot favour one rule over another.
"""

import math
from dataclasses import dataclass

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.linear.moments import blocks
from refclass.core.screening.scale import Scale, robust_scale

FAR = 2  # times the length that all but twice the noise rate of the rows stay within
USUAL_REACH = 5  # robust deviations; a row with no cell further out is never pruned
REACH = 100  # robust deviations; the published rule is not clipped, so clip the fit's cells little
QUARTILE = 0.6745  # of a normal variable
LEAST_SKEW = 0.5  # a log-normal column with less has no cell beyond 20 robust deviations
WILD = 50  # times the usual furthest cell; one such cell prunes its row, however wide the table
NEAR = 0.2  # of the median distance between rows
CHANCE_ALLOWANCE = 2  # real columns are related, so real rows meet more often than shuffled ones
BEYOND_CHANCE = 2  # standard errors; with few columns, a handful of honest rows meet by luck
LARGEST_CROWD = 1.5  # times the poison's size; the rest of a larger crowd must be real
PAIRS = 4_000_000  # distances to measure: all of them up to 2,000 rows, a sample beyond
SKEW_ROWS = 10_000  # enough to know a skew to ±0.05
LEAST_LANDMARKS = 400  # enough to see a crowd of 1% of the rows


@dataclass(frozen=True)
class Survey:
    scale: Scale
    """Measured without the pruned rows and the crowds."""
    skews: Floats
    """(n_features,): 0 but for a feature with a long tail."""
    deviations: Floats
    """(n_rows, n_features), float32, on that scale and within `REACH`."""
    pruned: Bools
    """(n_rows,)"""
    crowding: Floats
    """(n_rows,): how many times too many near copies the row has; 1 for most."""

    @property
    def weights(self) -> Floats:
        return ~self.pruned / self.crowding


def survey(
    values: Floats, gaps: Bools, max_noise_rate: float, random: np.random.Generator
) -> Survey:
    """values: (n_rows, n_features), in original units. gaps: as `FeatureMap.gaps` gives them."""
    scale = robust_scale(values)
    deviations = scale.compact_deviations(values)
    some = slice(None, None, len(values) // SKEW_ROWS + 1)
    skews = _skews(deviations[some], gaps[some], max_noise_rate)
    pruned = _far_rows(_straighten(deviations, skews), max_noise_rate)
    crowding = _crowding(
        np.clip(deviations, -USUAL_REACH, USUAL_REACH), gaps, max_noise_rate, random
    )
    # Medians resist poison, but not in a column that is nearly all zeros.
    ordinary = ~pruned & (crowding < 2)
    scale = scale if ordinary.all() else robust_scale(values, ordinary, scale)
    deviations = scale.compact_deviations(values)
    np.clip(deviations, -REACH, REACH, out=deviations)
    return Survey(scale, skews, deviations, pruned, np.where(pruned, 1.0, crowding))


def _far_rows(deviations: Floats, max_noise_rate: float) -> Bools:
    """Return the rows whose ‖asinh(deviations)‖ or furthest cell is far beyond the usual."""
    lengths, reach = np.empty((2, len(deviations)))
    for block in blocks(len(deviations)):
        sizes = np.abs(deviations[block])
        reach[block] = sizes.max(axis=1)
        # asinh keeps a skewed laboratory value from counting as far.
        lengths[block] = np.linalg.norm(np.arcsinh(sizes), axis=1)
    most = 1 - 2 * max_noise_rate
    far = (lengths > FAR * np.quantile(lengths, most, method="higher")) & (reach > USUAL_REACH)
    return np.asarray(far | (reach > WILD * max(np.quantile(reach, most), USUAL_REACH)))


def _skews(deviations: Floats, gaps: Bools, max_noise_rate: float) -> Floats:
    """Return each feature's skew, or 0 if that is slight. It is Tukey's g: σ, if log-normal.

    g = log((Q₃ − Q₂) / (Q₂ − Q₁)) / 0.6745 (Hoaglin, 1985). The quartiles give it, so that poison
    in the tail cannot pass itself off as one.
    """
    skews = np.zeros(deviations.shape[1])
    for index, (column, absent) in enumerate(zip(deviations.T, gaps.T, strict=True)):
        values = column[~absent]
        if np.count_nonzero(values) < 0.75 * len(values):  # such as a dose, with its many zeros
            values = values[values != 0]
        if len(values) < max(30, 2 * max_noise_rate * len(column)):
            continue
        values = np.sort(values)
        low, middle, high = values[np.arange(1, 4) * len(values) // 4].tolist()
        if low < middle < high:
            skews[index] = math.log((high - middle) / (middle - low)) / QUARTILE
    return np.where(np.abs(skews) < LEAST_SKEW, 0, skews)


def _straighten(deviations: Floats, skews: Floats) -> Floats:
    """Draw each long tail in, in place: a deviation d becomes log(1 + 0.6745 g d) / (0.6745 g)."""
    for index in np.flatnonzero(skews):
        column, rate = deviations[:, index], float(QUARTILE * skews[index])
        stretched = rate * column
        np.copyto(column, np.log1p(np.abs(stretched)) / rate, where=stretched > 0)
    return deviations


def _crowding(
    rows: Floats, gaps: Bools, max_noise_rate: float, random: np.random.Generator
) -> Floats:
    """Compare each row's neighbours with those it has once every column is shuffled.

    Without that yardstick, every row of a table of a few yes/no columns would be in a crowd.
    """
    chosen = random.permutation(len(rows))[: max(PAIRS // len(rows), LEAST_LANDMARKS)]
    landmarks = rows[chosen]
    some = landmarks[:LEAST_LANDMARKS]
    typical = float(np.median(_squared_distances(some, some)))
    limit = NEAR**2 * typical + 1e-3  # so that exact copies are near despite rounding
    neighbours = _count_within(rows, landmarks, limit)
    several = np.flatnonzero(neighbours > 2)
    by_chance = _count_within(rows[several], _shuffled(landmarks, gaps[chosen], random), limit)
    surely_real = neighbours[several] - LARGEST_CROWD * max_noise_rate * len(landmarks)
    crowding = np.ones(len(rows))
    crowding[several] = neighbours[several] / np.maximum(
        CHANCE_ALLOWANCE * by_chance + 1, surely_real
    )
    # What most rows have, as when a whole table is repeated, is not the adversary's doing.
    usual = max(1.0, np.quantile(crowding, 1 - 2 * max_noise_rate))
    excess = neighbours[several] - by_chance
    crowding[several[excess <= BEYOND_CHANCE * np.sqrt(neighbours[several] + by_chance)]] = 1
    return np.maximum(crowding / usual, 1)


def _shuffled(rows: Floats, gaps: Bools, random: np.random.Generator) -> Floats:
    """Gaps stay in place: patients who lack the same tests look alike, but are no copies."""
    shuffled = rows.copy()
    for column, measured in zip(shuffled.T, ~gaps.T, strict=True):
        column[measured] = random.permutation(column[measured])
    return shuffled


def _count_within(rows: Floats, landmarks: Floats, limit: float) -> Floats:
    counts = np.zeros(len(rows))
    for block in blocks(len(rows)):
        counts[block] = np.count_nonzero(_squared_distances(rows[block], landmarks) <= limit, 1)
    return counts


def _squared_distances(rows: Floats, others: Floats) -> Floats:
    distances = rows @ (-2 * others.T)
    distances += np.square(others).sum(axis=1)
    distances += np.square(rows).sum(axis=1)[:, None]
    return distances
