"""The default method: the paper's three steps, reshaped for real tables."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit

from core.arrays import Bools, Floats
from core.robust.calibration import logistic_curve
from core.robust.hinge import Hinge, second_moments
from core.robust.lesson import Findings, Lesson, top_variance
from core.robust.scale import robust_scale


def prune(deviations: Floats, max_noise_rate: float) -> Bools:
    lengths = np.linalg.norm(np.arcsinh(deviations), axis=1)
    usual = np.quantile(lengths, 1 - 2 * max_noise_rate)
    return (lengths > 2 * usual) & (usual > 0)


@dataclass(frozen=True)
class TunedMethod:
    max_noise_rate: float
    random_state: int

    def learn(self, values: Floats, outcome: Bools) -> Lesson:
        scale = robust_scale(values)
        deviations = scale.deviations(values)
        pruned = prune(deviations, self.max_noise_rate)
        rows, tame = np.clip(deviations, -30, 30), np.clip(deviations, -5, 5)
        sample = np.random.default_rng(self.random_state).permutation(len(rows))[:500]
        distances = cdist(tame, tame[sample])
        near = (distances < 0.2 * np.median(distances)) & (outcome[:, None] == outcome[sample])
        crowds = np.maximum(near.sum(axis=1), 1.0)
        start = ~pruned / crowds
        kept = start.copy()
        for side in filter(np.any, (outcome & ~pruned, ~outcome & ~pruned)):
            members, left = tame[side], start[side]
            budget = min(self.max_noise_rate * len(rows) / side.sum(), 0.45) * left.sum() / 6
            for _ in range(6):
                centred = members - left @ members / left.sum()
                axis = np.linalg.eigh(second_moments(centred, left))[1][:, -1]
                order = np.argsort(-np.abs(centred @ axis))
                left[order[np.cumsum(left[order]) <= budget]] = 0
            kept[side] = left
        signs, side = np.where(outcome, 1.0, -1.0), outcome.astype(int)
        weights, best = kept, None
        for _ in range(3):
            totals = np.bincount(side, weights, 2) + 1e-12
            balanced = weights * (np.sqrt(np.bincount(side, minlength=2)) / totals)[side]
            best = Hinge(rows, signs, balanced, 1.0, True, 0.25).minimise(best)
            margins = signs * best.scores(rows)
            weights = start * (margins >= -1)
        assert best
        slope, intercept = logistic_curve(best.scores(rows), outcome, 1.0 * (weights > 0))
        shift = intercept / slope
        slope, _ = logistic_curve(best.scores(rows) + shift, outcome, start, False)
        suspicion = np.where(pruned, 1, 1 - (1 + (kept > 0)) / 2 * expit(margins) / crowds)
        findings = Findings(
            weights,
            suspicion,
            pruned,
            crowds,
            kept < start,
            margins < -1,
            top_variance(rows, np.ones(len(rows))),
            top_variance(rows, weights + 1e-12),
        )
        return Lesson(
            scale, slope * best.normal, slope * (best.offset + shift), best.duality_gap, findings
        )
