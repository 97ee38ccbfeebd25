import itertools
from collections import Counter, defaultdict

import numpy as np
import pytest

from refclass.core.explain.picture import LEAST_COUNT, MOST_POINTS, blur, draw
from refclass.core.training.personalized_estimator import PersonalizedClassifier
from tests.cohort import as_patients, cohort

INPUTS = ["age", "creatinine", "pressure", "sex", "ward"]


def trained(table, **options):
    learner = PersonalizedClassifier(positive_label="sick", **options)
    return learner.fit(table[INPUTS], table["outcome"])._model


def answers(model, patients):
    return [model.explain(model.features.read_patient(patient)) for patient in patients]


@pytest.fixture(scope="module", params=[1, 2, 3])
def explained(request):
    """A model with rules of this many variables, and its answers for new patients."""
    model = trained(cohort(), sparsity=request.param)
    return model, answers(model, as_patients(cohort(12, seed=1)[INPUTS]))


def holds(picture, position):
    score = sum(axis.weight * at for axis, at in zip(picture.axes, position, strict=True))
    return score >= picture.rule.threshold


def test_the_points_add_up_to_the_answers_own_counts(explained):
    model, found = explained
    for answer in found:
        picture, group = (
            draw(model.features, model.cells, model.outcome, answer, with_points=True),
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
            draw(model.features, model.cells, model.outcome, answer, with_points)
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


def test_no_patient_can_move_the_grid_to_close_in_on_a_member():
    model = trained(cohort())
    grids = defaultdict(set)
    for answer in answers(model, as_patients(cohort(40, seed=2)[INPUTS])):
        fine, coarse = (
            draw(model.features, model.cells, model.outcome, answer, with_points).axes
            for with_points in (True, False)
        )
        for axis, joined in zip(fine, coarse, strict=True):
            term = answer.rule.terms[axis.terms[0]]
            grids[term.feature, term.level].add((axis.low, axis.high, axis.bands, axis.edges))
            assert set(joined.edges) <= set(axis.edges)
    assert all(len(seen) == 1 for seen in grids.values())


def test_the_counts_show_most_members_of_a_rare_outcome():
    table = cohort(1500)
    table = table[(table["outcome"] == "well") | (table.index % 8 == 0)]
    model, judged = trained(table), 0
    for answer in answers(model, as_patients(cohort(20, seed=1)[INPUTS])):
        picture, binned = (
            draw(model.features, model.cells, model.outcome, answer, with_points)
            for with_points in (True, False)
        )
        positives = sum(point.positive for point in picture.points)
        if positives >= 20:
            judged += 1
            assert sum(box.positives or 0 for box in binned.bins) >= 0.6 * positives
    assert judged


def test_a_large_class_is_drawn_as_a_sample():
    model = trained(cohort(6000))
    patients = as_patients(cohort(5, seed=1)[INPUTS])
    answer = max(answers(model, patients), key=lambda answer: answer.reference_class.size)
    assert (
        len(draw(model.features, model.cells, model.outcome, answer, True).points)
        == MOST_POINTS
        < answer.reference_class.size
    )


def test_enormous_values_leave_every_position_finite():
    table = cohort()
    table.loc[0, ["age", "creatinine"]] = 1e300
    model = trained(table, sparsity=3)
    (answer,) = answers(model, [{"age": 1e308, "creatinine": -1e308, "pressure": 1e308}])
    picture = draw(model.features, model.cells, model.outcome, answer, with_points=True)
    assert np.isfinite([point.position for point in picture.points]).all()
    assert np.isfinite([(axis.low, axis.high, axis.patient) for axis in picture.axes]).all()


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
    assert blur(np.array(counts, dtype=int)) == shown


@pytest.mark.parametrize("boxes", [2, 3, 4])
def test_the_total_and_the_shown_counts_never_settle_a_small_count(boxes):
    most = 13 if boxes == 4 else 25
    candidates = defaultdict(list)
    for counts in itertools.product(range(most + LEAST_COUNT), repeat=boxes):
        if sum(counts) < 2 * most:
            candidates[sum(counts), *blur(np.array(counts))].append(counts)
    for alike in candidates.values():
        if min(map(max, alike)) < most:  # else the look-alikes may lie beyond those tried
            for possible in map(set, zip(*alike, strict=True)):
                assert len(possible) > 1 or not 0 < min(possible) < LEAST_COUNT, alike
