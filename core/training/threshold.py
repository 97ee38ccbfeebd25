"""The decision threshold that catches a given share of new cases."""

import math
from collections.abc import Iterator

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.metrics.censoring import uncensored
from refclass.core.metrics.held_out import Scored
from refclass.core.notices import Notice, counted, say

SUREST_THRESHOLD = 1e-9


def threshold_for(risks: Floats, sensitivity: float, weights: Floats | None = None) -> float:
    """Return the highest threshold that a new case reaches with at least this chance.

    risks: held-out cases'. A new one is equally likely to fall in each gap between them, so it
    lies under the k-th lowest of n with chance k / (n + 1), as in conformal prediction.
    """
    order = np.argsort(risks)
    ranked = np.append(0.0, risks[order])
    allowed = (1 - sensitivity) * len(ranked) + 1e-9
    missed = math.floor(allowed)
    if weights is not None:
        missed = int(np.searchsorted(np.cumsum(weights[order] / weights.mean()), allowed))
    missed = min(max(missed, 1), len(risks))
    below = ranked[ranked < ranked[missed] * (1 - 1e-6)].max(initial=0.0)
    # A little under the case itself, so that no row ties with the threshold.
    threshold = ranked[missed] - 0.01 * (ranked[missed] - below)
    return float(np.clip(threshold, SUREST_THRESHOLD, 1 - SUREST_THRESHOLD))


def threshold_on(scored: Scored, trusted: Bools, sensitivity: float) -> float:
    """Return `threshold_for` the trusted cases. Planted ones would drag the threshold down."""
    weights = uncensored(scored.outcome).weights
    cases = scored.outcome.positive & (weights > 0)
    cases = cases & trusted if (cases & trusted).any() else cases
    return threshold_for(scored.risks[cases], sensitivity, weights[cases])


def unassured(cases: int, sensitivity: float | None) -> Iterator[Notice]:
    if sensitivity and cases / (cases + 1) < sensitivity:
        message = say(
            "{cases} too few to vouch for a sensitivity of {wanted:.1%}. The threshold catches all "
            "of them, but may miss more new ones than you asked.",
            cases=counted(cases, "positive row is", "positive rows are"),
            wanted=sensitivity,
        )
        yield Notice("sensitivity_not_assured", message)
