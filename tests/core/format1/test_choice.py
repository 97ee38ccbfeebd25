"""The choice of the shown pair, on a table small enough to count by eye."""

import numpy as np
import pytest

from refclass.core.additive.sample import Sample
from refclass.core.format1.choice import Chooser, Preferences
from refclass.core.linear.rules import Rules, join

# Of 200 rows in order of severity, all above 0.8 are sick, and every third from 0.3 up.
SEVERITY = np.linspace(0, 1, 200, dtype=np.float32)
SICK = (SEVERITY > 0.8) | ((SEVERITY > 0.3) & (np.arange(200) % 3 == 0))
SAMPLE = Sample(SEVERITY[:, None], SICK, np.ones(200, dtype=np.float32))


def shown_rule(cuts, severity, positive, threshold=0.5, pooled_shift=0.0, **preferences):
    """Every rule is `severity ≥ cut`, has an equal vote, and has all rows for its class."""
    count = len(cuts)
    rules = Rules(np.zeros((count, 1), dtype=int), np.ones((count, 1)), -np.array(cuts))
    constants = Rules(np.zeros((2, 1), dtype=int), np.zeros((2, 1)), np.array([-1.0, 1.0]))
    versions = join([rules, rules.cut_at(pooled_shift), constants])
    normals, votes = np.ones((count, 1), dtype=np.float32), np.full(count, 1 / count)
    chooser = Chooser(versions, SAMPLE, threshold, Preferences(**preferences))
    margins = versions.margins_of(np.array([severity]))
    return versions.take([chooser.choose(votes, normals, np.zeros(count), margins, positive)[0]])


@pytest.mark.parametrize(("threshold", "cut"), [(0.5, 0.8), (0.1, 0.3)])
def test_the_rule_is_chosen_for_the_thresholds_trade_off(threshold, cut):
    assert -shown_rule([0.3, 0.8], 0.9, True, threshold).offsets[0] == cut


def test_a_rule_that_divides_its_class_beats_a_slightly_better_one_that_does_not():
    never_yes, dividing = 2.0, 0.2
    assert (dividing <= SEVERITY[~SICK]).sum() > SICK.sum()
    assert -shown_rule([never_yes, dividing], 0.1, False).offsets[0] == dividing
    assert -shown_rule([never_yes, dividing], 0.1, False, division=0).offsets[0] == never_yes


def test_where_no_rule_agrees_at_its_own_cut_the_pools_cut_is_shown():
    assert -shown_rule([0.8], 0.7, True, pooled_shift=-0.2).offsets[0] == pytest.approx(0.6)


@pytest.mark.parametrize(("severity", "positive"), [(0.1, True), (0.9, False)])
def test_the_shown_rule_gives_the_prediction_even_if_no_cut_agrees(severity, positive):
    assert (shown_rule([0.8], severity, positive).margins_of(np.array([severity])) >= 0) == positive
