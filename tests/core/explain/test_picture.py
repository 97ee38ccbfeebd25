from collections import Counter

import numpy as np
import pytest

from refclass import PersonalizedClassifier
from refclass.core.explain.picture import MOST_POINTS, draw
from tests.cohort import as_patients, cohort

INPUTS = ["age", "creatinine", "pressure", "sex", "ward"]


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


def test_the_bins_are_the_points_counted_and_add_up_to_the_answers_own_counts(explained):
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
        assert shown == {place: count for place, count in exact.items() if count >= 5}
        same, side = answer.reference_class.same_side, answer.prediction == "sick"
        cases = sum(box.positives or 0 for box in binned.bins if box.rule_holds == side)
        assert cases == (same.positives if same.positives >= 5 else 0)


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
