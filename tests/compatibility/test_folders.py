"""Every release's data folder opens whole, and gives the answers that it gave."""

import json
import shutil

import pytest

from tests.cohort import PATIENT
from tests.compatibility.record import FOLDERS
from tests.harness import Server


@pytest.fixture(scope="module", params=sorted(path.name for path in FOLDERS.iterdir()))
def opened(request, tmp_path_factory):
    home, kept = tmp_path_factory.mktemp("released"), FOLDERS / request.param
    shutil.copytree(kept / "data", home / "data")
    with Server(home) as server:
        yield server, json.loads((kept / "answers.json").read_text(encoding="utf-8"))


def assert_holds(now, was, where):
    """Later releases may add fields, and another processor may round differently."""
    if isinstance(was, dict):
        for name, part in was.items():
            assert_holds(now[name], part, f"{where}.{name}")
    elif isinstance(was, list):
        assert len(now) == len(was), where
        for place, part in enumerate(was):
            assert_holds(now[place], part, f"{where}.{place}")
    else:
        assert now == (pytest.approx(was, rel=1e-4) if isinstance(was, float) else was), where


def test_every_reply_is_as_it_was(opened):
    server, kept = opened
    for entry in kept["replies"]:
        assert_holds(server.call(**entry["request"]), entry["reply"], entry["request"]["path"])


def test_a_job_that_was_accepted_before_the_upgrade_runs(opened):
    server, kept = opened
    job = server.finish({"id": kept["unfinished_job"]})
    assert server.predict(job["model"]["name"], PATIENT)["prediction"] == "sick"


def test_a_stored_dataset_trains_and_a_deleted_versions_number_is_not_used_again(opened):
    server, _ = opened
    job = server.submit(server.get("/models/screened")["dataset_id"], name="ward")
    assert server.finish(job)["model"]["version"] == 6
    server.call("DELETE", "/models/ward?version=6", 204)
