import numpy as np
import pandas as pd
import pytest

from tests.app.tables.uploads import refused, upload, ward, warning

N = 120
RANDOM = np.random.default_rng(1)
DAYS = pd.date_range("2024-01-01", periods=N, freq="2D")
DATE_FORMS = ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d %b %Y", "%d%b%Y", "%Y%m%d", "%FT%TZ"]
COLUMNS = [
    ("identifier", "count", np.arange(1, N + 1)),
    ("identifier", "PatientID", RANDOM.integers(1, 90, N)),
    ("identifier", "code", [f"A-{n}" for n in range(N)]),
    ("identifier", "chart", [f"{n * 7:06d}" for n in range(N)]),
    ("identifier", "ref", RANDOM.integers(10**9, 9 * 10**9, N)),
    ("text", "note", [f"seen on day {n} and sent home" for n in range(N)]),
    *(
        ("identifier", name, RANDOM.integers(100_000, 999_999, N))
        for name in ("PID", "PatNr", "Fallnummer", "pt_no", "chart_number", "CSN")
    ),
    ("identifier", "patient_name", [f"Family {n % 20}" for n in range(N)]),
    ("category", "drug_name", [f"Drug {n % 20}" for n in range(N)]),
    ("text", "comment", [f"see letter {n}" if n < 8 else "" for n in range(N)]),
    ("text", "other", [f"lives at number {n} with a carer" if n < 8 else "" for n in range(N)]),
    ("date", "born", [f"{1 + n % 12}/{1990 + n % 9}" for n in range(N)]),
    ("date", "admit_dt", 23_000 + RANDOM.integers(0, 400, N)),
    ("number", "visit_number", RANDOM.integers(1, 9, N)),
    ("category", "nodes", RANDOM.choice(["0", "1-3", ">3"], N)),
    ("date", "admitted", 45_292 + 2 * np.arange(N)),
    *(("date", "admitted", DAYS.strftime(form)) for form in DATE_FORMS),
    ("empty", "unused", ["NA"] * N),
    ("number", "platelets", RANDOM.integers(20_000, 450_000, N)),
    ("number", "lipid", RANDOM.permutation(400)[:N]),
    ("number", "x", RANDOM.normal(size=N)),
    ("number", "year", RANDOM.integers(1990, 2025, N)),
    ("number", "grade", RANDOM.integers(1, 4, N)),
    ("category", "band", RANDOM.choice(["10-19", "20-29", "30-39"], N)),
    ("category", "pain", RANDOM.choice(["None", "-", "mild"], N)),
]


@pytest.mark.parametrize(("kind", "name", "cells"), COLUMNS)
def test_only_numbers_and_categories_are_learned_from(kind, name, cells):
    read = upload(ward(N, **{name: cells}))
    assert read.summary.column(name).type == kind
    if kind in ("number", "category"):
        assert name in read.plan().features
    else:
        assert name not in read.plan().features
        assert warning(read.plan(), "column_left_out").feature == name


def test_numbers_with_units_are_not_mistaken_for_free_text():
    read = upload(ward(N, dose=[f"{n}.5 mg" for n in range(N)]))
    assert "Line 2, column 'dose'" in warning(read.summary, "not_a_number").message


def test_levels_that_differ_by_a_full_stop_earn_a_warning():
    read = upload("age,sex\n1,male\n2,female\n3,male.\n")
    assert "Lines 2 and 4" in warning(read.summary, "similar_levels").message


def test_a_limit_is_named_though_a_word_stands_beside_it():
    read = upload(ward(N, crp=["5", "<5", "10", "20", ">100", "hemolyzed"] * (N // 6)))
    assert "Line 3, column 'crp'" in warning(read.summary, "not_a_number").message


def test_long_numbers_that_never_repeat_are_used_with_a_warning():
    read = upload(ward(N, ref=100_000 + 997 * RANDOM.permutation(900)[:N]))
    assert warning(read.summary, "maybe_identifier").feature == "ref"
    assert "ref" in read.plan().features
    with refused("id_reused", "'ref'"):
        read.plan(id_column="ref", features=["age", "ref"])
