from xml.etree import ElementTree

import pytest

from refclass.core.notices import option, say
from refclass.core.present.blocks import (
    Bullets,
    Caution,
    Estimate,
    Facts,
    Line,
    Number,
    Section,
    Slot,
    Table,
)
from refclass.core.present.layout import as_frames, as_html, as_text, as_tree
from refclass.core.present.plot import Axis, Plot

HOSTILE = '<img src=x onerror="alert(1)">\x1b[2J'
FIGURES = Table(
    ["Group", "Rows", "Error"],
    [["a", Number("1,200", 1200), Estimate({"estimate": 0.2, "low": 0.1, "high": 0.3})]],
    numbers=[1],
    name="figures",
)


def test_users_text_stays_text_in_every_block():
    plot = Plot(Axis(0, 1, HOSTILE), Axis.of([HOSTILE]))
    plot.points([(0.5, 0)], name=HOSTILE)
    inside = [Line(HOSTILE), Caution(HOSTILE), Bullets([HOSTILE]), Facts([(HOSTILE, HOSTILE)])]
    inside += [Table([HOSTILE], [[HOSTILE]], name=HOSTILE), plot.picture(HOSTILE, HOSTILE, HOSTILE)]
    blocks = [Section(HOSTILE, inside)]
    root = ElementTree.fromstring(as_html(blocks).partition("</style>")[2])
    assert root.find(".//img") is None
    assert root.find(".//h4").text == HOSTILE.replace("\x1b", "\\x1b")
    assert "\x1b" not in as_text(blocks)


def test_plain_text_leaves_out_what_is_folded_unless_asked_for_the_whole():
    blocks = [Section("Figures", [FIGURES, Slot("x"), Section("More", [Line("fine")], True)])]
    shown = "Figures\n  Group   Rows  Error\n  a      1,200  20.0% (10.0% to 30.0%)"
    assert as_text(blocks) == shown
    assert as_text(blocks, whole=True) == f"{shown}\n\nMore\n  fine"


def test_a_data_frame_holds_numbers_and_not_their_text():
    frame = as_frames([Section("Figures", [FIGURES])])["figures"]
    row = {"Group": "a", "Rows": 1200, "Error": 0.2, "Error, low": 0.1, "Error, high": 0.3}
    assert frame.to_dict("records") == [row]


def test_each_reader_words_an_option_for_itself():
    blocks = [Line(say("Use {it}.", it=option("exclude")))]
    flag = lambda part: f"--{part.name}" if part.kind == "option" else part.text  # noqa: E731
    assert as_text(blocks, flag) == "  Use --exclude."
    assert [part["name"] for part in as_tree(blocks)[2][2]["parts"]] == [None, "exclude", None]


@pytest.mark.parametrize(
    ("axis", "labels"),
    [
        (Axis(0, 1, in_percent=True), ["0%", "20%", "40%", "60%", "80%", "100%"]),
        (Axis(-1.3, 2.6), ["−1", "0", "1", "2"]),
        (Axis(7, 7), ["7"]),
    ],
)
def test_ticks_are_round(axis, labels):
    assert [label for _, label in axis.ticks()] == labels
