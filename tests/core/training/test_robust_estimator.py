import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from refclass import RobustHalfspaceClassifier
from refclass.core.notices import InputError
from tests.cohort import as_patients, cohort
from tests.core.by_hand import holds, text_holds

TABLE = cohort(600)
INPUTS, SICK = TABLE.iloc[:, 1:-1], TABLE["outcome"] == "sick"


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.filterwarnings("ignore:.*(the outcome away|outside the training range)")
@pytest.mark.slow
def test_the_estimator_passes_scikit_learns_checks():
    expected = {"check_sample_weight_equivalence_on_dense_data": "a repeated row is an accident"}
    results = check_estimator(RobustHalfspaceClassifier(), expected_failed_checks=expected)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("method", ["tuned", "paper"])
@pytest.mark.parametrize("threshold", [None, 0.15])
def test_the_printed_rule_gives_the_prediction_and_the_risk(method, threshold):
    model = RobustHalfspaceClassifier(0.05, method, threshold).fit(INPUTS, SICK)
    new, cut = cohort(60, seed=1).iloc[:, 1:-1], threshold or 0.5
    answers = [model.explain(patient) for patient in as_patients(new)]
    assert holds(answers[0].rule, new).tolist() == model.predict(new).tolist()
    for answer in answers:
        assert (answer.prediction == "True") == (answer.risk >= cut) == text_holds(answer.rule)
        beyond = sum(t.weight * t.value for t in answer.rule.terms) - answer.rule.threshold
        odds = np.exp(beyond) * cut / (1 - cut)
        assert answer.risk == pytest.approx(odds / (1 + odds))
        assert answer.reference_class is None


def test_the_card_scores_every_held_out_row_with_its_label_as_given():
    inputs, sick = INPUTS.copy(), SICK.copy()
    inputs.loc[:59, ["age", "creatinine"]], sick[:60] = (-300, 0.1), True
    model = RobustHalfspaceClassifier().fit(inputs, sick)
    clean = RobustHalfspaceClassifier().fit(INPUTS[60:], SICK[60:]).card_.performance
    found = model.card_.performance
    assert model.screening_.weights[:60].max() == 0
    assert (found.rows, found.positives) == (600, sick.sum())
    assert found.error.estimate == pytest.approx(0.1 + 0.9 * clean.error.estimate, abs=0.02)


@pytest.mark.parametrize(("rate", "codes"), [(0.02, []), (0.03, ["poison_may_outnumber"])])
def test_it_warns_when_poison_could_rival_the_rare_class(rate, codes):
    older = INPUTS["age"] + np.random.default_rng(1).normal(0, 12, len(INPUTS))
    oldest_tenth = older.rank() > 540
    model = RobustHalfspaceClassifier(rate).fit(INPUTS, oldest_tenth)
    assert [notice.code for notice in model.warnings_] == codes


@pytest.mark.parametrize(
    "options",
    [
        {"max_noise_rate": 0.0},
        {"max_noise_rate": 0.26},
        {"max_noise_rate": float("nan")},
        {"method": "best"},
        {"decision_threshold": 1},
        {"margin": 0.1},
        {"standardize": False},
        {"radius": 0, "method": "paper"},
        {"failure_probability": 1, "method": "paper"},
    ],
    ids=str,
)
def test_a_bad_option_is_refused_by_name(options):
    with pytest.raises(InputError) as refusal:
        RobustHalfspaceClassifier(**options).fit(INPUTS, SICK)
    assert refusal.value.field == next(iter(options))


@pytest.mark.parametrize(
    "inputs",
    [INPUTS[["age"]], INPUTS.assign(site=1.0), INPUTS.assign(twin=INPUTS["age"])],
    ids=["one column", "a constant column", "a repeated column"],
)
def test_awkward_columns_still_give_a_good_rule(inputs):
    assert RobustHalfspaceClassifier().fit(inputs, SICK).score(inputs, SICK) > 0.72
