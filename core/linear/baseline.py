"""A fitted logistic regression, which a model keeps so that new rows can be scored by both."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from refclass.core.data.arrays import Floats

FARTHEST = 1e100  # times a feature's size in training; a cell further out would overflow


@dataclass(frozen=True)
class LogisticBaseline:
    """The log odds are Σ weight × value / size + offset."""

    sizes: Floats
    """(n_features,): each feature's largest magnitude in training."""
    weights: Floats
    offset: float

    def risks(self, values: Floats) -> Floats:
        """values: (n_rows, n_features), in original units."""
        with np.errstate(over="ignore"):
            rows = np.clip(values / self.sizes, -FARTHEST, FARTHEST)
        return expit(rows @ self.weights + self.offset)
