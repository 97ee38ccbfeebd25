from tests.app.monitoring.wards import admit
from tests.cohort import cohort


def test_a_ledger_is_turned_on_read_given_outcomes_and_turned_off(tab, server, dataset, tmp_path):
    name, table = server.train(dataset, "/robust-train", id_column="mrn"), cohort(90, seed=7)
    tab.open(f"models/{name}", name).follow("Monitor")
    tab.wait_for("This model keeps no ledger").enter({"Days to keep an answer": 14})
    tab.press("Turn the ledger on")
    tab.wait_for("Too few answers to judge")
    assert server.get(f"/models/{name}/ledger")["keep_days"] == 14

    admit(server, name, table.assign(creatinine=88.4 * table["creatinine"]))
    table[["mrn", "outcome"]].rename(columns={"mrn": "visit"}).to_csv(tmp_path / "outcomes.csv")
    datasets = server.get("/datasets", limit=500)
    tab.control("File of outcomes").set_input_files(tmp_path / "outcomes.csv")
    tab.press("Link outcomes")
    tab.refused(422)
    tab.page.locator("[aria-invalid]").wait_for()
    assert "Name the one that holds it here" in tab.notes("Column of references")
    tab.enter({"Column of references": "visit"})
    tab.press("Link outcomes")
    tab.wait_for("What has changed")
    assert tab.text(".linked") == "Linked 90 outcomes."
    assert server.get("/datasets", limit=500) == datasets
    assert tab.text(".alarm li").startswith("creatinine looks like another unit")
    tab.enter({"Show by": "month"})
    tab.wait_for("Observed against expected by month")
    assert tab.page.locator("figure").count() == 4

    with tab.page.expect_download() as download:
        tab.press("Download as CSV")
    assert len(download.value.path().read_text().splitlines()) == 91
    tab.enter({"Reference": table["mrn"][0]})
    tab.press("Look up")
    tab.page.get_by_role("button", name="Erase this encounter").wait_for()
    assert tab.text("[role=status] tbody td:last-child") == table["outcome"][0]
    tab.check_access()
    tab.press("Erase this encounter")
    tab.press("Erase")
    tab.page.get_by_text("Erased 1 answer.").wait_for(state="attached")

    tab.press("Turn off")
    tab.press("Turn off and delete")
    tab.wait_for("This model keeps no ledger")
