"""From rows to a risk."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from refclass.core.additive.blanks import COPULA_ROWS, blank_limit, learn_blanks
from refclass.core.additive.fit import learn_additive
from refclass.core.additive.local_search import MOST_SUBPOPULATIONS, find_subpopulations
from refclass.core.additive.risk import Risk
from refclass.core.additive.sample import SAMPLE_ROWS, draw_rows, sample_of
from refclass.core.data.cohort import Cohort
from refclass.core.linear.scaling import learn_scaling


def learn_risk(
    cohort: Cohort,
    sparsity: int,
    seed: int,
    most_subpopulations: int = MOST_SUBPOPULATIONS,
) -> Risk:
    """Learn from the rows that have weight."""
    features, cells = cohort.features, cohort.cells
    outcome, weights = cohort.outcome.positive, cohort.outcome.weights
    random = np.random.default_rng(seed)
    additive = learn_additive(cohort, sparsity, random)
    rows, shares = draw_rows(outcome, weights, SAMPLE_ROWS, random)
    scaling = learn_scaling(features.values(cells[rows]), shares)
    typical = cells[random.permutation(np.flatnonzero(weights))[:COPULA_ROWS]]
    points = additive.basis.grid.locate(typical).values_of(additive.points)
    limit = blank_limit(np.isnan(cells)[weights > 0])
    blanks = replace(learn_blanks(typical, points, random), limit=limit)
    risk = Risk(features, additive, blanks, scaling, ())
    if not most_subpopulations or additive.timing:  # a local rule would hold at one time only
        return risk
    sample = sample_of(features, scaling, cells[rows], outcome[rows], shares)
    # A declared direction must hold everywhere, so its column stays out of sub-populations.
    usable = [
        index
        for index in sample.varied.tolist()
        if features.features[index].kind != "missing" and not features.column_of(index).direction
    ]
    risks = expit(risk.log_odds(cells[rows]))
    found = find_subpopulations(sample, np.array(usable, int), risks, sparsity, most_subpopulations)
    return replace(risk, subpopulations=found)
