from dataclasses import replace

from refclass import PersonalizedClassifier, RobustHalfspaceClassifier
from refclass.core.present.chart import chart_blocks
from refclass.core.present.findings import findings_section, set_aside
from refclass.core.present.layout import as_frames, as_text
from tests.cohort import cohort


def test_the_counts_of_suspect_rows_are_said_to_add_up():
    report = {
        "rows": 1000,
        "rows_left_out": 30,
        "rows_left_out_by_audit": 20,
        "rows_weighed_down": 70,
        "rows_under_half_weight": 55,
        "rows_with_blanked_cells": 12,
        "weight_removed": 0.061,
    }
    assert set_aside(report) == (
        "Of 1,000 rows, 30 were left out, 70 were weighed down, 900 were counted in full. Findings "
        "account for 20 of those left out. In all, 6.1% of the table’s weight was removed. A row "
        "with under half of its weight, or none, is not trusted: that is 55 rows. In 12 of those "
        "that were learnt from, a cell was read as blank."
    )


def test_a_chart_leaves_out_the_totals_that_nested_lines_cannot_reach():
    def line(feature, points, low=None, high=None, levels=None):
        return locals() | {"text": feature}

    lines = [
        line("age", 2, low=65),
        line("age", 1, low=80),
        line("age", 5, high=1),
        line("ward", 4, levels=["icu"]),
    ]
    record = {"risk": 0.1, "size": 0, "positives": 0, "rate": None}
    totals = [record | {"points": total} for total in range(13)]
    model = {"target": "death", "positive_label": "1", "decision_threshold": 0.5, "options": {}}
    blocks = chart_blocks({"lines": lines, "totals": totals, "performance": None}, model)
    assert list(as_frames(blocks)["totals"]["Total"]) == [0, 2, 3, 4, 5, 6, 7, 9]


def test_a_stored_evaluation_by_record_number_names_no_patient():
    """An earlier release gave figures by any column, and did not count a group's patients."""
    (X, y), (later, outcomes) = (
        (table.drop(columns=["mrn", "outcome"]), table["outcome"])
        for table in (cohort(), cohort(seed=1))
    )
    model = PersonalizedClassifier(positive_label="sick").fit(X, y)
    found = model.evaluate(later, outcomes, by="sex")
    groups = [replace(one, level=f"P-{one.level}", by=None) for one in found.groups]
    assert "P-female" in model.report(evaluations=[replace(found, groups=groups)])
    assert "P-female" not in model.report(evaluations=[replace(found, groups=groups, by="mrn")])


def test_a_code_that_training_kept_is_told_how_to_be_blanked():
    kept = {"code": "missing_code", "message": "insulin is 0.", "remedy": "none", "picture": None}
    text = as_text([findings_section({"items": [kept], "looked_for": []})])
    assert text.endswith("as they are. If it is one, declare it with missing_values.")
    assert "remedy" not in text


def test_how_the_table_was_read_is_no_concern_of_the_summary():
    table = cohort().drop(columns="mrn")
    table.loc[:1, "ward"] = "burns"
    model = RobustHalfspaceClassifier(positive_label="sick").fit(table, table.pop("outcome"))
    summary, _, data = model.report().partition("How the table was read")
    assert "in under five patients" in data
    assert "in under five patients" not in summary
