"""The ranking of columns, where it is known which of them matter."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from refclass.core.additive.learning import learn_risk
from refclass.core.additive.selection import rank_columns
from refclass.core.data.cohort import Cohort
from refclass.core.data.features import learn_features
from refclass.core.data.outcome import Outcome


def ranked(inputs, outcome, most):
    cohort = Cohort(*learn_features(inputs, {}), Outcome.of(outcome), "no", "yes", "outcome")
    ranking = rank_columns(learn_risk(cohort, sparsity=2, seed=0), cohort, most)
    return list(inputs.columns[list(ranking.columns)]), ranking, cohort.cells


def test_a_twin_of_the_best_column_ranks_below_a_weaker_one_that_adds_more():
    rng = np.random.default_rng(0)
    kidney, age, noise, slight = rng.normal(size=(4, 2000))
    inputs = pd.DataFrame({"noise": noise, "age": age, "urea": kidney, "creatinine": kidney})
    inputs["urea"] += 0.05 * slight
    outcome = rng.random(2000) < expit(2 * kidney + 0.6 * age)
    names, ranking, cells = ranked(inputs.assign(site=1.0), outcome, most=9)
    assert names[0] in ("urea", "creatinine")
    assert names[1] == "age"
    assert sorted(names) == ["age", "creatinine", "noise", "site", "urea"]
    assert ranking.risks(cells)[-1] == pytest.approx(expit(ranking.risk.log_odds(cells)), abs=0.01)


def test_columns_that_matter_only_together_come_first():
    inputs = pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 6)), columns=list("abcdef"))
    outcome = ((inputs["c"] > 0) ^ (inputs["e"] + inputs["f"] > 0)).to_numpy()
    assert set(ranked(inputs, outcome, most=3)[0]) == {"c", "e", "f"}
