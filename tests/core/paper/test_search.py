"""The paper's algorithms against loops written from its pseudocode."""

from itertools import combinations

import numpy as np
import pytest

from refclass import PersonalizedClassifier
from refclass.core.paper.lines import MARGIN, best_on_whole_table, sparse_list
from tests.core.paper.test_descent import algorithm_2
from tests.planted import planted

TABLE = planted("mix", rows=60, width=4)


@pytest.fixture(scope="module")
def model():
    learner = PersonalizedClassifier(method="paper", list_rows=4, steps=5, step_size=1.5)
    return learner.fit(TABLE.inputs, TABLE.outcome)


def algorithm_4(rows, outcome, list_rows, sparsity):
    """Return the labellings of all rows by the list's rules, in both orientations."""
    signs, found = np.where(outcome, 1, -1), {(True,) * len(rows), (False,) * len(rows)}
    for features in map(list, combinations(range(rows.shape[1]), sparsity)):
        for anchors in map(list, combinations(range(list_rows), sparsity)):
            for side in (1, -1):
                y = side * signs[anchors]
                # The paper prints y − ν, which would put every anchor on its wrong side.
                weights = np.linalg.solve(y[:, None] * rows[anchors][:, features], y + MARGIN)
                found.add(tuple(side * (rows[:, features] @ weights - 1) >= 0))
    return found


@pytest.mark.parametrize("sparsity", [1, 2, 3])
def test_the_list_holds_each_labelling_of_algorithm_4_once(model, sparsity):
    sample = model._model.search.sample
    rules = sparse_list(sample, np.arange(4), 6, sparsity, shortlist=0, threshold=0.5)
    labellings = list(map(tuple, rules.margins(sample.columns) >= 0))
    expected = algorithm_4(sample.rows.astype(float), sample.outcome, 6, sparsity)
    assert sorted(labellings) == sorted(expected)
    errors = (np.array(labellings) != sample.outcome).sum(axis=1)
    assert errors[best_on_whole_table(rules, sample)] == errors.min()


def test_the_shortlist_is_the_rules_with_the_least_training_error(model):
    sample = model._model.search.sample

    def errors(shortlist):
        rules = sparse_list(sample, np.arange(4), 12, 2, shortlist, threshold=0.5)
        return ((rules.margins(sample.columns) >= 0) != sample.outcome).sum(axis=1).tolist()

    assert len(errors(0)) > 200
    assert errors(20)[:-2] == sorted(errors(0))[:20]


def test_the_shown_pair_is_algorithm_3s(model):
    features, search = model._model.features, model._model.search
    rows, cut = search.sample.rows, round(0.67 * 60)
    mistakes = (search.rules.margins(search.sample.columns) >= 0) != search.sample.outcome
    for values in features.values(features.read_table(planted("mix", 3, 4, seed=1).inputs)):
        patient = search.scaling.standardise(values)
        patient /= np.linalg.norm(patient)
        errors = [
            min(
                wrong[cut:][rows[cut:] @ normal >= 0].mean()
                for normal in algorithm_2(rows[:cut], wrong[:cut], patient, 1.5, 5)
            )
            for wrong in mistakes
        ]
        verdict = search.decide(values, np.ones(4, bool))
        inside = rows[cut:] @ verdict.normal >= 0
        assert verdict.rule == np.argmin(errors)
        assert mistakes[verdict.rule, cut:][inside].mean() == min(errors)
