"""The figures that training promises, checked on new rows."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from refclass import PersonalizedClassifier
from refclass.core.data.folds import split_folds
from refclass.core.data.outcome import Outcome
from refclass.core.metrics.decisions import threshold_for
from refclass.core.training.crossfit import FOLDS
from tests.cohort import as_patients
from tests.core.by_hand import holds
from tests.planted import population

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the training range")


def codes(notices):
    return {notice.code for notice in notices}


@pytest.mark.slow
def test_expected_error_is_true_of_new_members():
    new, new_outcome, _ = population(3000, seed=99, width=15)
    found = []
    for seed in range(8):
        model = PersonalizedClassifier().fit(*population(150, seed, width=15)[:2])
        for answer in map(model.explain, as_patients(new[:15])):
            group, wrong = answer.reference_class, holds(answer.rule, new) != new_outcome
            promised = group.expected_error
            true = wrong[holds(group, new)].mean()
            found.append((true, promised.estimate, promised.low <= true <= promised.high))
    true, promised, covered = np.mean(found, axis=0)
    assert promised == pytest.approx(true, abs=0.03)
    assert covered > 0.85


def test_risks_are_near_the_true_ones():
    model = PersonalizedClassifier().fit(*population(900, seed=0, offset=-1)[:2])
    new, _, true_risks = population(300, seed=1, offset=-1)
    assert np.abs(model.predict_proba(new)[:, 1] - true_risks).mean() < 0.04


def test_min_sensitivity_is_delivered_on_new_rows_of_a_five_percent_outcome():
    inputs, outcome, _ = population(2400, seed=0, offset=-4.35)
    new, new_outcome, _ = population(10_000, seed=1, offset=-4.35)
    assert outcome.mean() == pytest.approx(0.05, abs=0.01)
    model = PersonalizedClassifier(min_sensitivity=0.9).fit(inputs, outcome)

    assert model.predict(new[new_outcome]).mean() == pytest.approx(0.9, abs=0.06)
    assert model.predict(new[~new_outcome][:300]).mean() < 0.5
    answers = [model.explain(patient) for patient in as_patients(new[new_outcome][:40])]
    assert answers[0].decision_threshold < 0.1
    shown = [holds(a.rule, new[new_outcome][:40])[row] for row, a in enumerate(answers)]
    assert shown == [answer.prediction == "True" for answer in answers]


def test_the_threshold_keeps_its_promise_on_average():
    rng = np.random.default_rng(0)
    # A uniform risk reaches a threshold t with chance 1 − t.
    caught = [1 - threshold_for(rng.random(49), 0.9, np.ones(49)) for _ in range(2000)]
    assert np.mean(caught) == pytest.approx(0.9, abs=0.005)


def test_a_sensitivity_that_the_cases_cannot_vouch_for_earns_a_warning(inputs, sick):
    model = PersonalizedClassifier(min_sensitivity=0.999).fit(inputs[:60], sick[:60])
    assert {"sensitivity_not_assured", "few_outcomes"} <= codes(model.warnings_)


def test_a_lower_decision_threshold_trades_specificity_for_sensitivity(fitted, inputs, sick):
    wary = PersonalizedClassifier(decision_threshold=0.1).fit(inputs, sick).card_.performance
    assert wary.sensitivity.estimate > 0.93 > fitted.card_.performance.sensitivity.estimate
    assert wary.specificity.estimate < fitted.card_.performance.specificity.estimate


def test_groups_keep_repeated_admissions_from_flattering_the_card():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(60), 4)
    inputs, outcome = rng.normal(size=(60, 25))[patient], (np.arange(60) % 2)[patient]
    inputs += rng.normal(0, 0.3, inputs.shape)
    leaky = PersonalizedClassifier().fit(inputs, outcome)
    honest = PersonalizedClassifier().fit(inputs, outcome, groups=patient)

    assert leaky.card_.performance.auc.estimate > 0.75
    assert honest.card_.performance.auc.estimate < 0.65
    narrow, wide = (m.explain(inputs[0]).reference_class.expected_error for m in (leaky, honest))
    assert wide.low < 0.5 < wide.high
    assert narrow.estimate < 0.35


def test_the_card_sets_both_baselines_on_the_models_own_folds():
    inputs, outcome, _ = population(240, seed=0)
    card = PersonalizedClassifier().fit(inputs, outcome).card_
    wrong = 0
    for fold in split_folds(Outcome.of(outcome), FOLDS, 0):
        rows = (inputs - inputs.iloc[fold.train].mean()) / inputs.iloc[fold.train].std(ddof=0)
        peer = LogisticRegression().fit(rows.iloc[fold.train], outcome[fold.train])
        wrong += (peer.predict(rows.iloc[fold.held_out]) != outcome[fold.held_out]).sum()

    baselines = {baseline.name: baseline.performance for baseline in card.baselines}
    assert baselines["logistic_regression"].error.estimate == pytest.approx(wrong / 240)
    assert baselines["best_sparse_rule"].error.estimate == pytest.approx(wrong / 240, abs=0.04)
    assert card.performance.error.estimate == pytest.approx(wrong / 240, abs=0.04)
    assert {found.rows for found in (card.performance, *baselines.values())} == {240}


@pytest.mark.slow
def test_five_hundred_columns_work():
    inputs, outcome, _ = population(200, seed=0, width=500)
    model = PersonalizedClassifier(steps=1).fit(inputs, outcome)
    rules = [model.explain(patient).rule for patient in as_patients(inputs[:10])]
    assert sum(term.feature in ("lab_0", "lab_1") for r in rules for term in r.terms) >= 10
    assert model.card_.performance.auc.estimate > 0.7
