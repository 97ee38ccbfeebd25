"""The list of models, and a model's own screen."""

import numpy as np
import pytest
from playwright.sync_api import expect

from refclass.core.present.chart import chart_blocks
from refclass.core.present.layout import as_tree
from tests.cohort import cohort


def test_each_column_has_its_curve_the_weightiest_first(tab, server, model):
    curves = server.get(f"/models/{model}/curves")["curves"]
    tab.open(f"models/{model}", "What moves the risk")
    section = tab.page.locator("section", has_text="What moves the risk")
    assert section.locator(".title").all_inner_texts() == [curve["feature"] for curve in curves]
    line = section.get_by_role("img", name="Points for age").locator("path").last
    ends = "path => [0, path.getTotalLength()].map((at) => path.getPointAtLength(at).y)"
    young, old = line.evaluate(ends)
    assert old < young
    assert "no proof" in tab.text(".audit")


def test_findings_lead_the_card_and_suspect_rows_have_their_lines(tab, server):
    table = cohort().assign(site=np.tile(list("ABCD"), 75))
    table.loc[table["site"] == "D", "creatinine"] *= 88
    options = {"id_column": "mrn", "report_by": "site", "exclude": ["site"]}
    name = server.train(server.upload(table), "/robust-train", **options)
    found = server.get(f"/models/{name}/findings")["items"]
    tab.open(f"models/{name}", "Rows to check").check_access()
    assert "likely accident" in tab.page.locator("h2").first.inner_text()
    assert (found[0]["column"], found[0]["group"]) == ("creatinine", "D")
    assert found[0]["message"] in tab.text(".audit")
    assert tab.page.locator(".finding .pairs").count() == len(found)

    rows = tab.page.locator(".suspects tbody tr:visible").all_inner_texts()
    lines, ids, suspicions, *_ = zip(*(row.split("\t") for row in rows), strict=True)
    assert list(suspicions) == sorted(suspicions, reverse=True)
    assert [table["mrn"][int(line) - 2] for line in lines] == list(ids)
    with tab.page.expect_download() as download:
        tab.press("Download all rows")
    assert len(download.value.path().read_text().splitlines()) == 1 + len(table)


@pytest.mark.parametrize("lines", [8, 12])
def test_the_longest_chart_prints_on_one_sheet(tab, server, model, tmp_path, lines):
    """No table is sure to give a chart with this many totals, so the page is handed one."""
    name, chart = model, server.get(f"/models/{model}/chart")
    line = {"text": "mean arterial pressure < 65 mmHg", "low": None, "high": 65, "levels": None}
    worths = [1, 2, 4, *[5] * (lines - 3)]
    chart["lines"] = [line | {"feature": at, "points": n} for at, n in enumerate(worths)]
    total = {"risk": 0.6, "size": 1200, "positives": 700, "rate": 0.58}
    chart["totals"] = [total | {"points": points} for points in range(sum(worths) + 1)]
    blocks = chart_blocks(chart, server.get(f"/models/{name}"), "Adults on a ward. " * 99)
    view = {"model": chart["model"], "tree": as_tree(blocks)}
    tab.page.route("**/chart/view*", lambda route: route.fulfill(json=view))
    tab.open(f"models/{name}", "History").follow("Points chart")
    tab.wait_for("Points chart of").check_access()
    for paper in ("A4", "Letter"):
        sheets, smallest, text = tab.printout(tmp_path, paper)
        assert (sheets, smallest >= 9) == (1, True)
        for said in (f"{name}, version 1", "Risk of", "sick", "Adults on a ward", "A blank earns"):
            assert said in text


def test_the_list_of_models_follows_the_service(new_tab, server, dataset, model):
    tab = new_tab(server)
    tab.page.clock.install()
    tab.open("models", "Models")
    name = server.train(dataset, "/robust-train")
    tab.page.clock.run_for(3000)
    expect(tab.page.get_by_role("link", name=name, exact=True)).to_be_visible(timeout=60_000)
