"""The default method: prune, weigh each row by its chance of being honest, minimise the hinge."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.sampling import enough_rows, some_rows
from refclass.core.linear.moments import blocks, top_variance
from refclass.core.linear.newton import scores_of
from refclass.core.robust.fit import LinearFit, TrainingRows
from refclass.core.robust.hinge import Hinge
from refclass.core.robust.pockets import find_mixture
from refclass.core.robust.ridge import covariance, fit_ridge, logistic_curve
from refclass.core.screening.flags import CROWDED, FLIPPED, POCKETED, WEIGHT_DIGITS, RowFlags
from refclass.core.screening.scale import Scale
from refclass.core.screening.survey import USUAL_REACH, survey

SEARCHED_ROWS = 3000  # the search for pockets sees a sample; its verdict covers every row
SEARCHED_CASES = 300  # of the rarer outcome; with a handful, any of them looks like a pocket
BEND = 2  # robust deviations; beyond this the screen sees a cell's logarithm, so none has leverage
LEAST_SPREAD = 0.3  # robust deviations; or a flag that three rows have would get a huge weight
TELLING = 2.5  # standard errors, from which a skewed column has earned a weight
LONGEST_TAIL = 8  # spreads, for one that has not; else chance would decide its tail's risks
NEGLIGIBLE = 0.05  # a row's weight; far out in a tail, even so little would move the rule
SMOOTHING = 1.0  # of the hinge's corner; a sharp one ranks patients worse on weak tables


@dataclass(frozen=True)
class TunedMethod:
    max_noise_rate: float
    random_state: int

    def learn(self, table: TrainingRows) -> LinearFit:
        """Minimise Σ w log(1 + exp(1 − y (v·x + b))) subject to ‖v‖ ≤ R, and calibrate the score.

        This is Shen's (2025) Algorithm 1, but a row's weight w is its chance of being honest, and
        R is the length of the ridge regression's slopes.
        """
        random, outcome = np.random.default_rng(self.random_state), table.outcome
        seen = survey(table.values, table.gaps, self.max_noise_rate, random)
        rows = seen.deviations
        enough = enough_rows(outcome, SEARCHED_ROWS, SEARCHED_CASES)
        sample = some_rows(np.flatnonzero(~seen.pruned), enough, random)
        spreads = _spreads(rows[sample], seen.weights[sample])
        signs = np.where(outcome, 1.0, -1.0)

        searched = _tame(rows[sample], spreads)
        centre = np.average(searched, axis=0, weights=seen.weights[sample]).astype(np.float32)
        mixture = find_mixture(
            searched - centre, outcome[sample], seen.weights[sample], self.max_noise_rate, random
        )
        outside, unflipped = np.hstack(
            [
                mixture.verdicts(_tame(rows[b], spreads) - centre, signs[b])
                for b in blocks(len(rows))
            ]
        )
        weights = seen.weights * outside * unflipped

        variance_before = top_variance(rows, np.ones(len(rows)), spreads)
        variance_after = top_variance(rows, weights, spreads)

        counts, declared = weights * table.weights, np.append(table.directions != 0, False)
        if seen.skews.any():
            telling = _telling(searched - centre, outcome[sample], weights[sample])
            for index in np.flatnonzero((seen.skews != 0) & ~telling).tolist():
                # The rule is not clipped, so the fit must see what it does to the whole tail.
                tail = seen.scale.of(index).deviations(table.values[:, index])
                rows[:, index] = tail = np.where(weights < NEGLIGIBLE, 0, tail)
                spreads[index] = max(spreads[index], np.abs(tail).max() / LONGEST_TAIL)
        spreads *= table.turns
        rows /= spreads.astype(np.float32)
        rough = fit_ridge(rows[sample], outcome[sample], counts[sample], nonnegative=declared)
        likeliest = fit_ridge(rows, outcome, counts, rough, nonnegative=declared)
        start = likeliest.coefficients
        radius = max(float(np.linalg.norm(start[:-1])), 1e-6)
        best = Hinge(rows, signs, counts, radius, True, SMOOTHING, declared).minimise(start)
        scores = scores_of(rows, best.coefficients)
        slope, intercept = logistic_curve(scores, outcome, counts)
        log_odds = slope * scores + intercept
        # A flipped label cannot be told from a real exception, so both make the risks less sure.
        # So does a pocket that only just beats luck.
        believed = seen.weights * (outside + mixture.doubt * (1 - outside)) * table.weights
        caution, _ = logistic_curve(log_odds, outcome, believed, free_intercept=False)
        slope, intercept = caution * slope, caution * intercept

        flags = RowFlags(
            scale=seen.scale,
            weights=weights.round(WEIGHT_DIGITS),
            suspicion=1 - weights * expit(signs * log_odds),
            pruned=seen.pruned,
            losses={CROWDED: 1 - 1 / seen.crowding, POCKETED: 1 - outside, FLIPPED: 1 - unflipped},
            variance_before=variance_before,
            variance_after=variance_after,
        )
        scale = Scale(seen.scale.centres, np.nan_to_num(seen.scale.spreads * spreads))
        slopes, offset = slope * best.coefficients[:-1], slope * float(best.coefficients[-1])
        uncertainty = covariance(rows, caution * log_odds, counts, likeliest.ridge)
        return LinearFit(scale, slopes, offset + intercept, uncertainty, best.duality_gap, flags)


def _telling(rows: Floats, outcome: Bools, weights: Floats) -> Bools:
    """Return which features clearly bear on the outcome, given the others."""
    fit = fit_ridge(rows, outcome, weights)
    variances = covariance(rows, scores_of(rows, fit.coefficients), weights, fit.ridge).diagonal()
    return (np.square(fit.coefficients) > TELLING**2 * variances)[:-1]


def _spreads(deviations: Floats, weights: Floats) -> Floats:
    """Standard deviations, so that yes/no columns and measurements weigh alike in a norm."""
    usual = np.clip(deviations, -USUAL_REACH, USUAL_REACH)
    usual -= np.average(usual, axis=0, weights=weights)
    return np.sqrt(np.average(usual**2, axis=0, weights=weights) + LEAST_SPREAD**2)


def _tame(deviations: Floats, spreads: Floats) -> Floats:
    return np.arcsinh(deviations / BEND) * (BEND / spreads).astype(np.float32)
