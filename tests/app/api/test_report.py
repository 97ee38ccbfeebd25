import re
from html.parser import HTMLParser

import numpy as np
import pytest
from scipy.special import expit, logit

from tests.cohort import as_patients, cohort, followed
from tests.harness import PREDICT_KEY
from tests.planted import planted

MARKUP = '<img src=x onerror="alert(1)">'


class Report(HTMLParser):
    """The tags, the text outside pictures, and each table row's cells."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.rows, self._pieces, self._skips = set(), set(), [], [], 0
        self.html, self.tables, self._row = html, [], None
        self.feed(html)
        self.text = " ".join(" ".join(self._pieces).split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)
        self._skips += tag in ("svg", "style")
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self._row = []
        elif tag in ("td", "th"):
            self._row.append("")

    def handle_endtag(self, tag):
        self._skips -= tag in ("svg", "style")
        if tag == "tr":
            self.rows.append([" ".join(cell.split()) for cell in self._row])
            self.tables[-1].append(self.rows[-1])
            self._row = None

    def handle_data(self, data):
        if not self._skips:
            self._pieces.append(data)
            if self._row:
                self._row[-1] += data

    def lines(self, label):
        """Return the rows with this heading, but for those of the model's own numbers."""
        tables = (rows for rows in self.tables if rows[0][1:] != ["Points"])
        return [row[1:] for rows in tables for row in rows if row[0] == label]


def report_on(server, name, version=1):
    return Report(server.get(f"/models/{name}/report", version=version))


def evaluate(server, name, table, **options):
    order = {"dataset_id": server.upload(table, "recent.csv"), **options}
    return server.get(
        server.finish(server.post(f"/models/{name}/evaluate", order, 202))["result_url"]
    )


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
    return report_on(server, name)


def test_the_cohort_is_counted_by_outcome(report, table):
    kept = table.dropna(subset="outcome")
    parts = kept, *(kept[kept["outcome"] == label] for label in ("well", "sick"))
    women = [part["sex"] == "female" for part in parts]
    assert report.lines("female")[0] == [f"{one.sum()} ({one.mean():.0%})" for one in women]
    medians = [float(cell.split()[0]) for cell in report.lines("age")[0]]
    assert medians == [part["age"].median() for part in parts]


def test_no_small_count_rare_level_or_patient_is_shown(report):
    assert "Fewer than 5 of the file’s rows had no outcome" in report.text
    assert not re.search(r"\b[1-4] (rows?\b|patients?\b|\(\d+%)|on line", report.text)
    assert not re.search(r"burns unit|P0-0|97\.125", report.html)


def test_a_hidden_count_is_not_left_by_subtraction(report):
    """Two patients are in a rare ward, so one of the other three wards is hidden with them."""
    assert report.lines("Other levels") == [["hidden"] * 3]
    wards = [report.lines(ward)[0] for ward in ("icu", "medical", "surgical")]
    assert wards.count(["hidden"] * 3) == 1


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
    filled = report_on(server, name)
    assert f"Triage. {MARKUP}" in filled.text
    assert "img" not in filled.tags
    assert "The owners have not stated: outcome (" in filled.text
    assert filled.text.count("Not stated.") == 4


def test_an_evaluation_is_reported_with_its_groups(server, name, report):
    assert "has not been evaluated" in report.text
    recent = cohort(150, seed=3).rename(columns={"pressure": f"</text>{MARKUP}"})
    auc = evaluate(server, name, recent, by=["ward", "sex"])["performance"]["auc"]["estimate"]
    after = report_on(server, name)
    assert "has not been evaluated" not in after.text
    assert f"On other data its AUC was {auc:.2f} (" in after.text
    assert after.lines("icu")[-1][0] == str(sum(recent["ward"] == "icu"))
    assert after.lines("male")[-1][0] == str(sum(recent["sex"] == "male"))
    assert server.get(f"/models/{name}")["fingerprint"] in after.text


def test_a_predict_key_gets_neither_report_nor_history(keyed):
    with keyed.client(PREDICT_KEY) as client:
        for part in ("report", "history", "statement"):
            assert client.get(f"/models/heart/{part}").status_code == 403


def test_the_training_table_in_another_order_or_in_part_is_no_other_data(server, dataset):
    name = server.train(dataset)
    for rows in (cohort().sort_values("age"), cohort()[100:]):
        evaluate(server, name, rows)
    text = report_on(server, name).text
    assert "On other data" not in text
    assert "has not been evaluated on a table that had no part in making it" in text


def test_figures_that_the_body_withholds_are_quoted_nowhere(server, dataset):
    name, table = server.train(dataset), cohort(200, seed=5)
    table["outcome"] = np.where(table["age"].rank(method="first") <= 4, "sick", "well")
    found = evaluate(server, name, table)
    auc, report = f"{found['performance']['auc']['estimate']:.2f}", report_on(server, name)
    assert any(auc in warning["message"] for warning in found["warnings"])
    assert "On other data" not in report.text
    section = report.text.partition("Evaluation 1: recent.csv")[2].partition("8. Limitations")[0]
    assert "No figures." in section
    assert auc not in section
    assert "2.0%" not in section


def test_rows_in_no_group_cannot_be_counted_from_the_groups(server, dataset):
    name, table = server.train(dataset), cohort(303, seed=5)
    table["site"] = ["north"] * 100 + ["south"] * 120 + ["east"] * 80 + ["west"] * 3
    evaluate(server, name, table, by="site")
    report = report_on(server, name)
    assert [site for site in table["site"].unique() if report.lines(site)] == ["north", "south"]
    assert "west" not in report.text


