import re

import pandas as pd
import pytest

from tests.cohort import cohort


def test_an_evaluation_is_kept_without_its_file(shell, server, dataset, new_datasets):
    name = server.train(dataset, "/robust-train")
    server.train(dataset, "/robust-train", name=name, features=["pressure"])
    shown = shell.text("evaluate", name, shell.save(cohort(150, seed=2)), "--compare-with", 2)
    assert "On its card" in shown
    assert "This version has a clearly higher AUC." in shown
    assert not new_datasets()
    (entry,) = shell.json("evaluations", "list", name)
    assert entry["job_id"] in shell.text("evaluations", "list", name)
    assert shell.text("evaluations", "show", entry["job_id"]) == shown
    shell.run("evaluations", "delete", entry["job_id"], "--yes")
    assert "deleted" in shell.failure("evaluations", "show", entry["job_id"])


def test_another_hospitals_file_is_mapped_by_flags(shell, server, model):
    ours = cohort(200, seed=2)
    theirs = ours.assign(
        sex=ours["sex"].str[0],
        creatinine=ours["creatinine"] * 100,
        outcome=(ours["outcome"] == "sick").astype(int),
    ).rename(columns={"age": "AGE", "outcome": "ill"})
    flags = "--target ill --positive-label 1 --map age=AGE --factor creatinine=0.01"
    flags += " --level sex:female=f --level sex:male=m --by ward --by sex"
    mapped = shell.json("evaluate", model, shell.save(theirs), *flags.split())
    plain = shell.json("evaluate", model, shell.save(ours))
    assert mapped["performance"]["brier"] == pytest.approx(plain["performance"]["brier"])
    shown = shell.text("evaluations", "show", mapped["job_id"])
    assert re.findall("^By (.*)", shown, re.MULTILINE) == ["ward", "sex"]
    assert "OURS=THEIRS" in shell.failure("evaluate", model, "x.csv", "--map", "age", status=2)


def test_the_card_shows_each_later_period_and_what_its_threshold_gives(shell, server):
    days = pd.date_range("2021-01-01", periods=300).strftime("%d/%m/%Y")
    table = cohort().assign(admitted=days).sample(frac=1, random_state=0)
    name = server.train(server.upload(table), "/robust-train", validate_by="admitted")
    shown, own = shell.text("models", "show", name), server.get(f"/models/{name}")["card"]
    assert re.findall(r"^  (2021\S+) to \S+ +60 .*●", shown, re.MULTILINE) == [
        "2021-03-02",
        "2021-05-01",
        "2021-06-30",
        "2021-08-29",
    ]
    caught = own["performance"]["sensitivity"]["estimate"] * own["performance"]["positives"]
    assert re.search(rf"50% \(in use\) +\S+ +{caught / 0.3:.0f} ", shown)
