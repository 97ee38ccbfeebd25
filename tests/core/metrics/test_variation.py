from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from refclass.core.data.outcome import Outcome
from refclass.core.metrics.held_out import HeldOut, Scored
from refclass.core.metrics.performance import performance

SLOPES = np.append([1.0, 0.7, 0.5], np.zeros(12))


def draw(rows, seed):
    random = np.random.default_rng(seed)
    cells = random.normal(size=(rows, len(SLOPES)))
    return cells, random.random(rows) < expit(cells @ SLOPES - 0.5)


def trained(seed):
    """Return a model of 150 rows that overfits, and its held-out risks with the refits."""
    (cells, outcome), folds = draw(150, seed), np.arange(150) % 3
    parts = [folds >= 0, *(folds != fold for fold in range(3))]
    models = [LogisticRegression().fit(cells[rows], outcome[rows]) for rows in parts]
    risks = np.array([model.predict_proba(cells)[:, 1] for model in models])
    scored = Scored(np.arange(150), Outcome.of(outcome), risks[1 + folds, np.arange(150)])
    return models[0], HeldOut(scored, folds >= 0, {}, refits=risks)


def test_a_cards_intervals_hold_the_final_models_figures_where_sampling_error_alone_does_not():
    (cells, outcome), held = draw(5000, seed=999), []
    for seed in range(40):
        model, held_out = trained(seed)
        truth = performance(Outcome.of(outcome), model.predict_proba(cells)[:, 1], 0.5)
        truths = truth.auc, truth.brier, truth.calibration.slope
        for found in (held_out.scored.performance(0.5), held_out.card(3, 0.5, ()).performance):
            pairs = zip((found.auc, found.brier, found.calibration.slope), truths, strict=True)
            held.append([one.low <= true.estimate <= one.high for one, true in pairs])
    assert np.mean(held[::2], axis=0).min() < 0.9 <= np.mean(held[1::2], axis=0).min()


def test_models_that_all_agree_add_nothing():
    _, held_out = trained(0)
    same = replace(held_out, refits=np.tile(held_out.scored.risks, (4, 1)))
    assert same.card(3, 0.5, ()).performance == held_out.scored.performance(0.5)


def test_weighing_the_cases_down_gives_the_populations_card():
    _, held_out = trained(0)
    sampled = held_out.card(3, 0.5, ()).performance
    found = held_out.reweighted(0.1).shifted(np.log(0.1)).card(3, 1 / 11, ()).performance
    odds = 0.1 * sampled.positives / (150 - sampled.positives)
    assert found.rate.estimate == pytest.approx(odds / (1 + odds))
    assert found.sensitivity.estimate == pytest.approx(sampled.sensitivity.estimate)
