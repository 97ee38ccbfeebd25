"""The README's and the tutorial's commands, run against the demo as a reader would run them."""

import json
import re
from decimal import Decimal

import pytest
from sklearn.datasets import load_breast_cancer

from tests.app.cli.shell import Demo
from tests.docs.pages import abridges, run_page
from tests.harness import program


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    program("curl")
    with Demo(tmp_path_factory.mktemp("demo")).serving() as running:
        yield running


def check(replies):
    assert replies, "the page shows no reply"
    for shown, real in replies:
        assert abridges(shown, real), f"The real reply is {json.dumps(real, ensure_ascii=False)}"


def test_the_readmes_commands_work_and_give_the_replies_it_shows(demo, tmp_path):
    source = load_breast_cancer(as_frame=True)
    table = source.data.rename(columns=lambda name: name.replace(" ", "_")).assign(
        diagnosis=source.target_names[source.target],
        id=[f"P{row:04}" for row in source.data.index],
        site=[("north", "south")[row % 2] for row in source.data.index],
    )
    is_new = table.index % 5 == 0
    table[~is_new].to_csv(tmp_path / "past.csv", index=False)
    table[is_new].to_csv(tmp_path / "new.csv", index=False)
    _, replies = run_page("README.md", tmp_path, demo.url)
    check(replies)


def test_the_tutorials_commands_work_and_find_the_fault_it_plants(demo, tmp_path):
    printed, replies = run_page("docs/tutorial.md", tmp_path, demo.url)
    check(replies)
    assert re.search(r"At site west, creatinine is .*\(15 rows\)", printed)
    reasons = printed.rpartition("Reason")[2].splitlines()[1:6]
    assert ["creatinine" in reason for reason in reasons] == [True] * 5


@pytest.mark.parametrize(
    ("shown", "holds"),
    [
        ('{"risk": 0.81, "text": "sick if …", "terms": [2, "…"], "size": 104}', True),
        ('{"size": "…", "class": null, "warnings": []}', True),
        ('{"risk": 0.80}', False),
        ('{"size": 105}', False),
        ('{"text": "well if …"}', False),
        ('{"terms": [2, 1]}', False),
        ('{"terms": []}', False),
        ('{"renamed": "…"}', False),
    ],
)
def test_a_shown_reply_may_leave_out_but_not_differ(shown, holds):
    real = {"risk": 0.8123, "text": "sick if old", "terms": [1, 2], "size": 104}
    real |= {"class": None, "warnings": []}
    assert abridges(json.loads(shown, parse_float=Decimal), real) == holds
