from tests.app.monitoring.wards import admit, report_outcomes, watched
from tests.cohort import cohort


def test_a_ledger_is_turned_on_read_given_outcomes_and_turned_off(tab, server, dataset, tmp_path):
    name, table = server.train(dataset, "/robust-train", id_column="mrn"), cohort(90, seed=7)
    tab.open(f"models/{name}", name).follow("Monitor")
    tab.wait_for("This model keeps no ledger").enter({"Days to keep an answer": 14})
    tab.press("Turn the ledger on")
    tab.wait_for("Too few answers to judge")
    assert server.get(f"/models/{name}/ledger")["keep_days"] == 14

    admit(server, name, table.assign(creatinine=3 * table["creatinine"]))
    table[["mrn", "outcome"]].rename(columns={"mrn": "visit"}).to_csv(tmp_path / "outcomes.csv")
    datasets = server.get("/datasets", limit=500)
    tab.control("File of outcomes").set_input_files(tmp_path / "outcomes.csv")
    tab.press("Link outcomes")
    tab.refused(422)
    tab.page.locator("[aria-invalid]").wait_for()
    assert "Name the one that holds it with “Column of references”" in tab.notes(
        "Column of references"
    )
    tab.enter({"Column of references": "visit"})
    tab.press("Link outcomes")
    tab.wait_for("What has changed")
    assert tab.text(".linked") == "Linked 90 outcomes."
    assert server.get("/datasets", limit=500) == datasets
    assert tab.text(".alarm li").startswith("creatinine looks like another unit")
    tab.control("Show by").focus()
    tab.enter({"Show by": "month"})
    tab.page.get_by_role("img", name="Observed against expected by month").wait_for()
    assert tab.page.evaluate("document.activeElement.id") == "period"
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


def test_risks_that_are_too_high_are_marked_and_lead_to_revising_that_version(tab, server, dataset):
    name, table = watched(server, dataset), cohort(200, seed=7)
    admit(server, name, table)
    report_outcomes(server, name, table.assign(outcome=["well", None] * 100).fillna(table))
    server.train(dataset, "/robust-train", name=name, promote=True)
    tab.open(f"monitor/{name}/1", "What has changed")
    assert "POST" not in tab.text(".alarm")
    assert "Not as expected" in tab.text("dt:text-is('Observed') + dd")
    link = tab.page.get_by_role("link", name="Revise this version")
    assert link.get_attribute("href") == f"#/revise/{name}/1"
