"""What either method learns from, and what it learns: a rule, and its trust in each row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.cohort import Cohort
from refclass.core.screening.flags import RowFlags
from refclass.core.screening.scale import Scale


@dataclass(frozen=True)
class TrainingRows:
    values: Floats
    """(n_rows, n_features), in original units."""
    gaps: Bools
    """As `FeatureMap.gaps` gives them."""
    outcome: Bools
    weights: Floats
    """(n_rows,): the sample weights."""
    directions: Floats
    """(n_features,): 1 or −1 where a slope is declared to have that sign, and else 0."""

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        features, signs = cohort.features, {"increasing": 1.0, "decreasing": -1.0, None: 0.0}
        directions = [
            signs[features.columns[feature.column].direction] * (feature.kind == "number")
            for feature in features.features
        ]
        outcome = cohort.outcome
        values, gaps = features.values(cohort.cells), features.gaps(cohort.cells)
        return cls(values, gaps, outcome.positive, outcome.weights, np.array(directions))

    @property
    def turns(self) -> Floats:
        """(n_features,): −1 for a decreasing feature, which times that is an increasing one."""
        return np.where(self.directions < 0, -1.0, 1.0)


@dataclass(frozen=True)
class LinearFit:
    """The log odds are slopes · (values − scale.centres) / scale.spreads + intercept."""

    scale: Scale
    slopes: Floats
    intercept: float
    covariance: Floats
    """(n_features + 1, n_features + 1): of the slopes and the intercept."""
    duality_gap: float
    flags: RowFlags

    def log_odds(self, values: Floats) -> Floats:
        return self.scale.deviations(values) @ self.slopes + self.intercept
