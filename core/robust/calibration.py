"""From a halfspace's scores to log odds."""

import numpy as np
from scipy.special import expit

from refclass.core.arrays import Bools, Floats

LEAST_SLOPE = 1e-3  # a rule with no signal gives everyone nearly one risk, but keeps its direction
RIDGE = 1e-6  # of the total weight; makes the Newton system solvable when all scores are equal
MOST_STEPS = 50


def logistic_curve(
    scores: Floats, outcome: Bools, weights: Floats, free_intercept: bool = True
) -> tuple[float, float]:
    """Return the slope, above 0, and the intercept that best turn scores into log odds.

    The targets are Platt's, just inside 0 and 1, so that separable rows give a finite slope.
    """
    cases, controls = weights[outcome].sum(), weights[~outcome].sum()
    targets = np.where(outcome, (cases + 1) / (cases + 2), 1 / (controls + 2))
    design = np.stack([scores, np.full(len(scores), float(free_intercept))])

    def loss(curve: Floats) -> float:
        log_odds = curve @ design
        return float(weights @ (np.logaddexp(0, log_odds) - targets * log_odds))

    curve = np.zeros(2)
    least = loss(curve)
    for _ in range(MOST_STEPS):
        risks = expit(curve @ design)
        hessian = (design * (weights * risks * (1 - risks))) @ design.T
        hessian += RIDGE * (cases + controls + 1) * np.eye(2)
        step = np.linalg.solve(hessian, design @ (weights * (targets - risks)))
        while (reached := loss(curve + step)) > least and np.abs(step).max() > 1e-9:
            step /= 2
        curve, least = curve + step, reached
        if np.abs(step).max() < 1e-5:
            break
    if curve[0] >= LEAST_SLOPE:
        return float(curve[0]), float(curve[1])
    return LEAST_SLOPE, float(np.log((cases + 1) / (controls + 1))) * free_intercept
