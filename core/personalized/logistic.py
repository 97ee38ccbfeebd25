"""Many small logistic regressions at once."""

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.personalized.rules import Rules
from core.personalized.sample import Sample

RIDGE = 1.0  # on the summed loss, as in scikit-learn
OFFSET_RIDGE = 1e-2  # only keeps the offset finite where all rows have one outcome
NEWTON_STEPS = 8
LONGEST_STEP = 4.0  # log odds a standard deviation; Newton's method overshoots where loss is flat
CONVERGED = 1e-2  # the step after one this short is about its square


def sigmoid(margins: Floats) -> Floats:
    """The logistic function, by `tanh`, which numpy vectorises and which cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * margins)


def log_losses(margins: Floats, outcome: Bools) -> Floats:
    against = np.where(outcome, -margins, margins)
    return np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against)))


def fit_logistic(
    design: Floats, outcome: Bools, weights: Floats, ridges: Floats, prior: Floats | float = 0.0
) -> Floats:
    """Return the coefficients, (n_fits, n_terms), with the least penalised log loss.

    design: (n_fits, n_terms, n_rows). weights: (n_rows,) or (n_fits, n_rows).
    ridges: (n_terms,), how hard each coefficient is drawn to its `prior`.
    """
    coefficients = np.zeros(design.shape[:2]) + prior
    for _ in range(NEWTON_STEPS):
        risks = sigmoid((coefficients[:, None].astype(design.dtype) @ design)[:, 0])
        gradients = design @ (weights * (risks - outcome))[..., None]
        hessians = (design * (weights * risks * (1 - risks))[:, None]) @ design.mT
        pulls = ridges * (coefficients - prior)
        steps = np.linalg.solve(hessians + np.diag(ridges), gradients + pulls[..., None])[..., 0]
        lengths = np.abs(steps).max(axis=1, keepdims=True)
        coefficients -= steps / np.maximum(lengths / LONGEST_STEP, 1)
        if lengths.max() < CONVERGED:
            break
    return coefficients


def fit_rules(sample: Sample, supports: Ints, weights: Floats) -> Rules:
    """Fit one rule on each support, (n_rules, sparsity). Its margin is the outcome's log odds.

    weights: (n_rows,) or (n_rules, n_rows).
    """
    n_rules, sparsity = supports.shape
    design = np.ones((n_rules, sparsity + 1, len(sample.rows)), dtype=np.float32)
    design[:, :-1] = sample.columns[supports]
    ridges = np.append(np.full(sparsity, RIDGE), OFFSET_RIDGE)
    coefficients = fit_logistic(design, sample.outcome, weights, ridges)
    return Rules(supports, coefficients[:, :-1].copy(), coefficients[:, -1].copy())
