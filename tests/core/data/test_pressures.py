import numpy as np
import pandas as pd
import pytest

from refclass.core.data.declarations import ColumnDeclaration
from refclass.core.data.features import learn_features
from refclass.core.data.frames import read_patients
from tests.app.tables.uploads import upload, ward

CELLS = ["120/80", "145 / 95 mmHg", None, "n/a", "90/60 (70)"]
NUMBERS = [[120, 80], [145, 95], [np.nan] * 2, [np.nan] * 2, [90, 60]]


def test_a_frames_blood_pressure_is_two_numbers():
    table = pd.DataFrame({"bp": CELLS})
    features, cells = learn_features(table, {})
    assert [column.name for column in features.columns] == ["bp systolic", "bp diastolic"]
    np.testing.assert_array_equal(cells, NUMBERS)
    np.testing.assert_array_equal(read_patients(features, table)[0], NUMBERS)


@pytest.mark.parametrize(
    "patient", [{"bp": "130/85"}, {"bp": "130/85 mmHg"}, {"bp systolic": 130, "bp diastolic": 85}]
)
def test_a_patient_may_give_the_pair_or_its_halves(patient):
    features, _ = learn_features(pd.DataFrame({"bp": CELLS}), {})
    assert features.read_patient(patient).tolist() == [130, 85]


def test_a_files_blood_pressure_is_followed_by_its_halves():
    read = upload(pd.DataFrame({"bp": CELLS, "age": range(60, 65)}))
    assert read.summary.names == ("bp", "bp systolic", "bp diastolic", "age")
    assert read.cells("bp diastolic") == [80, 95, None, None, 60]
    assert read.cells("age") == [60, 61, 62, 63, 64]
    assert read.summary.parts_for(["age", "bp"]) == ["age", "bp systolic", "bp diastolic"]


@pytest.mark.parametrize("cells", [["20/20", "20/40"], ["11/24", "12/24"], ["160/25", "80/12"]])
def test_acuities_months_and_doses_are_no_pressures(cells):
    features, _ = learn_features(pd.DataFrame({"x": cells * 3}), {})
    assert [column.type for column in features.columns] == ["category"]


def test_what_is_declared_of_a_pressure_holds_for_its_halves():
    read = upload(ward(bp=["120/80", "135/85", "150/95", "not done"] * 10))
    table = read.frame(columns={"bp": ColumnDeclaration(words_missing=True)})
    np.testing.assert_array_equal(table["bp systolic"][:4], [120, 135, 150, np.nan])


@pytest.mark.parametrize("form", ["{} / {}", "{}.0/{}.0", "{}\\{}"])
def test_each_way_to_write_a_pressure_trains(form):
    cells = [form.format(110 + n, 60 + n) for n in range(40)]
    table = upload(ward(bp=cells)).frame()
    assert table.loc[3, ["bp systolic", "bp diastolic"]].tolist() == [113, 63]
