"""The search for the mixture that explains a table's labels, with no more poison than it shows."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import expit

from refclass.core.data.arrays import Bools, Floats
from refclass.core.linear.moments import first_moments, projections
from refclass.core.linear.newton import information, scores_of
from refclass.core.robust.filtering import filter_classes
from refclass.core.robust.mixture import Likelihood, Mixture, balls_around
from refclass.core.robust.ridge import RidgeFit, fit_ridge

MOST_POCKETS = 3
# A rule held flatter than the larger of these loses a rare outcome's real rows to a pocket.
MOST_RIDGE = 3.0
MOST_RIDGE_A_CASE = 0.05
LEAST_OF_A_CLASS = 0.45  # a mixture that believes less of a class has taken its real rows
FLIP_PENALTY = 2  # nats, for one parameter
# On honest rows a pocket gains about 0.18 √(features × loss) nats by luck. It must gain more.
POCKET_PENALTY = 3
LUCK = 0.25
SEEDS = 32  # badly explained rows, around and towards which to look
COLUMNS = 16  # along which alone to look, since a site or an age band is one column
TRIAL_SIZES = (0.4, 0.9)  # of the poison's largest size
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
    core = fit_ridge(rows, outcome, filter_classes(rows, outcome, weights, max_noise_rate))
    whole = fit_ridge(rows, outcome, weights, core)
    cases = min(float(weights @ outcome), float(weights @ ~outcome))
    ridge = min(core.ridge, whole.ridge, max(MOST_RIDGE, MOST_RIDGE_A_CASE * cases))
    likelihood = Likelihood(rows, signs, weights, ridge, max_noise_rate)

    def without_pockets(start: RidgeFit, flip_rate: float) -> Mixture:
        plain = Mixture(start.coefficients, flip_rate, np.empty((0, width + 2)), np.empty(0))
        return likelihood.improve(plain)

    clean = replace(without_pockets(whole, 0.0), flip_rate=0.0)
    flipped = [without_pockets(start, likelihood.most_flips / 2) for start in (whole, core)]
    penalised = [
        (likelihood.loss(m) + FLIP_PENALTY * (m is not clean), m) for m in (clean, *flipped)
    ]
    latest = flipped[-1]  # the poison has not drawn this rule towards itself
    loss = likelihood.loss(latest)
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
    bare = min(loss for loss, mixture in penalised if not len(mixture.pockets))
    penalised.sort(key=lambda pair: pair[0])
    loss, best = next(pair for pair in penalised if _spares_both_classes(likelihood, pair[1]))
    return replace(best, doubt=float(np.clip(1 - (bare - loss) / penalty, 0, 1)))


def _spares_both_classes(likelihood: Likelihood, mixture: Mixture) -> bool:
    outside, unflipped = mixture.verdicts(likelihood.rows, likelihood.signs)
    spare = likelihood.weights * (outside * unflipped - LEAST_OF_A_CLASS)
    return all(spare @ (likelihood.signs == sign) >= 0 for sign in (1, -1))


def _with_one_more_pocket(
    likelihood: Likelihood, mixture: Mixture, random: np.random.Generator
) -> Iterator[Mixture]:
    """Yield a start for each label: a pocket where that label is most in excess."""
    rows, signs = likelihood.rows, likelihood.signs
    outside, unflipped = mixture.verdicts(rows, signs)
    weights = likelihood.weights * outside
    risks = expit(scores_of(rows, mixture.rule))
    risks += mixture.flip_rate * (1 - 2 * risks)
    residuals, variances = weights * ((signs > 0) - risks), weights * risks * (1 - risks)

    shapes = _trial_shapes(likelihood, mixture, residuals, random)
    depths = projections(likelihood.lifted, shapes)
    ranked = np.sort(depths[:, likelihood.weights >= likelihood.weights.max() / 3], axis=1)
    sizes = [round(share * likelihood.max_noise_rate * len(rows)) for share in TRIAL_SIZES]
    edges = ranked[:, -np.clip(sizes, 1, ranked.shape[1])].T
    members = (depths >= edges[:, :, None]).reshape(-1, len(rows)).astype(float)
    excesses = _score_tests(members, rows, residuals, variances, likelihood.ridge)

    # At either end of its range the flip rate has no gradient.
    flip_rate = float(np.clip(mixture.flip_rate / likelihood.most_flips, 0.1, 0.5))
    for sign in (1.0, -1.0):
        if np.count_nonzero(signs == sign) <= rows.shape[1]:
            continue  # a halfspace can single out any few rows that it likes
        best = int(np.argmax(sign * excesses))
        size, shape = divmod(best, len(shapes))
        pocket = np.append(shapes[shape, :-1], -edges[size, shape])
        pocket *= FIRST_STEEPNESS / (ranked[shape].std() + 1e-6)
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
    widened = first_moments(rows, projections(rows, seeds) * likelihood.weights)
    normals = np.vstack([two_ended, -two_ended, seeds, widened])
    return np.vstack([np.pad(normals, ((0, 0), (0, 2))), balls_around(seeds)])


def _score_tests(
    members: Floats, rows: Floats, residuals: Floats, variances: Floats, ridge: float
) -> Floats:
    """Return each set's excess of positive labels, in standard errors. members: (n_sets, n_rows).

    The rule has already leant towards any poison, so the variance that it absorbs is taken off.
    """
    overlaps = np.column_stack([first_moments(rows, members * variances), members @ variances])
    curvature = information(rows, variances) + ridge * np.eye(rows.shape[1] + 1)
    absorbed = np.einsum("ij,ji->i", overlaps, np.linalg.solve(curvature, overlaps.T))
    return members @ residuals / np.sqrt(np.maximum(overlaps[:, -1] - absorbed, 0) + 1)
