import re

from tests.app.monitoring.wards import admit, watched
from tests.cohort import cohort


def test_a_ledger_is_turned_on_looked_into_and_turned_off(shell, server, dataset):
    name = server.train(dataset, "/robust-train")
    assert f"refclass ledger on {name}" in shell.text("monitor", name)
    assert "`refclass ledger on`" in shell.failure("ledger", "export", name)
    assert "for 30 days" in shell.text("ledger", "on", name, "--keep-days", 30)
    assert "Add --yes" in shell.failure("ledger", "on", name, "--keep-days", 7)

    answer = shell.json("predict", name, "age=71", "--reference", "visit-1")
    assert f"{answer['risk']:.1%}" in shell.text("ledger", "show", name, "visit-1")
    assert str(answer["risk"]) in shell.text("ledger", "export", name).splitlines()[1]
    assert "Add --yes" in shell.failure("ledger", "erase", name, "visit-1")
    assert shell.text("ledger", "erase", name, "visit-1", "--yes") == "Erased 1 answer.\n"
    assert shell.json("ledger", "off", name, "--yes") == server.get(f"/models/{name}/ledger")


def test_the_monitor_shows_alerts_and_a_files_outcomes(shell, server, dataset, new_datasets):
    name, table = watched(server, dataset), cohort(60, seed=7)
    admit(server, name, table.assign(ward="ITU"))
    table.rename(columns={"mrn": "visit"}).to_csv(shell.folder / "outcomes.csv", index=False)
    assert "--reference-column" in shell.failure("outcomes", name, "outcomes.csv")
    linked = shell.text("outcomes", name, "outcomes.csv", "--reference-column", "visit")
    assert (linked, new_datasets()) == ("Linked 60 outcomes.\n", set())

    shown = shell.text("monitor", name, "--period", "month")
    assert "- ward has a new level: 100% of the last 60 values" in shown
    observed = (table["outcome"] == "sick").mean()
    assert re.search(rf"-01 +60 +\S+% +60 +{observed:.1%} .* ward$", shown, re.MULTILINE)
