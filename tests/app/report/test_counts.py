import pytest

from refclass.app.report.counts import discreet, parts, with_more


def test_a_hidden_count_cannot_be_had_by_subtraction():
    assert list(map(str, parts([118, 0, 62]))) == ["118", "0", "62"]
    for small in range(1, 5):
        assert list(map(str, parts([121 - small // 2, small, 59]))) == ["≈120", "<5", "≈60"]
    assert {with_more(300, small) for small in range(1, 5)} == {"301 to 304"}


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        (
            "1 row has no outcome and was left out, first on line 7.",
            "Fewer than 5 rows have no outcome and were left out.",
        ),
        ("Only 3 rows have the rarer outcome.", "Fewer than 5 rows have the rarer outcome."),
        (
            "'dose 2 of 3' repeats in 4 of the rows, first on line 1,204. So",
            "'dose 2 of 3' repeats in fewer than 5 of the rows. So",
        ),
        (
            "Rows left out as unreadable: 2. The first: Line 9: 'age' must be at most 120.",
            "Rows left out as unreadable: fewer than 5.",
        ),
        ("14 rows, 1,003 rows and 0.4 of them are 3 times as high.", None),
    ],
)
def test_a_message_loses_its_small_counts_and_its_lines(message, shown):
    assert discreet(message) == (shown or message)
