import pytest

from refclass.core.present.figures import bar, digits_to_part, number, percent, signed


@pytest.mark.parametrize(
    ("share", "written"),
    [(0, "0.0%"), (0.0004, "<0.1%"), (0.125, "12.5%"), (0.9996, ">99.9%"), (1, "100.0%")],
)
def test_rounding_claims_no_certainty(share, written):
    assert percent(share) == written


@pytest.mark.parametrize(
    ("value", "written"), [(123456.0, "123500"), (0.00123456, "0.001235"), (-0.0, "0")]
)
def test_everyday_numbers_have_no_exponent(value, written):
    assert number(value) == written


def test_a_sum_just_under_its_threshold_is_not_shown_equal_to_it():
    digits = digits_to_part(2.899996, 2.9, number, 4)
    assert (number(2.899996, digits), number(2.9, digits)) == ("2.899996", "2.9")


def test_the_points_of_a_wild_value_are_short_and_fill_the_bar():
    assert (signed(-1.5e308), bar(-1.5e308, 1.5e308)) == ("-1.5e+308", "-" * 12)
