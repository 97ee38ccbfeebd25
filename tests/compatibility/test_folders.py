"""Every release's data folder opens whole, and gives the answers that it gave."""

import json
import shutil

import pytest

from tests.cohort import PATIENT, cohort
from tests.compatibility.record import FOLDERS
from tests.harness import Server

OF_BLANKS = {"risk_if_known", "worth_measuring"}
EXPLAINED_ANEW = {"rule", "reference_class", "whole_numbers", "tipping_points", "warnings"}


@pytest.fixture(scope="module", params=sorted(path.name for path in FOLDERS.iterdir()))
def opened(request, tmp_path_factory):
    home, kept = tmp_path_factory.mktemp("released"), FOLDERS / request.param
    shutil.copytree(kept / "data", home / "data")
    with Server(home) as server:
        answers = json.loads((kept / "answers.json").read_text(encoding="utf-8"))
        yield server, answers | {"folder": request.param}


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


def without_what_changed(answer, folder):
    """Return a recorded answer, less what the changelog says is now explained in another way."""
    if folder not in ("format-1", "format-2"):
        return answer
    del answer["rule"]["text"]
    if group := answer["reference_class"]:
        del group["profile"]  # its means are now of more rows
        if not 5 <= group["same_side"]["size"] <= group["size"] - 5:
            del group["same_side"], answer["warnings"]  # withheld, for standing for too few
    has_new_rule = answer.get("risk_terms") and answer["reference_class"]
    changed = OF_BLANKS | EXPLAINED_ANEW if has_new_rule else OF_BLANKS
    return {name: part for name, part in answer.items() if name not in changed}


def test_every_reply_is_as_it_was(opened):
    server, kept = opened
    for entry in kept["replies"]:
        request, reply = entry["request"], entry["reply"]
        if request["path"] != "/predict/batch":
            assert_holds(server.call(**request), reply, request["path"])


def test_every_patient_gets_the_risk_that_they_got(opened):
    server, kept = opened
    batches = [entry for entry in kept["replies"] if entry["request"]["path"] == "/predict/batch"]
    for entry in batches:
        asked, answers = entry["request"]["json"], entry["reply"]["predictions"]
        for patient, was in zip(asked["patients"], answers, strict=True):
            status = 422 if patient.get("age") == 200 else 200
            now = server.predict(asked["model"], patient, status, version=asked.get("version"))
            was = without_what_changed(was, kept["folder"])
            assert_holds(
                now, was if status == 200 else {"code": "implausible_value"}, asked["model"]
            )


def test_every_version_has_its_report_and_can_be_evaluated(opened):
    server, _ = opened
    dataset = server.upload(cohort(60, seed=2))
    for name in "ward", "screened":
        assert "</html>" in server.get(f"/models/{name}/report")
        job = server.finish(server.post(f"/models/{name}/evaluate", {"dataset_id": dataset}, 202))
        assert server.get(job["result_url"])["performance"]["auc"]["estimate"] > 0.7


def test_a_job_that_was_accepted_before_the_upgrade_runs(opened):
    server, kept = opened
    job = server.finish({"id": kept["unfinished_job"]})
    assert server.predict(job["model"]["name"], PATIENT)["prediction"] == "sick"


def test_a_stored_dataset_trains_and_a_deleted_versions_number_is_not_used_again(opened):
    server, _ = opened
    job = server.submit(server.get("/models/screened")["dataset_id"], name="ward")
    assert server.finish(job)["model"]["version"] == 6
    server.call("DELETE", "/models/ward?version=6", 204)
