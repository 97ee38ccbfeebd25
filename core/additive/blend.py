"""The list's broad rules, each a small logistic regression, and the blend of them all."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.linear.logistic import INTERCEPT_RIDGE, LogLoss, Ridge, softplus
from refclass.core.linear.newton import newton
from refclass.core.linear.rules import Rules

BROAD_RULES = 48
USES_A_TERM = 3  # × sparsity rules may share a feature, or the strongest would be in them all
SCREENED_FEATURES = 64  # on a wider table, only this many of the strongest are combined
BLEND_RIDGE = 0.15  # × the number of rules, on each one's share of the blend
MOST_WEIGHT = 10_000  # of all rows; under more, float32 loses the ridge that parts like rules
NEWTON_STEPS = 8
SETTLED = 0.05  # log odds a standard deviation; after such a step, the next is about its square
LONGEST_STEP = 4.0  # log odds a standard deviation; Newton's method overshoots where loss is flat


@dataclass(frozen=True)
class Blend:
    """Both are (n_features + 1,): a slope for each feature, and an intercept."""

    coefficients: Floats
    best_rule: Floats
    """The rule with the least log loss on the whole table."""


def learn_blend(rows: Floats, loss: LogLoss, sparsity: int) -> Blend:
    """Fit varied sparse rules, and the sum of them, none negative, that fits best.

    That is stacking under a non-negative ridge (Breiman, 1996).
    rows: (n_rows, n_features), centred, with one feature or more.
    """
    targets, weights = loss.targets, np.asarray(loss.weights)
    weights = weights * min(1, MOST_WEIGHT / weights.sum())
    spreads = np.sqrt(weights @ rows**2 / weights.sum()) + 1e-9
    columns = (rows / spreads).T.astype(np.float32, order="C")
    supports = promising_supports(columns, targets, weights, sparsity, BROAD_RULES)
    rules = _fit_rules(columns, targets, weights, supports)
    margins = rules.margins(columns)
    precisions = np.append(np.full(len(rules), BLEND_RIDGE * len(rules)), INTERCEPT_RIDGE)
    ridge = Ridge(precisions, nonnegative=np.arange(len(precisions)) < len(rules))
    shares = newton(margins.T, LogLoss(targets, weights), ridge, tolerance=1e-3).coefficients
    dense = np.zeros((len(rules), len(columns) + 1))
    np.put_along_axis(dense, supports, rules.weights / spreads[supports], axis=1)
    dense[:, -1] = rules.offsets
    blended = shares[:-1] @ dense
    blended[-1] += shares[-1]
    return Blend(blended, dense[((softplus(margins) - targets * margins) @ weights).argmin()])


def promising_supports(
    columns: Floats, targets: Bools | Floats, weights: Floats, sparsity: int, count: int
) -> Ints:
    """Return varied sets of features that explain most by least squares, (count, sparsity).

    columns: (n_features, n_rows). There are fewer, or smaller, sets if features are few.
    """
    shares = weights / weights.sum()
    links = columns @ (weights * (targets - shares @ targets))
    pool = np.sort(np.argsort(-np.abs(links), kind="stable")[:SCREENED_FEATURES])
    centred, links = columns[pool] - (columns[pool] @ shares)[:, None], links[pool]
    gram = (centred * weights) @ centred.T + np.eye(len(pool))
    every, supports = np.arange(len(pool)), np.zeros((1, 0), int)
    sparsity = min(sparsity, len(pool))
    for size in range(1, sparsity + 1):
        grown = np.column_stack([supports.repeat(len(pool), axis=0), np.tile(every, len(supports))])
        grown = np.sort(grown, axis=1)
        grown = grown[np.unique(grown @ len(pool) ** np.arange(size), return_index=True)[1]]
        grown = grown[np.diff(grown, axis=1).all(axis=1)]
        slopes = np.linalg.solve(gram[grown[:, :, None], grown[:, None]], links[grown][..., None])
        ranked = grown[np.argsort(-np.vecdot(slopes[..., 0], links[grown]), kind="stable")]
        supports = _varied(ranked, count if size == sparsity else SCREENED_FEATURES)
    return pool[supports]


def _varied(ranked: Ints, count: int) -> Ints:
    """Take supports in order, passing over those with a feature that is used up."""
    uses: Counter[int] = Counter()
    taken = []
    for support in ranked.tolist():
        if all(uses[feature] < USES_A_TERM * len(support) for feature in support):
            uses.update(support)
            taken.append(support)
            if len(taken) == count:
                break
    return np.array(taken)


def _fit_rules(columns: Floats, targets: Bools | Floats, weights: Floats, supports: Ints) -> Rules:
    """Fit a ridge logistic regression on each support, by Newton steps on all of them at once."""
    design = np.ones((len(supports), supports.shape[1] + 1, len(targets)), np.float32)
    design[:, :-1] = columns[supports]
    ridges = np.append(np.ones(supports.shape[1]), INTERCEPT_RIDGE)
    found, weights = np.zeros(design.shape[:2]), weights.astype(np.float32)
    for _ in range(NEWTON_STEPS):
        risks = 0.5 + 0.5 * np.tanh(0.5 * (found[:, None].astype(np.float32) @ design)[:, 0])
        gradients = design @ (weights * (risks - targets))[..., None] + (ridges * found)[..., None]
        hessians = (design * (weights * risks * (1 - risks))[:, None]) @ design.mT
        steps = np.linalg.solve(hessians + np.diag(ridges), gradients)[..., 0]
        found -= steps / np.maximum(np.abs(steps).max(axis=1, keepdims=True) / LONGEST_STEP, 1)
    for rule in np.flatnonzero(np.abs(steps).max(axis=1) > SETTLED):  # these need a line search
        loss, ridge = LogLoss(targets, weights), Ridge(ridges)
        found[rule] = newton(design[rule, :-1].T, loss, ridge, tolerance=SETTLED).coefficients
    return Rules(supports, found[:, :-1], found[:, -1])
