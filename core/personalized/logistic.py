"""Logistic fits: many small ones at once, and one whose slopes may not be negative."""

import numpy as np
from scipy.optimize import lsq_linear

from refclass.core.arrays import Bools, Floats, Ints
from refclass.core.personalized.rules import Rules
from refclass.core.personalized.sample import Sample

RIDGE = 1.0  # on the summed loss, as in scikit-learn
OFFSET_RIDGE = 1e-2  # only keeps the offset finite where all rows have one outcome
NEWTON_STEPS = 8
LONGEST_STEP = 4.0  # log odds a standard deviation; Newton's method overshoots where loss is flat
HALVINGS = 8
CONVERGED = 1e-2  # the step after one this short is about its square


def sigmoid(margins: Floats) -> Floats:
    """The logistic function, by `tanh`, which numpy vectorises and which cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * margins)


def log_losses(margins: Floats, outcome: Bools) -> Floats:
    against = np.where(outcome, -margins, margins)
    return np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against)))


def fit_logistic(design: Floats, outcome: Bools, weights: Floats, ridges: Floats) -> Floats:
    """Return the coefficients, (n_fits, n_terms), with the least penalised log loss.

    design: (n_fits, n_terms, n_rows). weights: (n_rows,) or (n_fits, n_rows).
    ridges: (n_terms,), how hard each coefficient is drawn to 0.
    """
    coefficients = np.zeros(design.shape[:2])
    for _ in range(NEWTON_STEPS):
        risks = sigmoid((coefficients[:, None].astype(design.dtype) @ design)[:, 0])
        gradients = design @ (weights * (risks - outcome))[..., None]
        hessians = (design * (weights * risks * (1 - risks))[:, None]) @ design.mT
        pulls = ridges * coefficients
        steps = np.linalg.solve(hessians + np.diag(ridges), gradients + pulls[..., None])[..., 0]
        lengths = np.abs(steps).max(axis=1, keepdims=True)
        coefficients -= steps / np.maximum(lengths / LONGEST_STEP, 1)
        if lengths.max() < CONVERGED:
            break
    return coefficients


def fit_nonnegative(
    scores: Floats, outcome: Bools, weights: Floats, ridges: Floats, prior: Floats
) -> Floats:
    """Return a slope of at least 0 for each score, (n_scores, n_rows), and then an intercept.

    ridges: (n_scores + 1,), how hard each of those is drawn to its `prior`.
    """
    design = np.vstack([scores, np.ones(len(outcome))])
    bounds = np.append(np.zeros(len(scores)), -np.inf), np.inf

    def loss(found: Floats) -> float:
        penalty = ridges @ (found - prior) ** 2 / 2
        return float(log_losses(found @ design, outcome) @ weights + penalty)

    found = np.zeros(len(design))
    for _ in range(2 * NEWTON_STEPS):
        risks = sigmoid(found @ design)
        gradient = design @ (weights * (risks - outcome)) + ridges * (found - prior)
        hessian = (design * (weights * risks * (1 - risks))) @ design.T + np.diag(ridges)
        root = np.linalg.cholesky(hessian)
        target = root.T @ found - np.linalg.solve(root, gradient)
        step = lsq_linear(root.T, target, bounds, method="bvls").x - found
        before = loss(found)
        sizes = (size for size in 0.5 ** np.arange(HALVINGS) if loss(found + size * step) < before)
        found = np.maximum(found + next(sizes, 0) * step, bounds[0])
        if np.abs(step).max() < CONVERGED**2:
            break
    return found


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
