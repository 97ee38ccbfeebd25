"""Tables of counts, and rows that stand for very many patients."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from refclass import PersonalizedClassifier, RobustHalfspaceClassifier

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame({name: RANDOM.integers(0, 4, 200) for name in "abcde"})
TABLE["lab"] = RANDOM.normal(size=200)
SICK = RANDOM.random(200) < expit(TABLE["a"] - 1.5 + TABLE["lab"])


def test_a_class_on_a_count_has_a_whole_cut_off_that_admits_its_members():
    model = PersonalizedClassifier().fit(TABLE[["a"]], SICK)
    group = model.explain({"a": 3}).reference_class
    least = re.fullmatch(r"Patients for whom a is at least (\d)", group.text)[1]
    assert group.size == (TABLE["a"] >= int(least)).sum()


def test_an_answer_names_its_rules_whole_numbers():
    model = PersonalizedClassifier().fit(TABLE[["a", "lab"]], SICK)
    assert model.explain({"a": 3, "lab": 2}).whole_numbers == ("a",)


@pytest.mark.parametrize("learner", [PersonalizedClassifier, RobustHalfspaceClassifier])
def test_weights_that_the_counts_ignore_or_that_add_up_to_nobody_are_warned_of(learner):
    def codes(weights):
        model = learner().fit(TABLE, SICK, sample_weight=weights)
        of_weights = [one.code for one in model.warnings_ if "weight" in one.code]
        return of_weights, "weighted_rows" in [w.code for w in model.explain(TABLE[:1]).warnings]

    assert codes(np.where(SICK, 1, 10)) == (["weighted_rows"], learner is PersonalizedClassifier)
    assert codes(np.full(len(SICK), 1 / len(SICK))) == (["small_weights"], False)
    assert codes(np.arange(len(SICK)) % 9 > 0) == ([], False)


def test_a_surveys_weights_give_the_weighted_rate_of_the_outcome():
    weights = np.random.default_rng(1).lognormal(13, 1, len(TABLE))
    model = PersonalizedClassifier().fit(TABLE, SICK, sample_weight=weights)
    risks = model.predict_proba(TABLE)[:, 1]
    assert np.average(risks - SICK, weights=weights) == pytest.approx(0, abs=0.01)
