import re

from tests.cohort import cohort, followed


def test_a_model_is_revised_described_and_reported(shell, server, dataset, tmp_path, new_datasets):
    name = server.train(dataset, "/robust-train")
    cohort(150, seed=4).rename(columns={"outcome": "state"}).to_csv(tmp_path / "local.csv")
    assert "--decision-threshold, --min-sensitivity" in shell.failure("revise", name)
    shown = shell.text("revise", name, "local.csv", "--target", "state", "--reason", "Our [rate]")
    assert re.search("Of 150 patients, .* They are those of the local table", shown)
    assert "folds" not in shown
    assert not new_datasets()
    shell.run("models", "promote", name, 2, "--reason", "Approved")
    history = shell.text("models", "history", name)
    assert re.search(r"in place of 1 +Approved\n.*Version 2 revised from 1 +Our \[rate\]", history)

    shell.run("models", "describe", name, "--population", "Adults", "--outcome", "Sepsis")
    stated = shell.json("models", "describe", name, "--outcome", "")
    assert (stated["population"], stated["outcome"]) == ("Adults", None)
    assert "--intended-use, --outcome" in shell.run("report", name, "-o", "report.html").stderr
    assert ">Adults<" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_censored_model_is_revised_to_another_horizon(shell, server):
    table = followed()
    options = {"time_column": "months", "time_unit": "months", "horizon": 24, "target": "status"}
    options |= {"positive_label": "relapse", "competing_labels": ["death"]}
    shown = shell.text("revise", server.train(server.upload(table), **options), "--horizon", 12)
    cases = sum((table["status"] == "relapse") & (table["months"] <= 12))
    assert f"Of 400 patients, {cases} were cases (relapse within 12 months)" in shown
    assert re.search(rf"Uno’s C .*^  12 +{sum(table['months'] >= 12)} ", shown, re.M | re.S)


def test_a_populations_rate_moves_the_card(shell, server, dataset):
    shown = shell.text("revise", server.train(dataset), "--outcome-rate", 0.05)
    assert "They are weighted to a rate of 5.0%." in shown
