"""Which rule and class a patient gets, on tables whose truth is known."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from refclass import PersonalizedClassifier
from refclass.core.explain.choices import OPTIONS
from refclass.core.explain.descent import _project
from refclass.core.explain.strata import Strata, totals
from tests.core.by_hand import holds
from tests.planted import planted, population


def named(answer):
    terms = (*answer.rule.terms, *answer.reference_class.terms)
    return {term.feature for term in terms if term.weight}


def test_a_planted_rule_is_found_in_its_own_words():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "histology": random.choice(["favourable", "unfavourable"], 1500, p=[0.85, 0.15]),
            "stage": random.integers(1, 5, 1500),
            "height": random.normal(100, 15, 1500),
        }
    )
    risky = (table["histology"] == "unfavourable") | (table["stage"] >= 4)
    sick = random.random(1500) < np.where(risky, 0.6, 0.04)
    model = PersonalizedClassifier(decision_threshold=0.2).fit(table, sick)
    answers = model.explain_all(table[:40])
    assert all("height" not in named(answer) for answer in answers)
    for answer in answers:
        inside = holds(answer.reference_class, table)
        assert (holds(answer.rule, table) == risky)[inside].all()
    assert "histology is unfavourable" in model.explain(table[risky].iloc[0]).rule.text


def test_a_rule_never_goes_against_the_points_and_its_class_is_on_other_columns(fitted, newcomers):
    for answer in fitted.explain_all(pd.concat([newcomers, newcomers.assign(age=np.nan)])):
        points = {term.feature: term.points for term in answer.risk_terms.terms}
        for term in answer.rule.terms:
            assert term.weight * points[term.feature] * (1 if term.value else -1) >= -0.15
        assert len(named(answer)) == sum(
            term.weight for term in (*answer.rule.terms, *answer.reference_class.terms)
        )


def test_with_a_rare_outcome_the_rule_keeps_to_what_matters_and_owns_up():
    table, sick, risks = population(6000, seed=0, width=6, offset=-5)
    riskiest = table.iloc[np.argsort(-risks)[10:30]]
    answers = (
        PersonalizedClassifier().fit(table, sick).explain_all(pd.concat([riskiest, table[:20]]))
    )
    assert set().union(*map(named, answers)) == {"lab_0", "lab_1"}
    assert not any(answer.rule_reaches_threshold for answer in answers)
    assert all(answer.rule.text.startswith("No short rule") for answer in answers)


def test_where_only_noise_is_given_it_is_not_said_to_make_the_risk_highest():
    table, sick, _ = population(3000, seed=0, width=6, offset=-3)
    patients = table[:20].assign(lab_0=np.nan, lab_1=np.nan)
    answers = PersonalizedClassifier().fit(table, sick).explain_all(patients)
    assert all(answer.rule.text.startswith("No short rule gives") for answer in answers)


def test_no_rule_has_a_condition_that_another_of_its_conditions_implies():
    random = np.random.default_rng(0)
    disease = random.integers(6, size=1500)
    table = pd.DataFrame({"disease": disease, "family": disease // 2}).map("abcdef".__getitem__)
    model = PersonalizedClassifier().fit(table, random.random(1500) < expit(disease - 2.5))
    for answer in model.explain_all(table.drop_duplicates()):
        alerts, terms = holds(answer.rule, table), answer.rule.terms
        for term in terms if len(terms) > 1 else ():
            assert (table[term.feature].isin(term.levels) != alerts).any()


def test_no_rule_is_shown_beside_a_record_that_goes_against_it():
    random, shown = np.random.default_rng(0), 0
    for _ in range(6):
        table = pd.DataFrame(random.normal(size=(120, 6))).add_prefix("lab_")
        sick = random.random(120) < expit(0.2 * table.sum(axis=1))
        for answer in PersonalizedClassifier().fit(table, sick).explain_all(table):
            inside, alerts = holds(answer.reference_class, table), holds(answer.rule, table)
            if answer.rule.terms[0].weight:
                shown += 1
                assert sick[inside & alerts].mean() >= sick[inside & ~alerts].mean()
    assert shown > 600


def test_the_descent_finds_classes_in_which_the_rule_follows_the_model_better():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(1500, 5))).add_prefix("lab_")
    sick = random.random(1500) < expit(table.sum(axis=1))

    def regret(steps):
        model = PersonalizedClassifier(steps=steps).fit(table, sick)
        gains, found = 2 * model.predict_proba(table)[:, 1] - 1, []
        for answer in model.explain_all(table[:40]):
            lost = np.maximum(gains, 0) - gains * holds(answer.rule, table)
            found.append(lost[holds(answer.reference_class, table)].mean())
        return np.mean(found)

    assert regret(1) < 0.9 * regret(0)


def test_a_sub_population_keeps_its_own_weighted_rule_and_halfspace():
    table = planted("xor", rows=900)
    model = PersonalizedClassifier().fit(table.inputs, table.outcome)
    own = [a for a in model.explain_all(table.inputs[:20]) if a.rule.terms[0].kind == "number"]
    assert len(own) >= 5
    for answer in own:
        wrong = holds(answer.rule, table.inputs) != table.outcome
        assert wrong[holds(answer.reference_class, table.inputs)].mean() < 0.1 < 0.4 < wrong.mean()


@pytest.mark.parametrize("most", [1, 2, 3])
def test_the_projection_is_the_nearest_point_with_few_weights_above_zero_and_one_a_column(most):
    weights = np.random.default_rng(most).normal(-1.2, 1, (4, 6, OPTIONS))
    weights[..., 0] = 0
    flat = weights.reshape(4, -1)
    kept = flat.take(_project(flat, most))
    for row, found in zip(weights, kept, strict=True):
        best = max(sum(own) for own in combinations(row.clip(0).max(axis=1) ** 2, most))
        assert found.min() >= 0
        assert found @ found == pytest.approx(best)


def test_a_sum_over_the_strata_is_near_the_weighted_one_and_exact_in_any_order():
    random = np.random.default_rng(0)
    risks, weights = random.beta(1, 8, 9000), random.choice([1.0, 5.0], 9000)
    sets = risks + random.normal(0, 0.1, (50, 9000)) > 0.1
    strata = Strata.of(risks, weights)
    values, bits = (
        strata.exact(np.array([strata.shares * strata.risks])),
        strata.pack(sets.take(strata.rows, axis=1)),
    )
    (found,) = totals(values, bits)
    assert found == pytest.approx(sets @ (weights * risks) / weights.sum(), abs=0.004)
    assert found.tolist() == (values.astype(float) @ np.bitwise_count(bits))[0].tolist()
