"""Whether a column's effect on the odds fades or grows over the follow-up.

The alternative to proportional odds lets a column's standardised points u stretch the baseline:

    logit P(event by t) = baseline(t) + Σ points + γ × u × baseline(t)

γ = 0 is tried by an efficient score test (Neyman, 1959). Each patient's score for γ is regressed on
their scores for the baseline's level and scale and for each column's scale, and the rest is summed.
"""

import numpy as np
from scipy.special import exprel, ndtri

from refclass.core.additive.risk import Risk
from refclass.core.additive.survival import Sightings
from refclass.core.data.cohort import Cohort
from refclass.core.data.sampling import some_rows
from refclass.core.notices import Notice, joined, option, quoted, say

MOST_ROWS = 20_000
MOST_TESTED = 10  # columns, those with the most points
LEAST_EVENTS = 50  # with fewer, the scores are too skewed for a normal test
FALSE_ALARMS = 0.002  # for all the columns together
LEAST_CHANGE = 0.4  # log odds a standard deviation, from early events to late: an odds ratio of 1.5


def check_proportional_odds(risk: Risk, cohort: Cohort) -> Notice | None:
    """Return a warning that names the columns whose effect clearly changes with time, if any."""
    if risk.timing is None:
        return None
    rows = some_rows(np.flatnonzero(cohort.outcome.weights), MOST_ROWS, np.random.default_rng(0))
    cells, outcome = cohort.cells[rows], cohort.outcome.take(rows)
    outcome = outcome.with_weights(outcome.weights / outcome.weights.mean())
    seen, points = Sightings.of(outcome), risk.points(cells)
    tested = np.argsort(-points.std(axis=0), kind="stable")[:MOST_TESTED]
    tested = tested[points[:, tested].std(axis=0) > 1e-9]
    had = np.asarray(seen.loss.targets, bool)
    if had.sum() < LEAST_EVENTS or len(seen.events) < 2 or not len(tested):
        return None

    baseline = risk.timing.baseline(seen.event_times)
    residuals = -seen.loss.derivatives(baseline[seen.places] + points.sum(axis=1)[seen.rows])[0]
    steps = np.append(0, 1 / exprel(np.diff(baseline)))  # the score of the likelihood's last factor
    stretches = residuals * baseline[seen.places] + had * seen.loss.weights * steps[seen.places]
    level, scale = (
        np.bincount(seen.rows, one, len(rows))[:, None] for one in (residuals, stretches)
    )
    standard = (points - points.mean(axis=0))[:, tested] / points[:, tested].std(axis=0)
    scores = np.zeros((outcome.n_patients, 2 * len(tested) + 2))
    np.add.at(
        scores, outcome.patient_codes, np.hstack([standard * scale, standard * level, level, scale])
    )
    own, nuisance = np.split(scores, [len(tested)], axis=1)
    own = own - nuisance @ np.linalg.lstsq(nuisance, own)[0]
    totals, information = own.sum(axis=0), np.vecdot(own.T, own.T) + 1e-12

    early, late = np.quantile(baseline[seen.places[had]], [0.1, 0.9])
    changes = totals / information * (late - early)
    clear = np.abs(totals) > -ndtri(FALSE_ALARMS / 2 / len(tested)) * np.sqrt(information)
    named = np.flatnonzero(clear & (np.abs(changes) >= LEAST_CHANGE))
    if not len(named):
        return None
    names = [risk.features.columns[tested[at]].name for at in named]
    ways = ["grows" if changes[at] > 0 else "fades" for at in named]
    effects = (say("{name} {way}", name=quoted(n), way=w) for n, w in zip(names, ways, strict=True))
    message = say(
        "The odds are not proportional: over the follow-up, the effect of {effects}. The points "
        "suit the {horizon} that the model was trained for, so risks at other times are rougher. "
        "For a time far from it, train again.",
        effects=joined(effects, ", and that of "),
        horizon=option("horizon"),
    )
    return Notice("odds_not_proportional", message, names[0] if len(names) == 1 else None)
