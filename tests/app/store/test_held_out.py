import numpy as np
import pytest
from refclass.core.training.personalized_estimator import PersonalizedClassifier
from refclass.core.training.robust_estimator import RobustHalfspaceClassifier

from refclass.app.store.folders import Folder
from refclass.app.store.held_out import load_held_out, save_held_out
from refclass.core.metrics.held_out import at_threshold
from tests.cohort import cohort


@pytest.mark.parametrize("learner", [PersonalizedClassifier, RobustHalfspaceClassifier])
def test_stored_risks_give_the_card_of_a_training_at_another_threshold(learner, tmp_path):
    table, folder = cohort(150), Folder(tmp_path, "a version")
    given = table[["age", "creatinine"]], table["outcome"], np.arange(150) // 2
    first, second = (
        learner(decision_threshold=threshold).fit(*given, validate_by=np.arange(150) // 50)
        for threshold in (0.5, 0.2)
    )
    save_held_out(folder, first._held_out)
    folder.seal()
    assert first.card_ != second.card_ == at_threshold(first.card_, load_held_out(folder), 0.2)
