import io
import re

import pandas as pd
import pytest

from tests.cohort import cohort


def test_versions_are_listed_promoted_and_deleted(shell, server, dataset):
    name = server.train(dataset, "/robust-train")
    server.train(dataset, "/robust-train", name=name)
    assert shell.text("models", "promote", name, 2) == f"{name} version 2 is live.\n"
    assert re.search(rf"^  {name} +2 +robust .* 1, 2$", shell.text("models"), re.MULTILINE)
    assert shell.json("models", "show", name, "--version", 1)["version"] == 1

    assert "Add --yes" in shell.failure("models", "delete", name)
    shell.run("models", "delete", name, "--version", 1, "--yes")
    assert "Nothing was deleted" in shell.on_a_terminal(
        "models", "delete", name, typed="n\n", status=1
    )
    assert [entry["version"] for entry in server.get(f"/models/{name}")["versions"]] == [2]
    shell.on_a_terminal("models", "delete", name, typed="y\n")
    assert name not in [entry["name"] for entry in shell.json("models")]
    assert "`refclass models` lists" in shell.failure("models", "show", name)


def test_a_card_has_its_baselines_and_columns(shell, model):
    shown = shell.text("models", "show", model)
    assert re.search("This model +Logistic regression +Best single rule +Points chart", shown)
    assert re.search(r"^  ward +icu, medical, surgical +0%$", shown, re.MULTILINE)


def test_json_may_stand_before_the_subcommand(shell, model):
    assert shell.text("models", "--json", "show", model).startswith("{")


def test_row_weights_lead_with_the_most_suspect_and_are_saved_whole(shell, server):
    table = cohort()
    table.loc[[17, 40, 90], ["age", "creatinine", "outcome"]] = 95, 4.5, "well"
    name = server.train(server.upload(table), "/robust-train", id_column="mrn")
    whole = server.get(f"/models/{name}/row-weights")
    weights = pd.read_csv(io.StringIO(whole))
    worst, command = weights.nlargest(3, "suspicion"), ("models", "row-weights", name, "--limit", 3)
    shown = shell.text(*command)
    lines = re.findall(r"^ +(\d+) +(P0-\d+)", shown, re.MULTILINE)
    assert lines == [(str(row + 2), table["mrn"][row]) for row in worst["row"]]
    assert [row["row"] for row in shell.json(*command, "-o", "all.csv")] == list(worst["row"])
    assert (shell.folder / "all.csv").read_bytes().decode() == whole


def test_a_chart_lists_its_lines_and_only_the_totals_that_they_can_reach(shell, server, model):
    chart, shown = server.get(f"/models/{model}/chart"), shell.text("models", "chart", model)
    assert shell.json("models", "chart", model) == chart
    assert f"{model} version 1\n  Risk of: sick\n  Meant for: Not stated" in shown
    assert re.findall(r"^  (.+?) +\+(\d)$", shown, re.MULTILINE) == [
        (line["text"], str(line["points"])) for line in chart["lines"]
    ]
    listed = {int(total) for total in re.findall(r"^  (\d+) +\S+%", shown, re.MULTILINE)}
    assert listed >= {total["points"] for total in chart["totals"] if total["size"]}
    assert not re.search(r"%( +alert)? +[1-4] ", shown)


def test_subgroups_are_shown_with_their_rules(shell, server, model):
    groups = server.get(f"/models/{model}/subgroups")["subgroups"]
    shown = shell.text("models", "subgroups", model)
    assert groups
    assert all(group["rule"]["text"] in shown for group in groups)


def test_an_audit_that_finds_nothing_says_what_it_looked_for(shell, server, model):
    audit = server.get(f"/models/{model}/findings")
    assert shell.json("models", "findings", model) == audit
    shown = shell.text("models", "findings", model)
    assert "No accident was found in the training table\n  That is no proof" in shown
    assert shown.count("\n  - ") == len(audit["looked_for"])


def test_a_card_leads_with_a_finding_and_its_picture_and_says_it_once(shell, server):
    table = cohort(200).assign(site=["north", "south", "east", "west"] * 50)
    table.loc[table["site"] == "west", "creatinine"] *= 88
    name = server.train(server.upload(table), id_column="mrn", report_by="site")
    finding = server.get(f"/models/{name}/findings")["items"][0]
    shown = shell.text("models", "show", name)
    first = shown.partition("How well it predicts")[0]
    assert first.count(finding["message"]) == shown.count(finding["message"]) == 1
    picture = finding["picture"]
    tallest = max(zip(picture["group"], picture["bins"], strict=True))[1]
    assert re.search(rf"^  {re.escape(tallest)} +\d+% █+", first, re.MULTILINE)


def test_a_robust_card_has_its_one_rule(shell, server, robust_model):
    shown = shell.text("models", "show", robust_model).partition("\nThe rule\n")[2]
    rule = server.get(f"/models/{robust_model}")["rule"]
    assert float(re.search(r"reaches (\S+)\. ", shown)[1]) == pytest.approx(rule["threshold"], 1e-5)
    weight = next(term["weight"] for term in rule["terms"] if term["feature"] == "age")
    assert float(re.search(r"^  age +(\S+)", shown, re.MULTILINE)[1]) == pytest.approx(weight, 1e-5)


def test_a_curve_shows_the_points_that_a_patient_earns(shell, server, model):
    shown = shell.text("models", "curves", model, "age")
    age, points = re.findall(r"^  (\d+) +([-+]\S+) ", shown, re.MULTILINE)[-2]
    terms = server.predict(model, {"age": int(age)})["risk_terms"]["terms"]
    earned = next(term["points"] for term in terms if term["feature"] == "age")
    assert float(points) == pytest.approx(earned, abs=0.005)
    assert "creatinine" not in shown
    assert "no curve for 'agee'" in shell.failure("models", "curves", model, "agee")
