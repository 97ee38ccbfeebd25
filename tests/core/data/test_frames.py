import pandas as pd
import pytest

from refclass.core.data.features import learn_features
from refclass.core.data.frames import read_patients
from refclass.core.notices import InputError


def test_a_refused_table_names_every_bad_column():
    features, _ = learn_features(pd.DataFrame({"age": [40, 60], "urea": [4.0, 9.0]}), {})
    with pytest.raises(InputError, match=r"'age'.*'urea'"):
        read_patients(features, pd.DataFrame({"age": ["old"], "urea": ["high"]}))


def test_codes_that_a_frame_loses_the_zeros_of_earn_a_warning():
    table = pd.DataFrame({"icd9_main": ["007", "7", "70"], "dose": ["0.5", "0", "10"]})
    found = learn_features(table, {})[0].training_notices(table)
    assert [(notice.code, notice.feature) for notice in found] == [("leading_zeros", "icd9_main")]
