import csv
import io

import pytest

from tests.cohort import as_patients, cohort


def scores(server, model, dataset, **options):
    job = server.post(f"/models/{model}/score", {"dataset_id": dataset, **options}, 202)
    return list(csv.DictReader(io.StringIO(server.get(server.finish(job)["result_url"]))))


def test_a_scored_file_holds_what_predict_gives_row_by_row(server, model):
    table = cohort(520, seed=4).drop(columns="outcome")
    rows = scores(server, model, server.upload(table.to_csv(sep=";", decimal=",").encode()))
    batch = server.post("/predict/batch", {"model": model, "patients": as_patients(table)})
    assert [row["id"] for row in rows] == list(table["mrn"])
    for row, answer in zip(rows, batch["predictions"], strict=True):
        assert (row["prediction"], float(row["risk"])) == (answer["prediction"], answer["risk"])
        assert row["rule"] == answer["rule"]["text"]
        expected = answer["reference_class"]["expected_error"]["estimate"]
        assert float(row["expected_error"]) == expected
        members = answer["reference_class"]
        assert (row["class"].lstrip("'"), row["worth_measuring"]) == (
            members["text"],
            answer["worth_measuring"] or "",
        )
        parts = {"risk": "risk_interval", "risk_if_known": "risk_if_known"}
        facts = {prefix: answer[name] for prefix, name in parts.items()}
        facts |= {name: members[name] for name in ("similar", "same_side", "other_side")}
        for prefix, part in facts.items():
            for name, value in (part or {}).items():
                assert row[f"{prefix}_{name}"] == ("" if value is None else str(value))
        largest = answer["risk_terms"]["terms"][0]
        assert row["tipping_points"] == " | ".join(tip["text"] for tip in answer["tipping_points"])
        assert float(row["decision_threshold"]) == answer["decision_threshold"]
        assert row["largest_points"].startswith(f"{largest['text']}: {largest['points']:+.2f}")
    assert {bool(row["risk_if_known_low"]) for row in rows} == {True, False}
    assert all(row["risk_low"] and row["similar_size"] for row in rows)


def test_bad_rows_are_reported_and_do_not_fail_the_rest(server, robust_model):
    text = (
        "code,age,creatinine,pressure,sex,ward\n"
        "007,70,1.1,120,male,icu\n"
        "008,70,high,120,male,icu\n"
        "009,70,1.1\n"
        "@SUM(1),50,0.9,,female,medical\n"
    )
    dataset = server.upload(text.encode(), keep_ragged=True)
    rows = scores(server, robust_model, dataset, id_column="code")
    assert [row["id"] for row in rows] == ["007", "008", "009", "'@SUM(1)"]
    assert [bool(row["prediction"]) for row in rows] == [True, False, False, True]
    assert [row["line"] for row in rows] == ["2", "3", "4", "5"]
    assert list(rows[0]).index("error") == 10  # where the first release put it, last
    assert "Line 3" in rows[1]["error"]
    assert "'creatinine'" in rows[1]["error"]
    assert "Line 4" in rows[2]["error"]


@pytest.mark.parametrize("explain", [True, False])
def test_no_bare_risk_is_given_for_too_many_blanks_or_an_implausible_value(server, model, explain):
    text = "age,creatinine,pressure,sex,ward\n70,,,,\n70,-0.01,120,male,icu\n70,1.1,120,male,icu\n"
    blank, negative, whole = scores(server, model, server.upload(text.encode()), explain=explain)
    assert [row[part] for row in (blank, negative) for part in ("risk", "prediction")] == [""] * 4
    assert blank["error"] == "Line 2: Too many values are blank to give a risk."
    assert (bool(blank["risk_low"]), blank["rule"]) == (explain, "")
    assert "'creatinine'" in negative["error"]
    assert whole["risk"]


def test_a_file_that_lacks_a_column_is_refused_at_once(server, model):
    dataset = server.upload(cohort(30).rename(columns={"age": "years"}))
    problem = server.post(f"/models/{model}/score", {"dataset_id": dataset}, 422)
    assert problem["code"] == "missing_columns"
    assert "'age'" in problem["detail"]


@pytest.mark.parametrize("route", ["/train", "/robust-train"])
def test_leaving_the_explanations_out_changes_no_risk_and_no_error(server, dataset, route):
    declared = {"age": {"required": True, "max": 120}, "pressure": {"missing_values": ["999"]}}
    model = server.train(dataset, route, columns=declared)
    table = cohort(40, seed=4).astype(object)
    slips = [
        ("creatinine", "high"),
        ("age", None),
        ("age", 130),
        ("creatinine", "1.2 kg"),
        ("creatinine", "<0,9"),
        ("age", 5),
        ("ward", "moon"),
        ("sex", None),
        ("pressure", 999),
        ("sex", "MALE"),
    ]
    for row, (name, cell) in enumerate(slips):
        table.loc[row, name] = cell
    text = table.to_csv(sep=";", index=False).replace(".", ",") + "short;70\n"
    patients = server.upload(text.encode(), keep_ragged=True)
    whole, short = (scores(server, model, patients, explain=wish) for wish in (True, False))
    assert list(short[0]) == list(whole[0])
    assert [at for at, row in enumerate(short) if row["error"]] == [0, 1, 2, 3, 40]
    same = (
        "row",
        "id",
        "line",
        "prediction",
        "error",
        "decision_threshold",
        "model",
        "version",
        "outcome",
    )
    for brief, full in zip(short, whole, strict=True):
        assert [brief[name] for name in same] == [full[name] for name in same]
        assert float(brief["risk"] or 0) == pytest.approx(float(full["risk"] or 0), rel=1e-6)
        assert {name for name in brief if brief[name]} <= {*same, "risk", "warnings"}
    for row, words in enumerate(["bound", "outside", "never saw", "sex is blank"], start=4):
        assert words in short[row]["warnings"]
    assert not short[8]["warnings"] + short[9]["warnings"]
