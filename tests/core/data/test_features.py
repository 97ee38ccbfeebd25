import numpy as np
import pandas as pd
import pytest

from refclass.core.data.features import learn_features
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
