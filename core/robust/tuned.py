"""The default method: prune, weigh each row by its chance of being honest, minimise the hinge."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from refclass.core.arrays import Bools, Floats
from refclass.core.data.sampling import enough_rows, some_rows
from refclass.core.linear.moments import blocks, top_variance
from refclass.core.robust.calibration import logistic_curve
from refclass.core.robust.fit import LinearFit
from refclass.core.robust.hinge import Hinge
from refclass.core.robust.pockets import find_mixture
from refclass.core.robust.ridge import fit_ridge
from refclass.core.screening.flags import WEIGHT_DIGITS, RowFlags
from refclass.core.screening.survey import USUAL_REACH, survey

SEARCHED_ROWS = 3000  # the search for pockets sees a sample; its verdict covers every row
SEARCHED_CASES = 300  # of the rarer outcome; with a handful, any of them looks like a pocket
BEND = 2  # robust deviations; beyond this the screen sees a cell's logarithm, so none has leverage
LEAST_SPREAD = 0.3  # robust deviations; or a flag that three rows have would get a huge weight
SMOOTHING = 1.0  # of the hinge's corner; a sharp one ranks patients worse on weak tables


@dataclass(frozen=True)
class TunedMethod:
    max_noise_rate: float
    random_state: int

    def learn(self, values: Floats, gaps: Bools, outcome: Bools) -> LinearFit:
        """values: (n_rows, n_features), in original units. gaps: as `FeatureMap.gaps` gives."""
        random = np.random.default_rng(self.random_state)
        seen = survey(values, gaps, self.max_noise_rate, random)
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

        rows /= spreads.astype(np.float32)
        rough = fit_ridge(rows[sample], signs[sample], weights[sample])
        likeliest = fit_ridge(rows, signs, weights, rough).rule
        radius = max(float(np.linalg.norm(likeliest.normal)), 1e-6)
        best = Hinge(rows, signs, weights, radius, True, SMOOTHING).minimise(likeliest)
        scores = best.scores(rows)
        slope, intercept = logistic_curve(scores, outcome, weights)
        log_odds = slope * scores + intercept
        # A flipped label cannot be told from a real exception, so both make the risks less sure.
        caution, _ = logistic_curve(log_odds, outcome, seen.weights * outside, free_intercept=False)
        slope, intercept = caution * slope, caution * intercept

        flags = RowFlags(
            weights=weights.round(WEIGHT_DIGITS),
            suspicion=1 - weights * expit(signs * log_odds),
            pruned=seen.pruned,
            crowding=seen.crowding,
            pocketed=1 - outside,
            flipped=1 - unflipped,
            stretching=np.zeros(len(rows)),
            variance_before=top_variance(rows, np.ones(len(rows))),
            variance_after=top_variance(rows, weights),
        )
        slopes, intercept = slope * best.normal / spreads, slope * best.offset + intercept
        return LinearFit(seen.scale, slopes, intercept, best.duality_gap, flags)


def _spreads(deviations: Floats, weights: Floats) -> Floats:
    """Standard deviations, so that yes/no columns and measurements weigh alike in a norm."""
    usual = np.clip(deviations, -USUAL_REACH, USUAL_REACH)
    usual -= np.average(usual, axis=0, weights=weights)
    return np.sqrt(np.average(usual**2, axis=0, weights=weights) + LEAST_SPREAD**2)


def _tame(deviations: Floats, spreads: Floats) -> Floats:
    return np.arcsinh(deviations / BEND) * (BEND / spreads).astype(np.float32)
