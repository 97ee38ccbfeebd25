import re

from tests.cohort import cohort


def test_a_model_is_revised_described_and_reported(shell, server, dataset, tmp_path, new_datasets):
    name = server.train(dataset, "/robust-train")
    cohort(150, seed=4).rename(columns={"outcome": "state"}).to_csv(tmp_path / "local.csv")
    assert "--decision-threshold, --min-sensitivity" in shell.failure("revise", name)
    shown = shell.text("revise", name, "local.csv", "--target", "state", "--reason", "Our [rate]")
    assert "150 rows of the local table" in " ".join(shown.split())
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
