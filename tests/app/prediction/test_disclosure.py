import pytest

from refclass.app.prediction.disclosure import with_round_knots
from refclass.core.additive.curves import Curve, CurvePoint


def line(knots, flat_beyond):
    points = tuple(CurvePoint(knot, 2 * knot, 2 * knot - 1, 2 * knot + 1) for knot in knots)
    return Curve("creatinine", "number", points, flat_beyond, 0.0, 1.0)


@pytest.mark.parametrize(("flat", "ends"), [(True, (0.826, 19.462)), (False, (0, 20))])
def test_knots_move_to_round_numbers_along_the_same_curve(flat, ends):
    found = with_round_knots(line([0.413, 0.977, 1.318, 2.871, 9.731], flat)).points
    assert [point.value for point in found] == [0, 1, 5, 10]
    assert [point.points for point in found] == pytest.approx([ends[0], 2, 10, ends[1]])
    assert [point.high - point.low for point in found] == pytest.approx([2] * 4)


def test_a_flag_keeps_its_two_values():
    assert with_round_knots(line([0.0, 1.0], True)) == line([0.0, 1.0], True)
