import io
import json
import re
import signal

import pandas as pd
import pytest

from tests.cohort import PATIENT, as_patients, cohort
from tests.harness import PATIENCE, until

TYPED = [f"{column}={value}" for column, value in PATIENT.items()]


def test_typed_values_get_the_answer_that_the_api_gives(shell, server, model):
    assert shell.json("predict", model, *TYPED) == server.predict(model, PATIENT)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_arguments_override_a_patient_file_as_windows_saves_it(shell, server, model, encoding):
    (shell.folder / "patient.json").write_text(json.dumps(PATIENT), encoding)
    answer = shell.json("predict", model, "age=40", "pressure=", "--patient", "patient.json")
    assert answer == server.predict(model, PATIENT | {"age": 40, "pressure": None})


def test_the_terminal_lays_out_the_apis_answer(shell, server, model):
    answer = server.predict(model, PATIENT)
    shown = shell.text("predict", model, "--patient", "-", stdin=json.dumps(PATIENT))
    same, other = (answer["reference_class"][side] for side in ("same_side", "other_side"))
    assert shown.startswith("Risk of sick: ")
    assert answer["rule"]["text"] in shown
    assert f"Of the {same['size']} who meet the rule, {same['positives']} had" in shown
    assert f"Of the other {other['size']}, {other['positives']} did" in shown
    assert shown.endswith(f"Answered by {model} version 1.\n")


def test_a_robust_answer_warns_of_a_blank_and_has_no_class(shell, robust_model):
    shown = shell.text("predict", robust_model, "age=80", "sex=male", "ward=icu", "pressure=120")
    assert "WARNING: creatinine is blank" in shown
    assert "Reference class" not in shown


@pytest.mark.parametrize(
    ("arguments", "stdin", "status", "cause"),
    [
        ("", "", 2, "Give the patient"),
        ("age 7171", "", 2, "Value 1 is not COLUMN=VALUE"),
        ("age=7171 age=2", "", 1, "'age' is given twice"),
        ("agee=7171", "", 1, "'age'"),
        ("age=x7171", "", 1, "'age'"),
        ("age=7171 --version 99", "", 1, "99"),
        ("--patient -", '{"age": 7171,}', 1, "not JSON"),
        ("--patient -", '[{"age": 7171}]', 1, "one JSON object"),
        ("--patient -", '{"age": NaN}', 1, "patient.age"),
    ],
)
def test_a_bad_patient_is_refused_without_its_values(shell, model, arguments, stdin, status, cause):
    line = shell.failure("predict", model, *arguments.split(), stdin=stdin, status=status)
    assert cause in line
    assert "7171" not in line


def test_a_refusal_names_every_bad_field(shell, model):
    line = shell.failure("predict", model, "agee=1", "age=old", "creatinine=high")
    assert [line.count(cause) for cause in ("'agee'", "'age' takes", "'creatinine'")] == [1, 1, 1]


def test_scores_are_the_apis_answers_and_bad_rows_fail_no_other(shell, server, model, new_datasets):
    table = cohort(8, seed=1).drop(columns="outcome")
    lines = table.to_csv(index=False).splitlines()
    lines[3:3] = ["short,50", "worded,old,1.0,120,male,icu"]
    (shell.folder / "new.csv").write_text("\n".join(lines))
    said = shell.run("score", model, "new.csv", "-o", "scores.csv").stderr
    scores = pd.read_csv(shell.folder / "scores.csv")
    good = scores[scores["error"].isna()]
    answers = server.post("/predict/batch", {"model": model, "patients": as_patients(table)})
    assert list(good["id"]) == list(table["mrn"])
    assert list(good["risk"]) == [answer["risk"] for answer in answers["predictions"]]
    assert re.findall(r"Not scored. Line (\d+)", said) == ["4", "5"]
    assert "Scored 8 of 10 rows" in said
    assert not new_datasets()


def test_scores_go_to_a_pipe_with_nothing_else(shell, model):
    scores = pd.read_csv(io.StringIO(shell.text("score", model, shell.save(cohort(5)))))
    assert list(scores["row"]) == [0, 1, 2, 3, 4]


def test_scoring_keeps_the_rights_of_the_file_it_replaces(shell, model):
    output = shell.folder / "scores.csv"
    output.touch(0o600)
    summary = shell.json("score", model, shell.save(cohort(5)), "-o", output)
    assert (summary["rows"], summary["scored"], summary["failed"]) == (5, 5, 0)
    assert output.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (cohort(5), "-o table.csv", "would replace the patients"),
        (cohort(5), "-o absent/scores.csv", "Cannot write absent/scores.csv"),
        (cohort(5), "--json", "Name a file with -o"),
        (cohort(5).drop(columns="age"), "-o earlier.csv", "'age'"),
        (cohort(5).assign(age="old"), "-o earlier.csv", "No row could be scored. Line 2"),
    ],
)
def test_a_scoring_that_fails_changes_no_file(shell, model, new_datasets, table, options, cause):
    (shell.folder / "earlier.csv").write_text("earlier scores")
    file = shell.save(table)
    before = {path: path.read_bytes() for path in shell.folder.iterdir()}
    assert cause in shell.failure("score", model, file, *options.split())
    assert {path: path.read_bytes() for path in shell.folder.iterdir()} == before
    assert not new_datasets()


def test_ctrl_c_cancels_the_job_and_deletes_the_upload(shell, server, model, new_datasets):
    file = shell.save(cohort(5))
    with server.holding_jobs():
        process = shell.start("score", model, file, "-o", "scores.csv")
        (job,) = until(lambda: server.get("/jobs?status=queued")["items"])
        process.send_signal(signal.SIGINT)
        _, said = process.communicate(timeout=PATIENCE)
    assert process.returncode == 130
    assert f"Job {job['id']} was cancelled" in said
    assert server.get(f"/jobs/{job['id']}")["status"] == "cancelled"
    assert not new_datasets()
    assert [path.name for path in shell.folder.iterdir()] == [file]


def test_evaluation_counts_the_errors_of_each_group(shell, server, model, new_datasets):
    table = cohort(80, seed=2)
    answers = server.post("/predict/batch", {"model": model, "patients": as_patients(table)})
    wrong = table["outcome"] != [answer["prediction"] for answer in answers["predictions"]]
    file = shell.save(table.rename(columns={"outcome": "result"}))
    order = ("evaluate", model, file, "--by", "sex", "--target", "result")
    found, shown = shell.json(*order), shell.text(*order)
    assert found["model"] == {"name": model, "version": 1}
    assert found["performance"]["error"]["estimate"] == pytest.approx(wrong.mean())
    errors = {one["level"]: one["performance"]["error"]["estimate"] for one in found["groups"]}
    for sex, rows in wrong.groupby(table["sex"]):
        assert errors[sex] == pytest.approx(rows.mean())
        assert re.search(rf"^  {sex} +{len(rows)} ", shown, re.MULTILINE)
    assert not new_datasets()


def test_no_explain_gives_risks_without_rules(shell, model):
    cohort(20).to_csv(shell.folder / "ward.csv", index=False)
    assert shell.json("score", model, "ward.csv", "--no-explain", "-o", "out.csv")["scored"] == 20
    scores = pd.read_csv(shell.folder / "out.csv")
    assert (scores["risk"].count(), scores["rule"].count()) == (20, 0)
