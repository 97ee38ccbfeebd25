import json
from contextlib import ExitStack

import pytest

from tests.app.cli.shell import OUTCOME
from tests.cohort import PATIENT, cohort

LEAKY = cohort(100).assign(treated=lambda table: table["outcome"] == "sick")


def test_options_reach_the_model_and_json_is_the_services_own(shell, server, name):
    (shell.folder / "columns.json").write_text('{"age": {"unit": "years", "min": 0}}', "utf-8-sig")
    options = "--feature age --feature ward --id-column mrn --columns columns.json --sparsity 1"
    file = shell.save(cohort())
    model = shell.json("train", file, "--name", name, *OUTCOME, *options.split(), "--seed", 7)
    assert model == server.get(f"/models/{name}")
    assert [(c["name"], c["unit"]) for c in model["columns"]] == [("age", "years"), ("ward", None)]
    assert (model["options"]["sparsity"], model["card"]["seed"]) == (1, 7)
    assert server.get(f"/datasets/{model['dataset_id']}")["filename"] == file


def test_a_second_training_shows_its_own_card_and_how_to_promote_it(shell, server, dataset):
    name = server.train(dataset, "/robust-train")
    options = ["--exclude", "mrn", "--report-by", "ward", "--max-noise-rate", "0.05"]
    shown = shell.text("robust-train", "--dataset", dataset, "--name", name, *OUTCOME, *options)
    card = server.get(f"/models/{name}", version=2)["card"]
    assert shown.startswith(f"{name} version 2: robust, not live")
    assert f"{card['performance']['error']['estimate']:.1%} (" in shown
    assert "surgical" in shown
    assert shown.endswith(f"refclass models promote {name} 2\n")


def test_a_file_comes_through_a_pipe_with_its_reading_options(shell, server, name):
    text = cohort().to_csv(index=False, header=False, sep=";", decimal=",")
    options = "--header-row 0 --separator ; --decimal , --target column_7 --positive-label sick"
    order = ("robust-train", "-", "--name", name, *options.split(), "--json")
    model = json.loads(shell.spawn(*order, stdin=text).stdout)
    creatinine = next(column for column in model["columns"] if column["name"] == "column_3")
    assert creatinine["high"] == cohort()["creatinine"].max()


def test_no_wait_prints_a_job_that_can_be_waited_for(shell, dataset, name):
    order = ("robust-train", "--dataset", dataset, "--name", name, *OUTCOME, "--no-wait")
    job_id = shell.text(*order).strip()
    assert json.loads(shell.text("jobs", "wait", job_id, "--json"))["name"] == name


def test_a_terminal_gets_progress_bars(shell, server, name):
    order = ("train", shell.save(cohort(60)), "--name", name, *OUTCOME)
    with ExitStack() as held:
        held.enter_context(server.holding_jobs())
        shown = shell.on_a_terminal(*order, cue=("Queued", held.close))
    places = [
        shown.index(text) for text in ("Uploading", "Queued", "Training", "How well it predicts")
    ]
    assert places == sorted(places)
    assert "━" in shown


def test_flags_declare_columns_over_the_file(shell, name):
    (shell.folder / "columns.json").write_text(
        '{"age": {"direction": "decreasing", "missing_values": [999]}}'
    )
    options = "--increasing age --decreasing pressure --exact ward --missing age=-9"
    table = cohort(60)
    table.loc[:5, "age"] = [999, -9] * 3
    order = ("train", shell.save(table), "--name", name, *OUTCOME, "--columns", "columns.json")
    found = {column["name"]: column for column in shell.json(*order, *options.split())["columns"]}
    assert found["age"]["missing_share"] == pytest.approx(0.1)
    assert (found["age"]["direction"], found["pressure"]["direction"]) == (
        "increasing",
        "decreasing",
    )
    assert found["ward"]["exact"]
    assert found["age"]["missing_values"] == [999, "-9"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--missing 999", "COLUMN=VALUE"), ("--increasing age --decreasing age", "cannot be both")],
)
def test_a_declaration_that_makes_no_sense_is_refused_at_once(shell, name, options, cause):
    order = ("train", "absent.csv", "--name", name, *OUTCOME, *options.split())
    assert cause in shell.failure(*order, status=2)


