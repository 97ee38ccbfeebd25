"""Outlier removal along each class's widest direction: the start that the poison cannot steer."""

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.linear.moments import first_moments, projections, second_moments

ROUNDS = 4  # the widest direction changes as rows go
MOST_OF_A_CLASS = 0.45


def filter_classes(rows: Floats, outcome: Bools, weights: Floats, max_noise_rate: float) -> Floats:
    """Return the weights with each class's most outlying rows at 0, as if all poison were in it.

    rows: (n_rows, n_features). weights: (n_rows,), all above 0.
    """
    filtered = weights.copy()
    for side in filter(np.any, (outcome, ~outcome)):
        members, left = rows[side], weights[side]
        share = min(max_noise_rate * len(rows) / len(members), MOST_OF_A_CLASS)
        budget = share * left.sum() / ROUNDS
        for _ in range(ROUNDS):
            centred = members - first_moments(members, left / left.sum()).astype(rows.dtype)
            widest = np.linalg.eigh(second_moments(centred, left)).eigenvectors[:, -1]
            order = np.argsort(-np.abs(projections(centred, widest)), kind="stable")
            left[order[np.cumsum(left[order]) <= budget]] = 0
        filtered[side] = left
    return filtered
