"""From rows to a model of either method, before the folds have measured it."""

from dataclasses import replace
from typing import Any

import numpy as np

from refclass.core.additive.blanks import COPULA_ROWS, blank_limit, learn_blanks
from refclass.core.additive.learning import learn_risk
from refclass.core.additive.local_search import MOST_SUBPOPULATIONS
from refclass.core.additive.sample import draw_rows, sample_of
from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.cohort import Cohort
from refclass.core.data.sampling import some_rows
from refclass.core.explain.descent import STEP_SIZE, SearchOptions
from refclass.core.explain.pairs import LEAST_CLASS_SHARE
from refclass.core.explain.personalized import PersonalizedModel
from refclass.core.explain.record import Optimism
from refclass.core.explain.tuned import TunedModel
from refclass.core.linear.scaling import learn_scaling
from refclass.core.metrics.performance import fit_logistic_baseline
from refclass.core.paper.lines import sparse_list
from refclass.core.paper.model import PaperModel
from refclass.core.paper.search import PaperSearch
from refclass.core.training import cost
from refclass.core.training.options import PersonalizedOptions

BASELINE_CELLS = 2_500_000  # rows × features that the card's logistic regression learns from
PAPER_STEP_SIZE = 0.5  # the authors take thousands of steps of 0.01 to 0.02, on four GPUs
DESCENT_SHARE = 0.67  # the authors' inner split; the other rows validate


def learn_model(
    cohort: Cohort,
    counted: Ints | slice,
    options: PersonalizedOptions,
    most_subpopulations: int = MOST_SUBPOPULATIONS,
    trust: Floats | None = None,
) -> PersonalizedModel:
    """Learn from the rows that have weight, and no others.

    counted: the rows on which classes are counted. options: as `cost.sized` returns them.
    trust: (n_rows,), from 0 to 1. It weighs a row in learning, and not in a class's record.
    """
    given, trust = cohort.outcome, np.ones(len(cohort.cells)) if trust is None else trust
    if not given.weights.all():  # such a row stands for nobody, so no class has it
        counted = np.intersect1d(np.arange(len(given))[counted], np.flatnonzero(given.weights))
    cohort = cohort.with_weights(given.weights * trust)
    features, cells = cohort.features, cohort.cells
    outcome, weights = cohort.outcome, cohort.outcome.weights
    random = np.random.default_rng(options.seed)
    some = some_rows(np.flatnonzero(weights), BASELINE_CELLS // len(features.features), random)
    shared: dict[str, Any] = {
        "features": features,
        "negative_label": cohort.negative_label,
        "positive_label": cohort.positive_label,
        "decision_threshold": options.threshold,
        "cells": cells[counted],
        "outcome": given.take(counted),
        "trusted": ((given.weights > 0) & (trust >= 0.5))[counted],
        "target": cohort.target_label or cohort.target,
        "horizon": given.follow_up and given.follow_up.horizon,
        "optimism": Optimism(gap=0.0, worth=1.0),
        "logistic": fit_logistic_baseline(features.values(cells[some]), outcome.take(some)),
    }
    if options.method == "paper":
        typical = cells[random.permutation(some)[:COPULA_ROWS]]
        limit = blank_limit(np.isnan(cells)[weights > 0])
        blanks = replace(learn_blanks(typical, typical, random), limit=limit)
        return PaperModel(**shared, search=_paper_search(cohort, options), blanks=blanks)
    risk = learn_risk(cohort, options.sparsity, options.seed, most_subpopulations)
    sizes = (options.step_size or STEP_SIZE) / np.sqrt(1 + np.arange(cost.steps(options)))
    search = SearchOptions(options.sparsity, options.class_terms, tuple(sizes.tolist()))
    return TunedModel(**shared, risk=risk, options=search)


def _paper_search(cohort: Cohort, options: PersonalizedOptions) -> PaperSearch:
    assert options.list_rows is not None and options.shortlist is not None
    features, random = cohort.features, np.random.default_rng(options.seed)
    rows, shares = draw_rows(
        cohort.outcome.positive, cohort.outcome.weights, cost.PAPER_SAMPLE_ROWS, random
    )
    scaling = learn_scaling(features.values(cohort.cells[rows]), shares)
    sample = sample_of(features, scaling, cohort.cells[rows], cohort.outcome.positive[rows], shares)
    measures = [at for at in sample.varied.tolist() if features.features[at].kind != "missing"]
    usable = np.array(measures or [0])
    return PaperSearch(
        scaling=scaling,
        sample=sample,
        rules=sparse_list(
            sample,
            usable,
            options.list_rows,
            options.sparsity,
            options.shortlist,
            options.threshold,
        ),
        threshold=options.threshold,
        class_terms=options.class_terms,
        step_sizes=(options.step_size or PAPER_STEP_SIZE,) * cost.steps(options),
        least_share=LEAST_CLASS_SHARE,
        descent_rows=round(DESCENT_SHARE * len(sample.rows)),
    )
