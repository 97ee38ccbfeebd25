import numpy as np
import pandas as pd
import pytest
from dcurves import dca
from scipy.special import expit

from refclass.core.data.outcome import Outcome
from refclass.core.metrics.decisions import decision_curve


@pytest.mark.parametrize(("baseline", "lowest"), [(-1, 0.01), (-4.5, 0.001)])
def test_net_benefits_match_dcurves_also_where_risks_tie_with_a_threshold(baseline, lowest):
    rng = np.random.default_rng(0)
    risks = expit(rng.normal(baseline, 1.2, 800)).round(2)
    outcome = rng.random(800) < risks
    curve = pd.DataFrame(decision_curve(Outcome.of(outcome), risks, 0.125))
    assert curve["threshold"].iloc[[0, -1]].tolist() == [lowest, 0.99]
    assert 0.125 in curve["threshold"].tolist()
    table = pd.DataFrame({"sick": outcome.astype(int), "risk": risks})
    expected = dca(table, "sick", ["risk"], curve["threshold"].tolist()).groupby("model")
    own, everyone = expected.get_group("risk"), expected.get_group("all")
    np.testing.assert_allclose(curve["net_benefit"], own["net_benefit"], atol=1e-12)
    np.testing.assert_allclose(curve["treat_all"], everyone["net_benefit"], atol=1e-12)
    np.testing.assert_allclose(curve["true_positives"] / 800, own["tp_rate"], atol=1e-12)
    np.testing.assert_allclose(curve["false_positives"] / 800, own["fp_rate"], atol=1e-12)
