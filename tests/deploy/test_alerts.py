"""deploy/alerts.yml in promtool: each rule fires on its fault, and none on a healthy service."""

import json
import re

import pytest

from tests.harness import ROOT, program, run, until

RULES = ROOT / "deploy/alerts.yml"
CDS, FHIR = "/cds-services/{id}", "/models/{name}/risk-assessment"
INFER = "/v2/models/{name}/infer"
BUSY, QUIET, NONE = "0+10x420", "0+0.05x420", "0x420"  # calls a minute


def calls(route, model, values):
    return f'refclass_request_seconds_count{{route="{route}", model="{model}"}}', values


def refusals(route, model, status, values):
    return f'refclass_errors_total{{route="{route}", model="{model}", status="{status}"}}', values


def feed(route, model, status, values=BUSY):
    return [calls(route, model, values), refusals(route, model, status, values)]


def monitor(code):
    return [(f'refclass_alerts{{model="heart", code="{code}", feature="age"}}', "1x420")]


HEALTHY = [
    calls(CDS, "heart", BUSY),
    refusals(CDS, "heart", 422, "0+1x420"),
    *feed(CDS, "", 401, "0x20 0 1 2 2x400"),
    *feed("/train", "", 422),
    ('refclass_records_without_risk_total{model="heart"}', "0+1x420"),
    ('refclass_ledger_failures_total{model="heart"}', NONE),
    ('refclass_monitored{model="heart"}', "1x420"),
    ('refclass_replies_total{status="503"}', NONE),
    ('up{job="refclass"}', "1x420"),
]
WELL_AT_FIRST = [calls(CDS, "heart", BUSY), refusals(CDS, "heart", 412, "0x60 0+10x360")]
# The series, the minute at which to look, and the one alert that fires then.
CASES = [
    (HEALTHY, 30, None),
    (HEALTHY, 400, None),
    ([calls(CDS, "heart", NONE), *feed(CDS, "", 401)], 10, "RefclassFeedRefused"),
    (WELL_AT_FIRST, 60, None),
    (WELL_AT_FIRST, 85, "RefclassFeedRefused"),
    ([calls(CDS, "lung", "0+99x420"), *feed(CDS, "heart", 412)], 10, "RefclassFeedRefused"),
    (feed(FHIR, "heart", 422, QUIET), 240, "RefclassFeedRefused"),
    (feed(INFER, "heart", 400), 10, "RefclassFeedRefused"),
    (feed("/predict", "heart", 422), 10, "RefclassFeedRefused"),
    (monitor("unit_change"), 1, "RefclassFeedChanged"),
    (monitor("shift"), 30, None),
    (monitor("shift"), 70, "RefclassPatientsChanged"),
    (monitor("calibration"), 70, "RefclassCalibrationMoved"),
    (monitor("auc"), 70, "RefclassAucFell"),
    (
        [
            calls(CDS, "heart", BUSY),
            ('refclass_records_without_risk_total{model="heart"}', "0+3x420"),
        ],
        30,
        "RefclassRecordsGetNoRisk",
    ),
    ([('refclass_ledger_failures_total{model="heart"}', "0 0 1x9")], 5, "RefclassLedgerNotWritten"),
    ([('refclass_monitored{model="heart"}', NONE)], 20, "RefclassNotMonitored"),
    ([('up{job="refclass"}', "1 0x9")], 5, "RefclassReplicaDown"),
    ([('refclass_replies_total{status="503"}', "0 0 1x9")], 5, "RefclassRequestsFail"),
]


def as_promtool_test(series, minute, alert):
    firing = [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else []
    question = 'count by (alertname) (ALERTS{alertstate="firing"})'
    return {
        "interval": "1m",
        "input_series": [{"series": name, "values": values} for name, values in series],
        "promql_expr_test": [{"expr": question, "eval_time": f"{minute}m", "exp_samples": firing}],
    }


def test_each_rule_fires_on_its_fault_alone(tmp_path):
    assert {alert for *_, alert in CASES} - {None} == {
        *re.findall(r"alert: (\w+)", RULES.read_text())
    }
    tests = [as_promtool_test(*case) for case in CASES]
    (tmp_path / "tests.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": tests}))
    run(program("promtool", package="prometheus"), "test", "rules", "tests.yml", cwd=tmp_path)


@pytest.mark.parametrize("route", [CDS, FHIR, INFER, "/predict", "/predict/batch"])
def test_a_call_with_an_old_key_is_counted_under_the_route_that_the_rules_watch(keyed, route):
    with keyed.client("rotated-away") as http:
        assert http.post(route.format(id="heart", name="heart"), json={}).status_code == 401
    series = f'refclass_errors_total{{code="unknown_key",model="",route="{route}",status="401"}}'
    until(lambda: series in keyed.get("/metrics"))
    assert f'refclass_request_seconds_count{{model="",route="{route}"}}' in keyed.get("/metrics")
