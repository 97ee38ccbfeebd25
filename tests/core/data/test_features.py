import numpy as np
import pandas as pd
import pytest

from refclass.core.data.columns import UNSEEN
from refclass.core.data.declarations import Declaration
from refclass.core.data.features import learn_features, without_rare_levels
from refclass.core.data.frames import read_patients
from refclass.core.notices import InputError

TABLE = pd.DataFrame(
    {
        "ward": ["icu", "icu", "medical", "surgical", None],
        "age": [40, 50, None, 90, 60],
        "sex": ["f", "m", "m", "m", "f"],
    }
)
FEATURES, CELLS = learn_features(TABLE, {})


def test_a_table_expands_into_numbers_levels_and_missing_flags():
    assert dict(zip(FEATURES.titles, FEATURES.values(CELLS).T.tolist(), strict=True)) == {
        "age": [40, 50, 55, 90, 60],
        "[age is missing]": [0, 0, 1, 0, 0],
        "[sex is m]": [0, 1, 1, 1, 0],
        "[ward is icu]": [1, 1, 0, 0, 0.5],
        "[ward is medical]": [0, 0, 1, 0, 0.25],
        "[ward is surgical]": [0, 0, 0, 1, 0.25],
        "[ward is missing]": [0, 0, 0, 0, 1],
    }


def test_one_feature_alone_has_the_same_values():
    alone = [FEATURES.values_of(feature, CELLS) for feature in range(7)]
    np.testing.assert_array_equal(alone, FEATURES.values(CELLS).T)


def test_a_patient_is_read_as_their_row_was():
    cells = FEATURES.read_patient({"sex": "M ", "age": "50", "ward": "ICU", "mrn": 7}, ["mrn"])
    np.testing.assert_array_equal(cells, CELLS[1])


def test_an_unseen_level_is_none_of_the_known_ones_and_earns_a_warning():
    cells = FEATURES.read_patient({"sex": "m", "age": 50, "ward": "dental"})
    assert FEATURES.values(cells)[3:].tolist() == [0, 0, 0, 0]
    assert [notice.code for notice in FEATURES.notices(cells)] == ["unseen_level"]


@pytest.mark.parametrize(
    ("patient", "message"),
    [({"Aeg": 50}, "nearest known one is 'age'"), ({"age": None}, "no values")],
)
def test_a_bad_patient_is_refused_with_the_remedy(patient, message):
    with pytest.raises(InputError, match=message):
        FEATURES.read_patient(patient)


def test_a_refusal_names_every_bad_field():
    with pytest.raises(InputError) as caught:
        FEATURES.read_patient({"sex": "m", "age": "old", "wrad": "ICU"})
    assert [fault.field for fault in caught.value.faults] == ["wrad", "age"]
    assert "'wrad'" in str(caught.value)
    assert "'age'" in str(caught.value)


def test_a_map_of_some_columns_is_the_map_that_they_alone_would_give():
    table = pd.DataFrame({"z": [1.0, 2, None, 4], "sex": list("fmfm"), "age": [50.0, 60, 70, 80]})
    features, cells = learn_features(table, {})
    alone, its_cells = learn_features(table[["z", "age"]], {})
    assert features.only([0, 2]) == alone
    np.testing.assert_array_equal(cells[:, [0, 2]], its_cells)


def ward_features(**declared):
    random = np.random.default_rng(0)
    table = {
        "age": random.integers(18, 96, 300),
        "weight": random.normal(78, 15, 300).round(1),
        "height": random.normal(170, 9, 300).round(),
        "temperature": random.normal(37.2, 0.8, 300).round(1),
        "glucose": random.lognormal(4.8, 0.35, 300).round(),
        "ferritin": random.lognormal(5, 1.4, 300).round(),
        "base_excess": random.normal(0, 4, 300).round(1),
    }
    return learn_features(pd.DataFrame(table), declared)[0]


def test_every_implausible_cell_is_refused_by_name():
    patient = {"age": 630, "weight": 78_000, "height": 1.7, "temperature": 98.6, "glucose": -5}
    with pytest.raises(InputError) as caught:
        ward_features().read_patient(patient)
    assert caught.value.code == "implausible_value"
    assert [fault.field for fault in caught.value.faults] == list(patient)


