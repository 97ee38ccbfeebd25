import numpy as np
import pytest

from refclass import PersonalizedClassifier, RobustHalfspaceClassifier, load
from tests.cohort import cohort


def errors(card):
    """Return the error of the model, of each baseline and of each site, with its interval."""
    parts = (card, *card.baselines, *card.validation.groups)
    return np.array([[*vars(part.performance.error).values()] for part in parts])


@pytest.mark.parametrize("learner", [PersonalizedClassifier, RobustHalfspaceClassifier])
def test_stored_risks_give_the_card_of_a_training_at_another_threshold(learner, tmp_path):
    table = cohort(150)
    given = table[["age", "creatinine"]], table["outcome"], np.arange(150) // 2
    first, second = (
        learner(decision_threshold=threshold).fit(*given, validate_by=np.arange(150) // 50)
        for threshold in (0.5, 0.2)
    )
    first.save(tmp_path / "model")
    revised = load(tmp_path / "model").revise(decision_threshold=0.2)
    assert errors(revised.card_) == pytest.approx(errors(second.card_))
    assert errors(first.card_) != pytest.approx(errors(second.card_))