def test_a_code_for_missing_is_told_once_and_not_after_it_is_declared(shell, name):
    table = cohort(100)
    table.loc[:9, "age"] = 999
    order = ("train", shell.save(table), "--name", name, *OUTCOME, "--check")
    before, after = shell.run(*order), shell.run(*order, "--missing", "age=999")
    assert (before.stdout + before.stderr).count("list it in --missing") == 1
    assert "'age'" not in after.stdout + after.stderr


def test_a_check_fails_at_a_leak_and_leaves_nothing(shell, server, name, new_datasets):
    order = ("train", shell.save(LEAKY), "--name", name, *OUTCOME, "--check")
    assert "'treated'" in shell.text(*order, status=1)
    assert "No leak was found" in shell.run(*order, "--exclude", "treated").stderr
    assert not new_datasets()
    server.get(f"/models/{name}", 404)


@pytest.mark.parametrize("manner", ["--wait", "--no-wait"])
def test_a_leak_stops_training_and_names_the_flag(shell, name, new_datasets, manner):
    ended = shell.run("train", shell.save(LEAKY), "--name", name, *OUTCOME, manner, status=1)
    assert "'treated'" in ended.stderr
    assert "--known-in-advance" in ended.stderr
    assert not new_datasets()


def test_a_column_that_is_vouched_for_and_words_that_are_blanks_reach_the_model(shell, name):
    table = LEAKY.astype({"age": object})
    table.loc[:2, "age"] = "unsure"
    flags = ("--known-in-advance", "treated", "--words-missing", "age")
    model = shell.json("train", shell.save(table), "--name", name, *OUTCOME, *flags)
    found = {column["name"]: column for column in model["columns"]}
    assert found["treated"]["known_in_advance"]
    assert found["age"]["missing_share"] == pytest.approx(0.03)


def test_a_refusal_names_every_bad_option(shell, dataset, name):
    options = ("--sparsity", 4, "--seed", -1, "--shortlist", -1)
    line = shell.failure("train", "--dataset", dataset, "--name", name, *OUTCOME, *options)
    assert [line.count(f"{flag}: ") for flag in options[::2]] == [1, 1, 1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--target outcom --positive-label sick", "'outcome'"),
        ("--target outcome --positive-label ill", "--positive-label must be"),
        ("--target outcome --positive-label sick --sparsity 4", "--sparsity: "),
        ("--target outcome --positive-label sick --max-noise-rate nan", "--max-noise-rate: "),
    ],
)
def test_a_refused_training_names_the_cause_and_leaves_no_rows_behind(
    shell, name, new_datasets, options, cause
):
    assert cause in shell.failure("train", shell.save(cohort()), "--name", name, *options.split())
    assert not new_datasets()


def test_a_job_that_fails_gives_its_cause_and_leaves_no_rows_behind(shell, name, new_datasets):
    options = ["--exclude", "mrn", "--method", "paper", "--no-standardize"]
    file = shell.save(cohort())
    assert "failed: " in shell.failure("robust-train", file, "--name", name, *OUTCOME, *options)
    assert not new_datasets()


def test_a_dataset_that_the_user_named_survives_a_refusal(shell, server, dataset, name):
    shell.failure("train", "--dataset", dataset, "--name", name, *OUTCOME, "--exclude", "nothing")
    assert server.get(f"/datasets/{dataset}")["rows"] == 300


@pytest.mark.parametrize(
    ("source", "status", "cause"),
    [
        ("absent.csv", 1, "absent.csv: No such file"),
        (".", 1, "Is a directory"),
        ("", 2, "either FILE or --dataset"),
        ("--dataset abc --sheet 2", 2, "--sheet is for a FILE"),
    ],
)
def test_a_source_that_cannot_be_used_is_named(shell, name, source, status, cause):
    assert cause in shell.failure("train", *source.split(), "--name", name, *OUTCOME, status=status)


def test_the_outcomes_label_names_the_risk_in_every_text(shell, name):
    table = cohort().assign(outcome=lambda rows: (rows["outcome"] == "sick").astype(int))
    (shell.folder / "columns.json").write_text('{"outcome": {"label": "sepsis"}}')
    order = ["--target", "outcome", "--positive-label", 1, "--columns", "columns.json"]
    assert "risk of sepsis," in shell.text("train", shell.save(table), "--name", name, *order)
    revised = shell.json("revise", name, "--outcome-rate", 0.1, "--promote")
    assert revised["target"] == "outcome"
    values = (f"{column}={value}" for column, value in PATIENT.items())
    assert shell.text("predict", name, *values).startswith("Risk of sepsis: ")
