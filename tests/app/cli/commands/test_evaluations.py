import re

import pandas as pd

from tests.cohort import cohort


def test_an_evaluation_is_kept_without_its_file(shell, server, dataset, new_datasets):
    name = server.train(dataset, "/robust-train")
    server.train(dataset, "/robust-train", name=name, features=["pressure"])
    shown = shell.text("evaluate", name, shell.save(cohort(150, seed=2)), "--compare-with", 2)
    assert "on its card" in shown
    assert "Version 1 has a clearly higher AUC." in shown
    assert not new_datasets()
    (entry,) = shell.json("evaluations", "list", name)
    assert entry["job_id"] in shell.text("evaluations", "list", name)
    assert shell.text("evaluations", "show", entry["job_id"]) == shown
    shell.run("evaluations", "delete", entry["job_id"], "--yes")
    assert "deleted" in shell.failure("evaluations", "show", entry["job_id"])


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
    assert re.search(rf"50% \(in use\) +\S+ +{caught / 0.3:.1f} ", shown)
