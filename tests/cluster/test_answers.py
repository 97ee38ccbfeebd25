"""A patient gets one answer, whoever they are explained with, and wherever."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from joblib import Parallel, delayed

from refclass.app.workers import cluster
from tests.core.explain.test_personalized import model, patients
from tests.servers import Dask


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with Dask(tmp_path_factory.mktemp("dask")) as running:
        yield running.start(1)


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=8)
@given(
    chunks=st.lists(st.lists(patients, min_size=1, max_size=12), min_size=2, max_size=3),
    index=st.integers(0, 3),
)
def test_a_patient_gets_the_same_answer_alone_in_a_batch_and_on_dask(dask, chunks, index):
    fitted, everyone = model(index), [patient for chunk in chunks for patient in chunk]
    with cluster.backend(dask.address):
        remote = Parallel()(delayed(fitted.explain_all)(pd.DataFrame(chunk)) for chunk in chunks)
    alone = [fitted.explain(patient) for patient in everyone]
    assert fitted.explain_all(pd.DataFrame(everyone)) == alone
    assert [answer for chunk in remote for answer in chunk] == alone
