import pytest

from refclass import PersonalizedClassifier
from tests.cohort import cohort


@pytest.fixture(scope="session")
def inputs():
    return cohort().drop(columns=["mrn", "outcome"])


@pytest.fixture(scope="session")
def sick():
    return (cohort()["outcome"] == "sick").to_numpy()


@pytest.fixture(scope="session")
def newcomers():
    return cohort(30, seed=1).drop(columns=["mrn", "outcome"])


@pytest.fixture(scope="session")
def fitted(inputs, sick):
    return PersonalizedClassifier().fit(inputs, sick)
