"""From a halfspace's scores to log odds."""

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.linear.logistic import LogLoss, Ridge
from refclass.core.linear.newton import newton
from refclass.core.robust.hinge import FIXED

LEAST_SLOPE = 1e-3  # a rule with no signal gives everyone nearly one risk, but keeps its direction
RIDGE = 1e-6  # makes the Newton system solvable when all scores are equal


def logistic_curve(
    scores: Floats, outcome: Bools, weights: Floats, free_intercept: bool = True
) -> tuple[float, float]:
    """Return the slope, above 0, and the intercept that best turn scores into log odds.

    The targets are Platt's (1999), (cases + 1) / (cases + 2) and 1 / (controls + 2), so that
    separable rows give a finite slope.
    """
    cases, controls = weights[outcome].sum(), weights[~outcome].sum()
    targets = np.where(outcome, (cases + 1) / (cases + 2), 1 / (controls + 2))
    prior = Ridge(np.array([RIDGE, RIDGE if free_intercept else FIXED]))
    found = newton(scores[:, None], LogLoss(targets, weights), prior, tolerance=1e-4)
    slope, intercept = found.coefficients.tolist()
    if slope < LEAST_SLOPE:
        slope, intercept = LEAST_SLOPE, float(np.log((cases + 1) / (controls + 1)))
    return slope, intercept * free_intercept
