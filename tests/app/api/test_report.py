import re
from html.parser import HTMLParser

import numpy as np
import pytest

from tests.cohort import cohort
from tests.harness import PREDICT_KEY

MARKUP = '<img src=x onerror="alert(1)">'


class Report(HTMLParser):
    """The tags, the text outside pictures, and each table row's cells."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.rows, self._pieces, self._skips = set(), set(), [], [], 0
        self._row = None
        self.feed(html)
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)
        self._skips += tag in ("svg", "style")
        if tag == "tr":
            self._row = []
        elif tag in ("td", "th"):
            self._row.append("")

    def handle_endtag(self, tag):
        self._skips -= tag in ("svg", "style")
        if tag == "tr":
            self.rows.append([" ".join(cell.split()) for cell in self._row])
            self._row = None

    def handle_data(self, data):
        if not self._skips:
            self._pieces.append(data)
            if self._row:
                self._row[-1] += data

    def lines(self, label):
        return [row[1:] for row in self.rows if row[0] == label]


@pytest.fixture(scope="module")
def table():
    table = cohort().assign(site=np.tile(["north", MARKUP], 150))
    table.loc[table.index[table["outcome"] == "sick"][:2], "ward"] = "burns unit"
    table.loc[[10, 11, 12], "outcome"] = None
    table.loc[20, "age"] = 97.125
    return table.rename(columns={"pressure": f"</text>{MARKUP}"})


@pytest.fixture(scope="module", params=["/train", "/robust-train"])
def name(request, server, table):
    """A model whose dataset is gone."""
    dataset = server.upload(table)
    options = {"id_column": "mrn", "exclude": ["site"], "reason": MARKUP}
    name = server.train(dataset, request.param, **options)
    server.call("DELETE", f"/datasets/{dataset}")
    return name


@pytest.fixture(scope="module")
def report(server, name):
    return Report(server.get(f"/models/{name}/report"))


def test_the_cohort_is_counted_by_outcome(report, table):
    kept = table.dropna(subset="outcome")
    parts = kept, *(kept[kept["outcome"] == label] for label in ("well", "sick"))
    women = [part["sex"] == "female" for part in parts]
    assert report.lines("female")[0] == [f"{one.sum()} ({one.mean():.0%})" for one in women]
    medians = [float(cell.split()[0]) for cell in report.lines("age")[0]]
    assert medians == [part["age"].median() for part in parts]


def test_no_small_count_rare_level_or_patient_is_shown(server, name, report):
    assert "298 to 301 rows in the file <5 left out" in report.text.replace("file<5", "file <5")
    assert report.lines("Other levels") == [["<5", "0", "<5"]]
    assert report.lines("icu")[0][2].startswith("≈")
    assert not re.search(r"\b[1-4] (rows?\b|\(\d+%)|on line", report.text)
    assert not re.search(r"burns unit|P0-0|97\.125", server.get(f"/models/{name}/report"))


def test_users_text_stays_text_and_nothing_is_fetched(report):
    assert report.text.count(MARKUP) >= 4
    assert not report.tags & {"img", "script", "link", "iframe", "a"}
    assert not report.attributes & {"src", "href", "onerror"}


def test_subgroups_include_columns_that_were_not_learnt_from(report, table):
    north = table.dropna(subset="outcome").query("site == 'north'")
    assert report.lines("north")[0][:2] == [str(len(north)), str(sum(north["outcome"] == "sick"))]
    assert all(f"By {column}" in report.text for column in ("sex", "age", "site"))


def test_a_statement_fills_its_gaps_and_leaves_the_others(server, name, report):
    assert report.text.count("Not stated.") == 6
    statement = {"intended_use": f"Triage.\n{MARKUP}", "population": "Adults", "outcome": " "}
    server.call("PUT", f"/models/{name}/statement", json=statement)
    filled = Report(server.get(f"/models/{name}/report"))
    assert f"Triage. {MARKUP}" in filled.text
    assert "img" not in filled.tags
    assert "The owners have not stated: outcome (" in filled.text
    assert filled.text.count("Not stated.") == 4


def test_an_evaluation_is_reported_with_its_groups(server, name, report):
    assert "has not been evaluated" in report.text
    recent = cohort(150, seed=3).rename(columns={"pressure": f"</text>{MARKUP}"})
    asked = {"dataset_id": server.upload(recent, "recent.csv"), "by": "ward"}
    job = server.finish(server.post(f"/models/{name}/evaluate", asked, 202))
    auc = server.get(job["result_url"])["performance"]["auc"]["estimate"]
    after = Report(server.get(f"/models/{name}/report"))
    assert "has not been evaluated" not in after.text
    assert after.lines("AUC 0.5 is chance")[1][0].startswith(f"{auc:.3f}")
    assert after.lines("icu")[1][0] == str(sum(recent["ward"] == "icu"))
    assert server.get(f"/models/{name}")["fingerprint"] in after.text


def test_a_predict_key_gets_neither_report_nor_history(keyed):
    with keyed.client(PREDICT_KEY) as client:
        for part in ("report", "history", "statement"):
            assert client.get(f"/models/heart/{part}").status_code == 403


def test_an_outcome_of_three_rows_is_neither_counted_nor_described(server):
    table = cohort(60).assign(outcome=["sick"] * 3 + ["well"] * 57)
    table["seen"] = np.repeat(["2023-05-01", "2024-05-01"], 30)
    name = server.train(server.upload(table), "/robust-train", report_by="seen")
    report = Report(server.get(f"/models/{name}/report"))
    assert "sick: <5 · well: ≈55" in report.text
    assert not report.lines("creatinine")
    assert report.lines("2023")[0][1:] == ["<5", "too few of one outcome to show figures"]
    assert not re.findall(r".{0,80}\b(?:3 (?:rows|had|with)|5\.0%)", report.text)
