"""A program written for the first release keeps working.

first_release/ was recorded at commit d26683e, and is never rewritten.
"""

import copy
import gzip
import json
from pathlib import Path

import pytest

from refclass.app.cli.main import cli
from refclass.app.operations.settings import Settings
from tests.compatibility import interface
from tests.compatibility.breaks import breaks

RECORDED = Path(__file__).with_name("first_release")
INTERFACE = json.loads((RECORDED / "interface.json").read_text())


def test_the_service_keeps_its_routes_and_fields(server):
    released = json.loads(gzip.decompress((RECORDED / "openapi.json.gz").read_bytes()))
    assert breaks(released, server.get("/openapi.json")) == []


def test_its_commands_settings_signatures_and_results_are_kept():
    assert interface.breaks(INTERFACE, interface.describe(cli, Settings)) == []


def breaks_after(change):
    changed = copy.deepcopy(INTERFACE)
    change(changed)
    return interface.breaks(INTERFACE, changed)


FIT, TRAIN, FITTED = (
    "PersonalizedClassifier.fit",
    "refclass train",
    "a fitted PersonalizedClassifier",
)
BREAKING = {
    "refclass jobs wait is gone": lambda i: i.pop("refclass jobs wait"),
    "-o is gone": lambda i: i["refclass score"].pop("-o"),
    "--site is required": lambda i: i[TRAIN].update({"--site": {"default": "required"}}),
    "--exclude changed its form": lambda i: i[TRAIN]["--exclude"].update(form="a value"),
    "--status changed its choices": lambda i: i["refclass jobs"]["--status"]["choices"].pop(),
    "--port changed its default": lambda i: i["refclass serve"]["--port"].update(default="80"),
    "REFCLASS_JOB_SECONDS is gone": lambda i: i["settings"].pop("REFCLASS_JOB_SECONDS"),
    "y changed its position": lambda i: i[FIT]["y"].pop("position"),
    "explain().rule.terms.weight is gone": lambda i: i[FITTED].pop("explain().rule.terms.weight"),
}
HARMLESS = [
    lambda i: i.update({"refclass sites": {"argument 1": {"default": "required"}}}),
    lambda i: i[FIT].update(site={"default": "None"}),
    lambda i: i[FIT]["y"].update(default="None"),
    lambda i: i["refclass jobs"]["--status"]["choices"].append("paused"),
]


@pytest.mark.parametrize("reason", BREAKING)
def test_a_breaking_change_is_found(reason):
    (found,) = breaks_after(BREAKING[reason])
    assert found.endswith(reason)


@pytest.mark.parametrize("change", HARMLESS)
def test_an_addition_is_no_break(change):
    assert breaks_after(change) == []
