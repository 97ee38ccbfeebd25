"""Long tails on a log scale, so that the honest patients in them do not look far away."""

import math

import numpy as np

from refclass.core.data.arrays import Bools, Floats

QUARTILE = 0.6745  # of a normal variable
LEAST_SKEW = 0.5  # a log-normal column with less has no cell beyond 20 robust deviations
LEAST_VALUES = 30


def find_skews(deviations: Floats, gaps: Bools, max_noise_rate: float) -> Floats:
    """Return each feature's skew, or 0 if that is slight. It is Tukey's g: σ, if log-normal.

    The quartiles give it, so that poison in the tail cannot pass itself off as one.
    """
    skews = np.zeros(deviations.shape[1])
    for index, (column, absent) in enumerate(zip(deviations.T, gaps.T, strict=True)):
        values = column[~absent]
        if np.count_nonzero(values) < 0.75 * len(values):  # such as a dose, with its many zeros
            values = values[values != 0]
        if len(values) < max(LEAST_VALUES, 2 * max_noise_rate * len(column)):
            continue
        values = np.sort(values)
        low, middle, high = values[np.arange(1, 4) * len(values) // 4].tolist()
        if low < middle < high:
            skews[index] = math.log((high - middle) / (middle - low)) / QUARTILE
    return np.where(np.abs(skews) < LEAST_SKEW, 0, skews)


def straighten(deviations: Floats, skews: Floats) -> Floats:
    """Draw each long tail in, in place. A log-normal column's becomes a normal one's."""
    for index in np.flatnonzero(skews):
        column, rate = deviations[:, index], float(QUARTILE * skews[index])
        stretched = rate * column
        np.copyto(column, np.log1p(np.abs(stretched)) / rate, where=stretched > 0)
    return deviations
