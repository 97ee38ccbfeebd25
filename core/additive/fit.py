"""Fitting the curves: logistic regression whose ridge is set, column by column, by the evidence."""

import math

import numpy as np

from refclass.core.additive.additive import Additive
from refclass.core.additive.basis import Basis, Family, learn_basis, slot_totals
from refclass.core.additive.blend import INTERCEPT_RIDGE, Blend, learn_blend
from refclass.core.additive.grid import learn_grid
from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.features import FeatureMap
from refclass.core.linear.logistic import LogLoss, Ridge
from refclass.core.linear.newton import newton

MOST_CELLS = 2_500_000  # rows × columns that are fitted; beyond it, the curves hardly move
LEAST_ROWS = 10_000  # however wide the table
BLEND_ROWS = 2048  # with more, the blend has next to no share
NEWTON_STEPS = 10
SETTLED = 0.02  # a step that moves the log odds less, on average, is the last
VARIANCES = np.array([0.1, 0.1, 0.02])  # of a coefficient, by family, before any row is seen
FAMILY_WEIGHT = 10  # coefficients' worth of evidence, for those variances
COLUMN_WEIGHT = 5  # and for a column's being like its family
CASES_A_COLUMN = 5  # with so few of the rarer outcome, the blend has half of its greatest share
MOST_BLEND = 0.5


def learn_additive(
    features: FeatureMap,
    cells: Floats,
    outcome: Bools,
    weights: Floats,
    sparsity: int,
    random: np.random.Generator,
) -> Additive:
    """cells: (n_rows, n_columns). weights: (n_rows,), how many patients each row stands for."""
    rows, kept = _case_control(outcome, weights, cells.shape[1], random)
    cells, outcome, weights = _merged(features, cells[rows], outcome[rows], weights[rows])
    population = weights / kept[outcome.astype(int)]
    grid = learn_grid(features, cells, population)
    located = grid.locate(cells)
    counts, cases = (slot_totals(grid, located, w) for w in (population, population * outcome))
    basis = learn_basis(features, grid, counts, cases)
    design = basis.design(located)
    directed = np.array([column.direction is not None for column in features.columns])
    bounded = np.append(directed[basis.columns] & (basis.families != Family.GAP), False)
    fitted, covariance = _fit_by_evidence(design, basis, LogLoss(outcome, weights), bounded)

    blend, straight = Blend(fitted, fitted), _straight(features, basis)
    if len(straight):
        some = random.permutation(len(outcome))[:BLEND_ROWS]
        found = learn_blend(design[np.ix_(some, straight)], outcome[some], weights[some], sparsity)
        blend = Blend(np.zeros(len(fitted)), np.zeros(len(fitted)))
        places = np.append(straight, -1)
        blend.coefficients[places], blend.best_rule[places] = found.coefficients, found.best_rule
        blend.coefficients[bounded] = blend.coefficients[bounded].clip(0)
    scarcity = CASES_A_COLUMN * len(features.columns)
    share = MOST_BLEND * scarcity / (scarcity + min(weights @ outcome, weights @ ~outcome))
    averaged = (1 - share) * fitted + share * blend.coefficients
    oversampling = math.log(kept[1] / kept[0])
    return Additive(
        basis=basis,
        baseline=float(averaged[-1]) - oversampling,
        points=basis.combine(averaged[:-1]),
        covariance=covariance.astype(np.float32),
        counts=counts,
        rival_baseline=float(blend.best_rule[-1]) - oversampling,
        rival_points=basis.combine(blend.best_rule[:-1]),
    )


def _fit_by_evidence(
    design: Floats, basis: Basis, loss: LogLoss, bounded: Bools
) -> tuple[Floats, Floats]:
    """Return the coefficients and their covariance. MacKay's rule runs between Newton's steps."""
    firsts = np.diff(basis.columns * len(Family) + basis.families, prepend=-1) != 0
    groups, families = firsts.cumsum() - 1, basis.families[firsts]
    variances, found = VARIANCES[families], np.zeros(design.shape[1] + 1)
    cases, controls = np.sum(loss.weights * loss.targets), np.sum(loss.weights * (1 - loss.targets))
    found[-1] = math.log((cases + 0.5) / (controls + 0.5))
    scores = np.full(len(design), found[-1])
    for step in range(NEWTON_STEPS):
        ridge = Ridge(np.append(1 / variances[groups], INTERCEPT_RIDGE), nonnegative=bounded)
        optimum = newton(design, loss, ridge, found, steps=1)
        found, covariance = optimum.coefficients, ridge.covariance(optimum.hessian)
        if step and np.average((optimum.scores - scores) ** 2, weights=loss.weights) < SETTLED**2:
            break
        scores = optimum.scores
        if step:  # the first step falls too short to judge by
            squares = np.bincount(groups, found[:-1] ** 2)
            determined = np.bincount(groups, 1 - covariance.diagonal()[:-1] / variances[groups])
            usual = (np.bincount(families, squares, len(Family)) + FAMILY_WEIGHT * VARIANCES) / (
                np.bincount(families, determined, len(Family)) + FAMILY_WEIGHT
            )
            variances = (squares + COLUMN_WEIGHT * usual[families]) / (determined + COLUMN_WEIGHT)
    return found, covariance


def _straight(features: FeatureMap, basis: Basis) -> Ints:
    """Return the functions that broad rules use: each level, and each number's first line."""
    levels = np.array([column.type == "category" for column in features.columns])[basis.columns]
    first = np.diff(basis.columns, prepend=-1) != 0
    return np.flatnonzero((basis.families == Family.LINE) & (levels | first))


def _case_control(
    outcome: Bools, weights: Floats, n_columns: int, random: np.random.Generator
) -> tuple[Ints, Floats]:
    """Return the rows to fit, and the share of each outcome's that they are, (2,).

    Sampling by outcome moves only a logistic model's intercept, so each gets half the room.
    """
    room = max(MOST_CELLS // n_columns, LEAST_ROWS)
    sides = [np.flatnonzero((outcome == side) & (weights > 0)) for side in (False, True)]
    drawn = [
        own
        if len(own) <= (most := room - min(len(other), room // 2))
        else random.choice(own, most, replace=False)
        for own, other in (sides, sides[::-1])
    ]
    kept = [len(some) / len(own) if len(own) else 1 for some, own in zip(drawn, sides, strict=True)]
    return np.concatenate(drawn), np.array(kept)


def _merged(
    features: FeatureMap, cells: Floats, outcome: Bools, weights: Floats
) -> tuple[Floats, Bools, Floats]:
    """Sort the rows and merge equal ones, so that neither order nor repetition changes a bit."""
    keys = np.column_stack([outcome, np.where(np.isnan(cells), np.inf, cells)[:, features.by_name]])
    _, firsts, codes = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    return cells[firsts], outcome[firsts], np.bincount(codes, weights).astype(float)
