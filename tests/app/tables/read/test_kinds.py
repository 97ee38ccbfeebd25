import numpy as np
import pandas as pd
import pytest

from tests.app.tables.uploads import upload, ward, warning

N = 120
RANDOM = np.random.default_rng(1)
DAYS = pd.date_range("2024-01-01", periods=N, freq="2D")
DATE_FORMS = ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d %b %Y", "%d%b%Y", "%Y%m%d", "%FT%TZ"]
SURNAMES = [f"{start}{middle}ic" for start in "BDKZ" for middle in ("ab", "er", "ov", "ul", "in")]
COMPLAINTS = [
    f"{part} {trouble}"
    for part in ("Hip", "Knee", "Wrist", "Ankle")
    for trouble in ("Fracture", "Pain", "Sprain")
]
PEOPLE = {
    "surname first": [f"{name}, Teo" for name in SURNAMES[:12]],
    "full names": [f"{given} {name}" for given in ("Ilo", "Uma") for name in SURNAMES],
    "names with many rows each": [f"Ilo {name}" for name in SURNAMES[:12]],
    "names in capitals": [f"UMA {name.upper()}" for name in SURNAMES[:12]],
    "initials": [f"T. {name}" for name in SURNAMES[:12]],
    "Chinese names": [surname + given for surname in "王李张刘" for given in ("伟", "娜", "小明")],
    "known given names": ["mary ott", "John Ekk", "Ahmed Ruz", "Ilo Vant", "Uma Zed"],
    "one word each": [f"{name}{end}" for name in SURNAMES for end in "ao"],
    "short phones": [f"555-01{n:02}" for n in range(12)],
    "long phones": [f"(617) 555-01{n:02}" for n in range(4)],
    "phones as numbers": [6175550100 + 7919 * n for n in range(40)],
    "emails": [f"{name}@example.org" for name in SURNAMES[:6]],
    "addresses": [f"{n} Mill Road" for n in range(1, 9)],
}
ICD_10 = [f"{'CEIJKN'[n % 6]}{10 + n % 80}.{n % 7}" for n in range(N)]
COLUMNS = [
    *(("identifier", "who", np.resize(cells, N)) for cells in PEOPLE.values()),
    ("category", "who", np.resize(["Heart Failure", "Renal Failure", "Septic Shock"], N)),
    ("category", "income", np.resize(["500-1000", "1000-2000", "2000-5000"], N)),
    ("identifier", "seen", np.resize(PEOPLE["names with many rows each"], N)),
    ("identifier", "next_of_kin", np.resize(PEOPLE["full names"][:4], N)),
    ("identifier", "surgeon", np.resize(SURNAMES[:12], N)),
    ("category", "contact", np.resize(["Phone", "Letter", "Video"], N)),
    ("category", "reason", np.resize(COMPLAINTS, N)),
    ("number", "charge", [f"EUR {7 * n}" for n in range(N)]),
    ("number", "charge", [f"CHF {7 * n}.00" for n in range(N)]),
    ("category", "ana", np.resize(["1:20", "1:40", "1:80", "1:160", "negative"], N)),
    ("date", "seen_at", np.resize(["1:20", "1:40", "9:15", "13:05"], N)),
    ("category", "hospital", np.resize([f"{name} General" for name in SURNAMES], N)),
    ("category", "code", ICD_10),
    ("category", "code", np.resize(["250.1", "401.9", "428.0", "V58.6"], N)),
    ("category", "icd9", np.resize([f"{n * 13:04}" for n in range(70)], N)),
    ("category", "diagnosis_id", np.resize(np.arange(300, 370), N)),
    ("number", "age_at_diagnosis", RANDOM.integers(20, 90, N)),
    ("number", "LV ID (mm)", np.arange(N) * 7 % 121 + 20),
    ("number", "LV ID", np.arange(N) * 7 % 121 + 20),
    ("number", "red cells", RANDOM.integers(350, 600, N) * 10**7),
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
        [said] = [notice.code for notice in read.plan().warnings if notice.feature == name]
        assert said in ("column_left_out", "grouped_by_patient")


def test_levels_that_differ_by_a_full_stop_earn_a_warning():
    read = upload("age,sex\n1,male\n2,female\n3,male.\n")
    assert "Lines 2 and 4" in warning(read.summary, "similar_levels").message


def test_a_word_among_bounds_is_named():
    read = upload(ward(N, crp=["5", "<5", "10", "20", ">100", "hemolyzed"] * (N // 6)))
    assert "Line 7, column 'crp'" in warning(read.summary, "not_a_number").message


@pytest.mark.parametrize("people", [N, N // 3])
def test_long_numbers_of_one_size_are_record_numbers_unless_they_are_headed_as_amounts(people):
    numbers = np.resize(100_001 + 997 * RANDOM.permutation(900)[:people], N)
    features = upload(ward(N, ref=numbers, total_charges=numbers, plt=numbers)).plan().features
    assert features == ("age", "größe", "site", "total_charges", "plt")
