import numpy as np
import pandas as pd
import pytest

from refclass.core.data.features import learn_features
from refclass.core.data.patients import patient_column
from tests.app.tables.uploads import upload

ROWS = np.arange(120)
THREE_EACH = 101 + ROWS // 3


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"patient_id": THREE_EACH}, "patient_id"),
        ({"mrn": [f"H{70_000 + n}" for n in THREE_EACH]}, "mrn"),
        ({"hospital_number": THREE_EACH}, "hospital_number"),
        ({"id": THREE_EACH}, "id"),
        *(({name: THREE_EACH}, name) for name in ("RANDID", "idnum", "patient_sk", "pseudonym")),
        ({"participant_id": 1 + ROWS // 20}, "participant_id"),
        ({"hadm_id": 5_000 + ROWS // 2, "subject_id": THREE_EACH}, "subject_id"),
        ({"patient_id": 101 + ROWS, "visit_id": THREE_EACH}, None),
        ({"provider_id": THREE_EACH, "zip": 10_001 + ROWS % 31, "site_id": ROWS % 12}, None),
        ({}, None),
    ],
)
def test_repeated_patient_ids_are_found_in_a_frame_and_in_a_file(columns, expected):
    table = pd.DataFrame({"age": 40 + ROWS % 47, **columns})
    assert patient_column(table) == upload(table).summary.patient_column() == expected


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("patient_id", [101, 102, 103, 104], "identifier"),
        ("PatientID", [1.1, 2.1, 3.1], "identifier"),
        ("subject", ["S01", "S02", "S03"], "identifier"),
        ("provider_id", range(300, 330), "identifier"),
        ("race_concept_id", [8527, 8516, 38003563], "category"),
        ("gender_concept_id", [8507, 8532], "category"),
        ("drug_concept", [1112807, 1308216, 19078461], "category"),
        ("admission_type_id", range(1, 9), "category"),
        ("snomed_code", [22298006, 38341003, 44054006], "category"),
        ("hospitalid", range(50, 58), "category"),
        ("itemid", [50912, 50971, 220045], "category"),
        ("zip", [10001, 10453, 60614], "category"),
        ("hospital_number", range(4000, 6000, 77), "identifier"),
        ("patientunitstayid", range(141168, 142000, 7), "identifier"),
        ("id_paciente", range(1, 31), "identifier"),
        ("fluid", range(100, 3000, 31), "number"),
        (
            "patient_type",
            [f"Okafor, {a}" for a in ("Ada", "Bo", "Cy", "Di", "Ed", "Flo")],
            "identifier",
        ),
        ("patient_class", [f"{a}a {b}ov" for a in "bdklm" for b in "prstv"], "identifier"),
        ("patient_group", [f"Group {a}" for a in "ABCDEFGH"], "category"),
        ("pid", [0, 1], "number"),
        ("visit_number", [1, 2, 3, 4], "number"),
        ("patient_class", [f"{a} Okafor" for a in ("Mary", "John", "Ana", "Ivan")], "identifier"),
        ("ward", [f"Smith, {a}" for a in ("Mary", "John", "Ana", "Ivan")], "identifier"),
        ("patient_class", ["Inpatient", "Day Case", "Emergency"], "category"),
    ],
)
def test_an_id_is_never_a_number_in_a_frame_or_in_a_file(name, cells, kind):
    table = pd.DataFrame({name: np.resize(list(cells), 120), "age": 40 + ROWS % 47})
    column = learn_features(table, {})[0].columns[0]
    learnt = column.type if column.levels or column.type == "number" else "identifier"
    assert learnt == upload(table).summary.column(name).type == kind
