"""The search for the mixture that explains a table's labels, with no more poison than it shows."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import expit

from refclass.core.data.arrays import Bools, Floats
from refclass.core.linear.moments import first_moments, projections
from refclass.core.linear.newton import scores_of
from refclass.core.robust.mixture import Likelihood, Mixture, balls_around
from refclass.core.robust.ridge import RidgeFit, fit_ridge

MOST_POCKETS = 3
# A rule held flatter than the larger of these loses a rare outcome's real rows to a pocket.
MOST_RIDGE = 3.0
MOST_RIDGE_A_CASE = 0.05
FLIP_PENALTY = 2  # nats, for one parameter
# On honest rows a pocket gains about 0.18 √(features × loss) nats by luck. It must gain more.
POCKET_PENALTY = 3
LUCK = 0.25
SEEDS = 32  # badly explained rows, around and towards which to look
COLUMNS = 16  # along which alone to look, since a site or an age band is one column
TRIAL_SIZE = 0.7  # of the poison's largest size
FIRST_STEEPNESS = 4  # log odds per standard deviation across a new pocket's edge


def find_mixture(
    rows: Floats,
    outcome: Bools,
    weights: Floats,
    max_noise_rate: float,
    random: np.random.Generator,
) -> Mixture:
    """Return the mixture with the least loss, after each kind of poison in it is penalised.

    rows: (n_rows, n_features), standardised. weights: (n_rows,), all above 0.
    """
    signs, width = np.where(outcome, 1.0, -1.0), rows.shape[1]
    whole = fit_ridge(rows, outcome, weights)
    cases = min(float(weights @ outcome), float(weights @ ~outcome))
    ridge = min(whole.ridge, max(MOST_RIDGE, MOST_RIDGE_A_CASE * cases))
    likelihood = Likelihood(rows, signs, weights, ridge, max_noise_rate)
    plain = Mixture(whole.coefficients, 0.0, np.empty((0, width + 2)), np.empty(0))
    clean = replace(likelihood.improve(plain), flip_rate=0.0)
    latest = likelihood.improve(replace(plain, flip_rate=likelihood.most_flips / 2))
    loss = likelihood.loss(latest)
    penalised = [(likelihood.loss(clean), clean), (loss + FLIP_PENALTY, latest)]
    bare = min(loss for loss, _ in penalised)
    penalty = POCKET_PENALTY + LUCK * math.sqrt(width * loss)
    for count in range(1, MOST_POCKETS + 1):
        starts = list(_with_one_more_pocket(likelihood, latest, random))
        if not starts:
            break
        latest = min(map(likelihood.improve, starts), key=likelihood.loss)
        before, loss = loss, likelihood.loss(latest)
        penalised.append((loss + count * penalty, latest))
        if before - loss < penalty:
            break
    loss, best = min(penalised, key=lambda pair: pair[0])
    return replace(best, doubt=float(np.clip(1 - (bare - loss) / penalty, 0, 1)))


def _with_one_more_pocket(
    likelihood: Likelihood, mixture: Mixture, random: np.random.Generator
) -> Iterator[Mixture]:
    """Yield a start for each label: a pocket where that label is most in excess.

    A set's excess is the score statistic Σ (y − p) / √(Σ p (1 − p) + 1) over its rows.
    """
    rows, signs = likelihood.rows, likelihood.signs
    outside, unflipped = mixture.verdicts(rows, signs)
    weights = likelihood.weights * outside
    risks = expit(scores_of(rows, mixture.rule))
    risks += mixture.flip_rate * (1 - 2 * risks)
    residuals, variances = weights * ((signs > 0) - risks), weights * risks * (1 - risks)

    shapes = _trial_shapes(likelihood, mixture, residuals, random)
    depths = projections(likelihood.lifted, shapes)
    ranked = np.sort(depths[:, likelihood.weights >= likelihood.weights.max() / 3], axis=1)
    size = round(TRIAL_SIZE * likelihood.max_noise_rate * len(rows))
    edges = ranked[:, -np.clip(size, 1, ranked.shape[1])]
    members = (depths >= edges[:, None]).astype(float)
    excesses = members @ residuals / np.sqrt(members @ variances + 1)

    # At either end of its range the flip rate has no gradient.
    flip_rate = float(np.clip(mixture.flip_rate / likelihood.most_flips, 0.1, 0.5))
    for sign in (1.0, -1.0):
        if np.count_nonzero(signs == sign) <= rows.shape[1]:
            continue  # a halfspace can single out any few rows that it likes
        best = int(np.argmax(sign * excesses))
        pocket = np.append(shapes[best, :-1], -edges[best])
        pocket *= FIRST_STEEPNESS / (ranked[best].std() + 1e-6)
        rest = weights * unflipped * (1 - members[best])
        start = RidgeFit(mixture.rule, likelihood.ridge)
        yield Mixture(
            fit_ridge(rows, signs > 0, rest, start, steps=3).coefficients,
            flip_rate * likelihood.most_flips,
            np.vstack([mixture.pockets, pocket]),
            np.append(mixture.pocket_signs, sign),
        )


def _trial_shapes(
    likelihood: Likelihood, mixture: Mixture, residuals: Floats, random: np.random.Generator
) -> Floats:
    """Return halfspaces and balls as weights on lifted rows, with their edges still to be set."""
    rows = likelihood.rows
    surprise = np.abs(residuals) + 1e-12
    seeds = rows[random.choice(len(rows), SEEDS, p=surprise / surprise.sum())]
    # Along these axes the residuals curve most, up or down, which no linear rule can follow.
    curves = first_moments(rows, rows.T * residuals)
    axes = np.linalg.eigh(curves).eigenvectors.T
    columns = np.eye(len(axes))[np.argsort(-np.abs(np.diag(curves)))[:COLUMNS]]
    two_ended = np.vstack([axes[:2], axes[-2:], mixture.rule[:-1], columns])
    normals = np.vstack([two_ended, -two_ended, seeds])
    return np.vstack([np.pad(normals, ((0, 0), (0, 2))), balls_around(seeds)])
