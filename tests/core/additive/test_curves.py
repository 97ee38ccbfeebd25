"""The curves, on tables whose true risk is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from refclass import PersonalizedClassifier
from refclass.core.additive.learning import learn_risk
from refclass.core.data.cohort import Cohort
from refclass.core.data.features import learn_features
from refclass.core.data.outcome import Outcome
from refclass.core.linear.newton import newton_step
from tests.cohort import as_patients
from tests.planted import planted, population


def vital_signs(rows, seed):
    """Both a slow and a fast pulse are dangerous, and so is the logarithm of a skewed lab value."""
    rng = np.random.default_rng(seed)
    pulse, lactate = rng.normal(85, 20, rows), rng.lognormal(0.5, 1.2, rows)
    risks = expit(-2.5 + np.abs(pulse - 85) / 15 + 0.9 * np.log(lactate))
    return pd.DataFrame({"pulse": pulse, "lactate": lactate}), rng.random(rows) < risks, risks


@pytest.fixture(scope="module")
def bent():
    return PersonalizedClassifier().fit(*vital_signs(3000, seed=0)[:2])


def test_a_bent_and_a_skewed_effect_are_learnt(bent):
    new, _, truth = vital_signs(1000, seed=1)
    assert np.abs(bent.predict_proba(new)[:, 1] - truth).mean() < 0.03


def test_the_interval_covers_the_true_risk(bent):
    new, _, truth = vital_signs(150, seed=1)
    found = [answer.risk_interval for answer in bent.explain_all(new)]
    assert np.mean([f.low <= risk <= f.high for f, risk in zip(found, truth, strict=True)]) > 0.8
    assert np.mean([f.high - f.low for f in found]) < 0.12


def test_a_patients_points_are_read_off_the_curves(fitted, newcomers):
    curves = {curve.feature: curve for curve in fitted.curves_}
    for answer in fitted.explain_all(newcomers):
        for term in answer.risk_terms.terms:
            curve = curves[term.feature]
            values, points = zip(*((at.value, at.points) for at in curve.points), strict=True)
            if term.imputed:
                expected = curve.unmeasured
            elif curve.type == "number":
                expected = np.interp(term.value, values, points)
            else:
                expected = points[values.index(term.value)]
            assert term.points == pytest.approx(expected)


@pytest.mark.parametrize(("direction", "sign"), [("increasing", 1), ("decreasing", -1)])
def test_a_declared_direction_holds_against_the_table(direction, sign):
    model = PersonalizedClassifier(columns={"pulse": {"direction": direction}})
    model.fit(*vital_signs(1000, seed=0)[:2])
    risks = model.predict_proba(pd.DataFrame({"pulse": np.arange(35, 140), "lactate": 2.0}))[:, 1]
    assert (sign * np.diff(risks) >= -1e-12).all()
    assert np.ptp(risks) > 0.1


@pytest.mark.filterwarnings("ignore:.*outside the training range")
def test_a_skewed_column_of_noise_costs_next_to_nothing():
    (inputs, outcome, _), (new, truth, _) = population(600, seed=0), population(4000, seed=1)
    rng = np.random.default_rng(2)
    noisy, new_noisy = (t.assign(noise=rng.lognormal(0, 4, len(t))) for t in (inputs, new))
    clean, disturbed = (
        roc_auc_score(truth, PersonalizedClassifier().fit(old, outcome).predict_proba(other)[:, 1])
        for old, other in ((inputs, new), (noisy, new_noisy))
    )
    assert clean - disturbed < 0.005


def test_with_a_rare_outcome_the_columns_that_matter_earn_the_points():
    inputs, outcome, _ = population(20_000, seed=0, width=10, offset=-6.9)
    assert outcome.mean() == pytest.approx(0.005, abs=0.001)
    cohort = Cohort(*learn_features(inputs, {}), Outcome.of(outcome), "no", "yes", "outcome")
    importances = learn_risk(cohort, sparsity=2, seed=0).importances
    assert importances[:2].min() > 4 * importances[2:].max()


def test_a_weight_counts_as_repeating_the_row(inputs, sick, newcomers):
    weights = np.arange(len(sick)) % 3
    rows = np.repeat(np.arange(len(sick)), weights)
    weighted = PersonalizedClassifier().fit(inputs, sick, sample_weight=weights)
    repeated = PersonalizedClassifier(remedy=False).fit(inputs.iloc[rows], sick[rows])
    np.testing.assert_allclose(weighted.predict_proba(newcomers), repeated.predict_proba(newcomers))


def test_only_a_table_with_sub_populations_gets_a_term_for_one(bent):
    table = planted("xor", rows=900)
    model = PersonalizedClassifier().fit(table.inputs, table.outcome)
    firsts = [answer.risk_terms.terms[0] for answer in model.explain_all(table.inputs[:20])]
    assert sum(term.feature is None and "sub-population" in term.text for term in firsts) > 15
    for patient in as_patients(vital_signs(10, seed=2)[0]):
        assert all(term.feature for term in bent.explain(patient).risk_terms.terms)


def test_repeating_each_patient_does_not_narrow_the_interval_if_groups_say_so(fitted, inputs, sick):
    rows = np.repeat(np.arange(len(sick)), 4)
    repeated = PersonalizedClassifier().fit(inputs.iloc[rows], sick[rows], groups=rows)
    once, four_times = (
        np.mean(
            [a.risk_interval.high - a.risk_interval.low for a in model.explain_all(inputs[:40])]
        )
        for model in (fitted, repeated)
    )
    assert 0.9 < four_times / once < 1.5


def test_a_fit_that_stalls_is_refused(monkeypatch):
    def stalled(design, loss, prior, here, **_):
        return replace(newton_step(design, loss, prior, here), gap=1e6)

    for name in ("newton", "newton_step"):
        monkeypatch.setattr(f"refclass.core.additive.evidence.{name}", stalled)
    with pytest.raises(ValueError, match="did not converge"):
        PersonalizedClassifier().fit(*vital_signs(200, seed=0)[:2])
