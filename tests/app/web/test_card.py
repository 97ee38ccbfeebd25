"""The list of models, and a model's own screen."""

import numpy as np
from playwright.sync_api import expect

from tests.cohort import cohort


def test_each_column_has_its_curve_and_band_the_weightiest_first(tab, server, model):
    curves = server.get(f"/models/{model}/curves")["curves"]
    tab.open(f"models/{model}", "What moves the risk")
    titles = tab.page.locator(".multiples h3").all_inner_texts()
    assert titles == [curve["feature"] for curve in curves]
    assert tab.page.locator(".multiples .band").count() == 3
    ends = "path => [0, path.getTotalLength()].map((at) => path.getPointAtLength(at).y)"
    young, old = tab.page.get_by_role("img", name="Points for age").locator(".curve").evaluate(ends)
    assert old < young
    ward = next(curve for curve in curves if curve["feature"] == "ward")
    icu = next(level for level in ward["points"] if level["value"] == "icu")
    assert f"{icu['points']:+.2f}" in tab.text(".levels")


def test_a_table_with_no_finding_says_what_was_looked_for(tab, server, model):
    audit = server.get(f"/models/{model}/findings")
    tab.open(f"models/{model}", "No accident was found")
    assert "no proof" in tab.text(".audit")
    assert tab.page.locator(".looked-for li:visible").count() == len(audit["looked_for"]) > 0


def test_findings_lead_the_card_and_suspect_rows_have_their_lines(tab, server):
    table = cohort().assign(site=np.tile(list("ABCD"), 75))
    table.loc[table["site"] == "D", "creatinine"] *= 88
    table.loc[17, ["mrn", "age", "pressure"]] = None, 190, 400
    options = {"id_column": "mrn", "report_by": "site", "exclude": ["site"]}
    name = server.train(server.upload(table), "/robust-train", **options)
    found = server.get(f"/models/{name}/findings")["items"]
    tab.open(f"models/{name}", "Suspect rows").check_access()
    assert "likely accident" in tab.page.locator("h2").first.inner_text()
    assert (found[0]["column"], found[0]["group"]) == ("creatinine", "D")
    assert tab.text("main").count(found[0]["message"]) == 1
    assert tab.page.locator(".findings .pairs").count() == len(found)

    rows = [row.split("\t") for row in tab.page.locator(".suspects tbody tr").all_inner_texts()]
    suspicions = [float(row[2]) for row in rows]
    assert suspicions == sorted(suspicions, reverse=True)
    tab.press("Show more")
    tab.press("Show more")
    line = tab.page.locator(".suspects tr", has_text="blank").filter(has=tab.page.locator(".hint"))
    assert line.inner_text().startswith("19\tblank\t")
    with tab.page.expect_download() as download:
        tab.press("Download all rows")
    assert len(download.value.path().read_text().splitlines()) == 1 + len(table)


def test_the_list_of_models_follows_the_service(new_tab, server, dataset, model):
    tab = new_tab(server)
    tab.page.clock.install()
    tab.open("models", "Models")
    name = server.train(dataset, "/robust-train")
    tab.page.clock.run_for(3000)
    expect(tab.page.get_by_role("link", name=name, exact=True)).to_be_visible(timeout=60_000)
