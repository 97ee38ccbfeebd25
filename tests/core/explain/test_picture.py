import itertools
from collections import Counter, defaultdict

import numpy as np
import pytest
from refclass.core.training.personalized_estimator import PersonalizedClassifier

from refclass.core.explain.picture import MOST_POINTS, draw, round_counts
from tests.cohort import as_patients, cohort

INPUTS = ["age", "creatinine", "pressure", "sex", "ward"]
LEAST_COUNT = 5


def trained(table, **options):
    learner = PersonalizedClassifier(positive_label="sick", **options)
    return learner.fit(table[INPUTS], table["outcome"])._model


def answers(model, patients):
    return [model.explain(model.features.read_patient(patient)) for patient in patients]


@pytest.fixture(scope="module", params=[{"sparsity": 1}, {"sparsity": 3}, {"method": "paper"}])
def explained(request):
    """A model whose rules are conditions or weighted sums, and its answers for new patients."""
    model = trained(cohort(), **request.param)
    return model, answers(model, as_patients(cohort(12, seed=1)[INPUTS]))


def holds(picture, position):
    score = sum(axis.weight * at for axis, at in zip(picture.axes, position, strict=True))
    return score >= picture.rule.threshold


def test_the_points_add_up_to_the_answers_own_counts(explained):
    model, found = explained
    for answer in found:
        picture, group = (
            draw(model.features, *model.training_rows(), answer, with_points=True),
            answer.reference_class,
        )
        side = holds(picture, [axis.patient for axis in picture.axes])
        alike = [point for point in picture.points if holds(picture, point.position) == side]
        wrong = [p for p in picture.points if holds(picture, p.position) != p.positive]
        assert side == (answer.prediction == "sick")
        assert (len(picture.points), len(wrong)) == (group.size, group.training_errors)
        assert len(alike) == group.same_side.size
        assert sum(point.positive for point in alike) == group.same_side.positives


def test_the_bins_are_the_points_counted_and_blurred(explained):
    model, found = explained
    for answer in found:
        picture, binned = (
            draw(model.features, *model.training_rows(), answer, with_points)
            for with_points in (True, False)
        )
        exact = Counter()
        for point in picture.points:
            index = tuple(
                axis.bands.index(at) if axis.bands else sum(edge <= at for edge in axis.edges)
                for axis, at in zip(binned.axes, point.position, strict=True)
            )
            exact[index, holds(picture, point.position), point.positive] += 1
        shown = {
            (box.index, box.rule_holds, positive): count
            for box in binned.bins
            for positive, count in ((True, box.positives), (False, box.negatives))
            if count is not None
        }
        assert binned.points is None
        assert {place for place, count in exact.items() if count >= 5} <= set(shown)
        assert all(n % 5 == 0 and abs(n - exact[place]) <= 3 for place, n in shown.items())


def test_no_patient_can_move_the_grid_to_close_in_on_a_member(explained):
    model, found = explained
    grids = defaultdict(set)
    for answer in found:
        axis = draw(model.features, *model.training_rows(), answer, False).axes[0]
        term = answer.rule.terms[0]
        grids[term.feature, term.level].add((axis.low, axis.high, axis.bands, axis.edges))
    assert all(len(seen) == 1 for seen in grids.values())


def test_many_rows_of_four_patients_are_not_counted(explained):
    model, (answer, *_) = explained
    cells, outcome = model.training_rows()
    few = outcome.with_patients(np.arange(len(outcome)) % 4)
    assert draw(model.features, cells, few, answer, False).bins == ()


def test_a_large_class_is_drawn_as_a_sample():
    model = trained(cohort(2000))
    patients = as_patients(cohort(5, seed=1)[INPUTS])
    answer = max(answers(model, patients), key=lambda answer: answer.reference_class.size)
    assert (
        len(draw(model.features, *model.training_rows(), answer, True).points)
        == MOST_POINTS
        < answer.reference_class.size
    )


@pytest.mark.parametrize(
    ("counts", "shown"),
    [
        ([], []),
        ([3], [None]),
        ([0, 1, 4, 5], [None, None, None, 5]),
        ([41, 2, 13], [40, None, 15]),
        ([42, 4], [45, None]),
    ],
)
def test_small_counts_are_hidden_and_the_rest_rounded(counts, shown):
    assert round_counts(np.array(counts, dtype=int)) == shown


@pytest.mark.parametrize("boxes", [2, 3, 4])
def test_the_total_and_the_shown_counts_never_settle_a_small_count(boxes):
    most = 13 if boxes == 4 else 25
    candidates = defaultdict(list)
    for counts in itertools.product(range(most + LEAST_COUNT), repeat=boxes):
        if sum(counts) < 2 * most:
            candidates[sum(counts), *round_counts(np.array(counts))].append(counts)
    for alike in candidates.values():
        if min(map(max, alike)) < most:  # else the look-alikes may lie beyond those tried
            for possible in map(set, zip(*alike, strict=True)):
                assert len(possible) > 1 or not 0 < min(possible) < LEAST_COUNT, alike
