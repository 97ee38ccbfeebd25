"""Revising a model, its history, and its report."""

import re

import pytest
from playwright.sync_api import expect

from tests.cohort import cohort, followed


def test_a_revision_is_made_promoted_and_reported(tab, server, dataset, tmp_path):
    name, page = server.train(dataset, "/robust-train"), tab.page
    cohort(150, seed=4).to_csv(tmp_path / "local.csv", index=False)
    tab.open(f"models/{name}", "History").follow("Revise")
    tab.wait_for("Revise")
    page.get_by_label("So as to catch").check()
    tab.enter({"Sensitivity": 90, "Reason": "<b>Our ward</b>"})
    page.get_by_text("Use a local table").click()
    tab.control("A file").set_input_files(tmp_path / "local.csv")
    tab.wait_for("Say what the table holds").page.reload()
    tab.wait_for("Say what the table holds").check_access()
    tab.press("Add the version")
    tab.wait_for("Is this the share of alerts")
    forecast = int(re.search(r"About (\d+) of every 1,000", tab.text("dialog"))[1])
    tab.press("Yes, add it")
    tab.wait_for(f"{name}, version 2")
    assert "They are those of the local table" in tab.text("main")
    assert float(page.locator(".readout dd").first.inner_text()) == pytest.approx(forecast, abs=50)
    assert server.get(f"/models/{name}/evaluations")["items"] == []
    assert server.get(f"/models/{name}", version=2)["card"]["revision"]["min_sensitivity"] == 0.9

    tab.press("Promote version 2")
    tab.enter({"Reason": "Approved"})
    tab.control("Reason").press("Enter")
    tab.wait_for(re.compile("version 2 Live"))
    expect(page.locator(".history tbody tr").first).to_contain_text("in place of 1")
    assert "Approved" in tab.text(".history")
    assert "<b>Our ward</b>" in tab.text(".history")

    tab.follow("Report")
    tab.wait_for("Report on").check_access()
    tab.enter({"Intended use": "Triage at admission"})
    tab.follow("See the version")
    tab.wait_for("History")
    page.go_back()
    tab.wait_for("Report on")
    assert tab.control("Intended use").input_value() == "Triage at admission"
    tab.press("Save the statement")
    page.get_by_text("The statement is saved.").wait_for()
    assert server.get(f"/models/{name}/statement")["intended_use"] == "Triage at admission"
    with page.expect_download() as download:
        tab.press("Save and download the report")
    assert download.value.suggested_filename == f"{name}-2-report.html"
    assert "Triage at admission" in download.value.path().read_text(encoding="utf-8")


def test_a_horizon_is_refused_in_the_form_then_changed_and_deleted(tab, server):
    options = {"time_column": "months", "time_unit": "months", "horizon": 24, "target": "status"}
    options |= {"positive_label": "relapse", "competing_labels": ["death"]}
    name = server.train(server.upload(followed()), **options)
    tab.open(f"revise/{name}/1", "Revise").enter({"Horizon": 500})
    tab.press("Add the version")
    tab.page.locator(".revise .problem", has_text="within 500 months").wait_for()
    tab.enter({"Horizon": 12, "Outcome rate in the population": 5})
    tab.page.reload()
    tab.wait_for("Revise").press("Add the version")
    tab.wait_for("Follow-up").check_access()
    assert "relapse within 12 months" in tab.text(".lead")
    assert "weighted to a rate of 5.0%" in tab.text("main")

    tab.press("Delete version 2")
    tab.press("Delete the version")
    tab.wait_for(f"{name}, version 1").press("Delete this model")
    tab.press("Delete the model")
    tab.wait_for(re.compile("^Models$|no model yet"))
    server.get(f"/models/{name}", 404)