def test_a_patient_with_six_rows_is_one_patient(server):
    patients = cohort(120).assign(race=["sami"] + ["white"] * 70 + ["black"] * 49)
    table = patients.loc[patients.index.repeat(6)]
    name = server.train(server.upload(table), group_column="mrn")
    report = report_on(server, name)
    assert "720 rows had an outcome, of 120 patients" in report.text
    assert report.lines("female")[0][0].startswith(f"{sum(patients['sex'] == 'female')} (")
    assert not re.search("sami|P0-0", report.html)


def test_an_outcome_of_three_rows_is_neither_counted_nor_described(server):
    table = cohort(60).assign(outcome=["sick"] * 3 + ["well"] * 57)
    report = report_on(server, server.train(server.upload(table), "/robust-train"))
    assert "No figures." in report.text
    assert not report.lines("female")
    assert not re.findall(r".{0,80}\b(?:3 (?:rows|patients|had|with|were)|5\.0%)", report.text)


def by_hand(report, patient):
    """Follow the report's steps, with nothing but what it prints."""
    steps = report.text.partition("10. The whole model")[2]

    def named(name):
        return [float(one) for one in re.findall(rf"{name} (-?[\d.]+(?:e-\d+)?)", steps)]

    log_odds = named("Baseline")[0]
    for (name, *heading), *rows in report.tables:
        if heading != ["Points"] or name not in patient:
            continue
        points, value = {at: float(worth) for at, worth in rows}, patient[name]
        blank = points.pop("blank", 0)
        if value is None or isinstance(value, str):
            log_odds += blank if value is None else points.get(value, 0)
            continue
        knots, worths = np.array(list(points), float), list(points.values())
        goes_on = "extend the line" in steps
        log_odds += (
            np.polyval(np.polyfit(knots, worths, 1), value)
            if goes_on
            else np.interp(value, knots, worths)
        )
    risk = expit(log_odds)
    mixes = [rows[1:] for rows in report.tables if rows[0][-1] == "Weight in S"]
    for (*terms, constant), noise in zip(mixes, named("ε"), strict=True):
        _, centres, spreads, *weights = np.array([term[1:] for term in terms], float).T
        z = (([patient[term[0]] for term in terms] - centres) / spreads).clip(-4, 4)
        inside, own = expit(weights @ z + np.array(constant[-2:], float))
        risk += max(inside - 0.02, 0) / 0.98 * (noise + (1 - 2 * noise) * own - risk)
    return (
        expit(named("Intercept")[0] + named("Slope")[0] * logit(risk)) if named("Slope") else risk
    )


def mixed(rows, seed):
    table = planted("xor", rows, seed=seed)
    return table.inputs.assign(outcome=np.where(table.outcome, "sick", "well"))


FOLLOW_UP = {
    "target": "status",
    "positive_label": "relapse",
    "competing_labels": ["death"],
    "time_column": "months",
    "time_unit": "months",
    "horizon": 24,
}


@pytest.mark.parametrize(
    ("make", "route", "options", "revision"),
    [
        (cohort, "/train", {}, {"outcome_rate": 0.1}),
        (cohort, "/robust-train", {}, {"decision_threshold": 0.2}),
        (followed, "/train", FOLLOW_UP, {"horizon": 12}),
        (mixed, "/train", {}, {"outcome_rate": 0.2}),
    ],
)
def test_any_risk_can_be_worked_out_from_the_report(server, make, route, options, revision):
    name = server.train(server.upload(make(600, 0)), route, **options)
    server.finish(server.post(f"/models/{name}/revise", revision, 202))
    columns = [column["name"] for column in server.get(f"/models/{name}")["columns"]]
    patients = as_patients(make(30, 1)[columns])
    for version in (1, 2):
        report, order = report_on(server, name, version), {"model": name, "version": version}
        answers = server.post("/predict/batch", order | {"patients": patients})["predictions"]
        assert ("Sub-population 1" in report.text) == (make is mixed)
        worked_out = [by_hand(report, patient) for patient in patients]
        assert worked_out == pytest.approx([answer["risk"] for answer in answers], abs=0.003)


def test_a_censored_study_has_its_follow_up_its_rival_score_and_its_chart(server):
    table = followed(600).assign(ward_score=lambda table: -table["age"] // 10)
    options = FOLLOW_UP | {"existing_score": "ward_score", "max_columns": 2}
    name = server.train(server.upload(table), **options)
    card, report = server.get(f"/models/{name}")["card"], report_on(server, name)
    follow_up = card["performance"]["follow_up"]
    assert "risk of relapse within 24 months" in report.text
    assert f"{sum(table['status'] == 'relapse')} had the event at any time" in report.text
    assert f"median follow-up is {follow_up['median_follow_up']:.3g} months" in report.text
    (uno,) = report.lines("Uno’s C Earlier events have higher risks")
    assert uno[0].startswith(f"{follow_up['c_index']['estimate']:.3f}")
    (_, *times), *_ = [rows for rows in report.tables if "At risk" in rows[0]]
    assert times[-1][:2] == ["24", str(sum(table["months"] >= 24))]
    assert report.text.count(card["existing_score"]["verdict"]) == 2
    assert "Lower values of ward_score go with the outcome" in report.text
    assert [row[-1] for row in report.rows if re.match(r"[1-3]\. ", row[0])] == ["yes", "yes", "no"]
    for line in server.get(f"/models/{name}/chart")["lines"]:
        assert report.lines(line["text"]) == [[f"+{line['points']}", ""]]
