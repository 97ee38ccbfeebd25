import random
from dataclasses import asdict

import pytest

from refclass.core.notices import Notice, counted, on_line, quoted, say
from refclass.core.present.disclosure import Discretion, discreet_curves, withheld


def test_no_small_count_is_shown_or_left_by_subtraction():
    rng = random.Random(0)
    for _ in range(500):
        parts = [(rng.choice([0, 1, 4, 5, 30]), rng.choice([0, 2, 9, 60])) for _ in range(5)]
        hidden = withheld(parts)
        shown = [part for at, part in enumerate(parts) if at not in hidden]
        for side in (0, 1):
            left = sum(part[side] for part in parts) - sum(part[side] for part in shown)
            small = {left, *(part[side] for part in shown)} & {1, 2, 3, 4}
            assert not small or not any(map(any, shown))


def test_only_the_smallest_other_part_is_hidden_with_a_small_one():
    assert withheld([(100, 50), (40, 2), (30, 8), (90, 20)]) == {1, 2}
    assert withheld([(100, 50), (40, 0)]) == set()


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        (
            say(
                "{n} no outcome{at}.",
                n=counted(1, "row has", "rows have"),
                at=on_line(7, ", on {}"),
            ),
            "Fewer than 5 rows have no outcome.",
        ),
        (
            say("{name} repeats in {n}.", name=quoted("dose 2 of 3"), n=counted(14, "row")),
            "'dose 2 of 3' repeats in 14 rows.",
        ),
        ("The model is no better than chance.", "The model is no better than chance."),
    ],
)
def test_a_warning_is_worded_from_its_facts(message, shown):
    assert Discretion(5).notice(asdict(Notice("any", message)))["message"] == shown


@pytest.mark.parametrize(
    "message",
    [
        "Unreadable: 2. The first: Line 9: 'age' is 630.",
        say("{n} (2% of them) are odd.", n=counted(3, "row")),
        say("In 'burns unit' it is worse."),
    ],
)
def test_a_warning_that_could_point_to_a_patient_keeps_only_its_kind(message):
    warning = asdict(Notice("odd_rows", message, "age"))
    shown = Discretion(5, frozenset({"burns unit"})).notice(warning)
    assert shown["message"].startswith("There is a warning about 'age' (odd rows). Its details")


def test_a_warning_quotes_a_figure_only_where_the_figures_are_shown():
    warning = asdict(Notice("worse_than_card", "The AUC is 0.61."))
    assert Discretion(5).notice(warning)["message"] == "The AUC is 0.61."
    assert "0.61" not in Discretion(5, no_shares=True).notice(warning)["message"]


def test_rows_are_few_when_their_patients_are():
    care = Discretion.about({"rows": 600, "positives": 240, "patients": 100})
    warning = Notice("any", say("{n} are odd.", n=counted(24, "row")))
    assert care.notice(asdict(warning))["message"] == "Fewer than 30 rows are odd."


def curve(knots, heights, flat_beyond=True):
    points = [
        {"value": knot, "points": height, "low": height - 1, "high": height + 1}
        for knot, height in zip(knots, heights, strict=True)
    ]
    return {"feature": "urea", "type": "number", "points": points, "flat_beyond": flat_beyond}


@pytest.mark.parametrize(("flat", "ends"), [(True, (0.826, 19.462)), (False, (0, 20))])
def test_knots_move_to_round_numbers_along_the_same_curve(flat, ends):
    knots = [0.413, 0.977, 1.318, 2.871, 9.731]
    (found,) = discreet_curves([curve(knots, [2 * knot for knot in knots], flat)], None)
    assert [point["value"] for point in found["points"]] == [0, 1, 5, 10]
    assert [point["points"] for point in found["points"]] == pytest.approx(
        [ends[0], 2, 10, ends[1]]
    )


def test_a_flag_keeps_its_two_values():
    flag = curve([0.0, 1.0], [-0.2, 0.7])
    assert [at["value"] for at in discreet_curves([flag], None)[0]["points"]] == [0, 1]


def test_no_two_times_of_follow_up_differ_by_a_few_events():
    """The risk by a time, with the number of rows, gives its events."""
    events, at_risk = (0, 12, 14, 30, 33, 40), (200, 180, 170, 140, 120, 100)
    times = [
        {"time": time, "events": had, "at_risk": left}
        for time, (had, left) in enumerate(zip(events, at_risk, strict=True))
    ]
    follow_up = {"events": 42, "competing": 0, "censored": 60, "at_risk": times}
    figures = dict.fromkeys(["sensitivity", "specificity"]) | {"roc": [], "decision_curve": []}
    figures |= {"rows": 200, "positives": 40, "calibration": {"bins": []}, "follow_up": follow_up}
    shown = Discretion(5).performance(figures)["follow_up"]
    assert [one["time"] for one in shown["at_risk"]] == [0, 2, 4, 5]
    assert shown["events"] is None  # two came after the horizon
