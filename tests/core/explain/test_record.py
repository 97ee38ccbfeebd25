"""A class's record, when rows are weighted or follow-up is cut short."""

import numpy as np
import pytest
from lifelines import KaplanMeierFitter
from scipy.special import logit

from refclass import PersonalizedClassifier, PersonalizedSurvival
from tests.cohort import PATIENT, followed
from tests.core.by_hand import holds

TABLE = followed(400)
INPUTS, MONTHS, RELAPSED = TABLE[[*PATIENT]], TABLE["months"], TABLE["status"] == "relapse"


def sides(answer, inputs):
    group = answer.reference_class
    same = holds(answer.rule, inputs) == (answer.prediction == answer.positive_label)
    inside = holds(group, inputs)
    return (group.same_side, inside & same), (group.other_side, inside & ~same)


@pytest.fixture(scope="module")
def timed():
    return PersonalizedSurvival(24).fit(INPUTS, np.rec.fromarrays([RELAPSED, MONTHS]))


def kaplan_meier(rows, time):
    return 1 - KaplanMeierFitter().fit(MONTHS[rows], RELAPSED[rows]).predict(time)


def test_a_rate_counts_each_row_by_its_weight(inputs, sick):
    weights = np.random.default_rng(1).lognormal(3, 0.5, len(inputs))
    answer = PersonalizedClassifier().fit(inputs, sick, sample_weight=weights).explain(PATIENT)
    for record, rows in sides(answer, inputs):
        assert (record.size, record.positives) == (rows.sum(), sick[rows].sum())
        assert record.rate == pytest.approx(np.average(sick[rows], weights=weights[rows]))


def test_at_another_outcome_rate_the_records_odds_move_as_the_risks_do(fitted, inputs, sick):
    answer = fitted.revise(outcome_rate=0.1, decision_threshold=0.1).explain(PATIENT)
    for record, rows in sides(answer, inputs):
        moved = logit(sick[rows].mean()) + logit(0.1) - logit(sick.mean())
        assert logit(record.rate) == pytest.approx(moved)


@pytest.mark.parametrize("horizon", [24, 12])
def test_with_follow_up_a_rate_is_kaplan_meiers(timed, horizon):
    answer = (timed if horizon == 24 else timed.revise(horizon=horizon)).explain(PATIENT)
    for record, rows in sides(answer, INPUTS):
        assert record.positives == (rows & RELAPSED & (horizon >= MONTHS)).sum()
        assert record.censored == (rows & ~RELAPSED & (horizon > MONTHS)).sum()
        assert record.rate == pytest.approx(kaplan_meier(rows, horizon))


def test_the_class_has_its_own_curve_while_five_members_are_followed(timed):
    group = timed.explain(PATIENT).reference_class
    inside = holds(group, INPUTS)
    assert len(group.risk_over_time) > 3
    for point in group.risk_over_time:
        assert (MONTHS[inside] >= point.time).sum() >= 5
        assert point.risk == pytest.approx(kaplan_meier(inside, point.time))


def test_the_shifts_give_the_patients_curve(timed):
    answer = timed.explain(PATIENT)
    times, risks = np.array([(point.time, point.risk) for point in answer.risk_over_time]).T
    assert logit(answer.risk) + timed._model.shifts(times) == pytest.approx(logit(risks))
