import numpy as np
import pytest

from tests.cohort import cohort


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"validate_by": "ward", "features": ["age", "ward"]}, "validate_by_reused"),
        ({"validate_by": "mrn"}, "too_many_levels"),
        ({"validate_by": "outcome"}, "target_reused"),
        ({"validate_by": "wart"}, "unknown_column"),
    ],
)
def test_a_column_that_cannot_validate_is_refused_before_a_job(server, dataset, options, code):
    assert server.post("/train", server.order(dataset, **options), 422)["code"] == code


def test_dates_of_unknown_order_are_not_taken_for_sites(server):
    days = np.resize(["01/02/2021", "03/04/2021", "05/06/2021", "07/08/2021"], 300)
    job = server.submit(server.upload(cohort().assign(admitted=days)), validate_by="admitted")
    assert server.finish(job, "failed")["error"]["code"] == "dates_unread"