@pytest.mark.parametrize(
    ("name", "cells", "wrong", "true"),
    [
        ("birth_weight", [700, 2900, 3300, 3600, 5000], 3.2, 450),
        ("cholesterol", [126, 200, 240, 280, 560], 5.2, 60),
        ("pulse", [38, 70, 84, 110, 190], 1.2, 0),
        ("patient_age", [1, 12, 30, 55, 88], 630, 104),
        ("bmi", [15.123456, 24.1, 28.2, 33.3, 48.654321], -2, 12),
    ],
)
def test_a_value_in_another_unit_is_refused_and_a_true_extreme_is_not(name, cells, wrong, true):
    features, _ = learn_features(pd.DataFrame({name: cells}), {})
    with pytest.raises(InputError, match=name):
        features.read_patient({name: wrong})
    assert features.read_patient({name: true}).tolist() == [true]
    assert features.implausible(np.array([[wrong], [true]])).tolist() == [[True], [False]]


@pytest.mark.parametrize("name", ["weight_kg", "Weight (kg)", "Weight [kg]"])
def test_a_value_may_carry_the_unit_that_its_columns_name_gives(name):
    features, _ = learn_features(pd.DataFrame({name: [60, 75, 90]}), {})
    assert features.read_patient({name: "70 kg"}).tolist() == [70]


def test_true_extremes_are_read_and_earn_warnings():
    features = ward_features()
    patient = {"age": 112, "weight": 260, "height": 120, "temperature": 27, "glucose": 1_500}
    cells = features.read_patient(patient | {"ferritin": 100_000, "base_excess": -30})
    assert [notice.code for notice in features.notices(cells)] == ["out_of_range"] * 7


def test_a_declared_limit_takes_the_place_of_the_plausible_one():
    assert 700 in ward_features(weight=Declaration(max=700)).read_patient({"weight": 700})


def test_a_table_has_its_implausible_cells_blank_and_stays_as_it_was():
    table = pd.DataFrame({"age": [50.0, 630, 70]})
    cells, notices = read_patients(FEATURES.only([1]), table)
    np.testing.assert_array_equal(cells[:, 0], [50, np.nan, 70])
    assert "implausible_value" in [notice.code for notice in notices]
    assert table["age"][1] == 630


def test_a_level_of_under_five_patients_is_forgotten_however_many_rows_it_has():
    table = pd.DataFrame({"ward": ["a"] * 5 + ["b"] * 8 + ["c"] * 6 + ["d"]})
    patients = np.array([*range(5), *[5, 6] * 4, *range(7, 14)])
    before, cells = learn_features(table, {})
    features, cells, [notice] = without_rare_levels(before, cells, patients)
    assert features.columns[0].levels == ("a", "c")
    assert cells[:, 0].tolist() == [0] * 5 + [UNSEEN] * 8 + [1] * 6 + [UNSEEN]
    np.testing.assert_array_equal(features.read_table(table), cells)
    assert notice.code == "rare_levels"
    assert before.rare_levels(len(table)) == {"ward": {"d"}}


def test_words_among_numbers_may_be_declared_blank():
    table = pd.DataFrame({"potassium": ["4.1", "haemolysed", "5.0", "not done"]})
    features, cells = learn_features(table, {"potassium": Declaration(words_missing=True)})
    np.testing.assert_array_equal(cells[:, 0], [4.1, np.nan, 5, np.nan])
    assert features.reading_notices({"potassium": "clotted"})[0].code == "read_as_missing"
    with pytest.raises(InputError, match="finite number"):
        features.read_patient({"potassium": "4..1"})


@pytest.mark.parametrize("mark", ["0, 999", "0,999", "-9; 999"])
def test_several_numbers_as_one_missing_value_are_refused(mark):
    with pytest.raises(InputError, match="several numbers"):
        learn_features(TABLE, {"age": Declaration(missing_values=(mark,))})


def test_a_model_of_fractions_reads_a_percentage():
    features, _ = learn_features(pd.DataFrame({"ejection": [0.25, 0.4, 0.65]}), {})
    assert features.read_patient({"ejection": "35%"}).tolist() == [0.35]


@pytest.mark.parametrize("name", ["ward", "bp"])
def test_an_endless_text_is_refused_by_its_column(name):
    features, _ = learn_features(pd.DataFrame({"ward": ["a", "b"], "bp": ["120/80", "140/90"]}), {})
    with pytest.raises(InputError, match=f"'{name}.* has over 10,000 characters"):
        features.read_patient({name: "x" * 10_001})
