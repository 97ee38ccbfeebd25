"""What it costs to show a patient a rule with a class. Algorithm 3 takes the least.

At a threshold t, an alert on a row of risk p gains p / 2t − (1 − p) / (2 − 2t), and a decision's
*regret* is what it loses to the better one. The model's risks stand in for the outcomes, so that no
class can chase their luck. A pair costs its rule's mean regret in its class, and the parts below.
"""

import numpy as np

from refclass.core.data.arrays import Floats
from refclass.core.explain.choices import CLASS_DRIVERS, CLASS_SHARES, RULE_DRIVERS
from refclass.core.explain.strata import Strata

# Two regrets are partly taken off. Without them, every class would seek the easy patients.
BASELINE = 0.6  # of the best two-variable model's on the whole table, which the paper would beat
ONE_ANSWER = 0.08  # of that of one answer for the whole class
DISTANCE = 0.14  # from the patient's risk to the mean on their side, whose record they are shown
NARROWNESS = 0.012  # over the root of the class's share of all patients
RULE_TERM, CLASS_TERM = 0.001, 0.003  # each condition
NO_MAIN_DRIVER = 0.02  # neither the rule nor the class names it
LOPSIDED, LEAST_SIDE = 0.04, 0.07  # one side of the rule has under this share of the members
SHORT_RECORD, LEAST_RECORDS = 1.0, (20, 5.5)  # fewer patients on their own side, or on the other
BARRED = 1e6

SIZE, SAME, OTHER, LOSS, GAIN, RISK, SAME_SPARE, OTHER_SPARE = range(8)


def _penalties() -> Floats:
    """Return what a pair costs for its columns, by the masks of its rule's and class's drivers."""
    rules, classes = np.arange(2**RULE_DRIVERS)[:, None], np.arange(2**CLASS_DRIVERS)
    terms = RULE_TERM * np.bitwise_count(rules) + CLASS_TERM * np.bitwise_count(classes)
    unnamed, shared = (rules | classes) & 1 == 0, rules & classes > 0
    return np.asarray(terms + NO_MAIN_DRIVER * unnamed + BARRED * shared, np.float32)


PENALTIES = _penalties()


class Costs:
    """For patients with one prediction. A pair's cost follows from eight sums over its members."""

    def __init__(self, strata: Strata, threshold: float, positive: bool, n_patients: int) -> None:
        shares, risks = strata.shares, strata.risks
        gains = shares * (risks / (2 * threshold) - (1 - risks) / (2 - 2 * threshold))
        best = np.maximum(gains, 0)
        values = np.zeros((8, 3, len(shares)))
        members, by_baseline, on_side = values.transpose(1, 0, 2)
        members[SIZE] = members[OTHER] = on_side[SAME] = on_side[SAME_SPARE] = shares
        on_side[OTHER] = on_side[OTHER_SPARE] = -shares
        members[SAME_SPARE], members[OTHER_SPARE] = -LEAST_SIDE * shares, (1 - LEAST_SIDE) * shares
        members[LOSS] = (1 - BASELINE - ONE_ANSWER) * best - (0 if positive else gains)
        by_baseline[LOSS], on_side[LOSS] = BASELINE * gains, -gains if positive else gains
        members[GAIN], on_side[RISK] = ONE_ANSWER * gains, shares * risks
        self.values = strata.exact(values.reshape(8, -1))
        """(8, 3 × n_strata): what a member adds to each sum; what it adds besides if the baseline
        alerts on it; and besides, if it lies on the patient's side of the rule."""
        self.of_class, self.of_side = map(
            np.ascontiguousarray, np.hsplit(self.values, [-len(shares)])
        )
        self._least = [min(count / n_patients, 0.2) for count in LEAST_RECORDS]

    def losses(self, sums: Floats) -> Floats:
        """Return the members' summed regret, less those parts of the other two."""
        return sums[LOSS] + np.maximum(sums[GAIN], 0)

    def shared(self, sums: Floats) -> tuple[Floats, Floats]:
        """Return the cost that is the same for every patient, and the mean risk on their side."""
        size, same = np.maximum(sums[:OTHER], np.float32(1e-9))
        costs = self.losses(sums) / size + NARROWNESS / np.sqrt(size)
        costs[np.minimum(sums[SAME_SPARE], sums[OTHER_SPARE]) < 0] += LOPSIDED
        costs[(same < self._least[0]) | (sums[OTHER] < self._least[1])] += SHORT_RECORD
        costs[size < CLASS_SHARES[0]] = BARRED
        return costs, sums[RISK] / same

    def of(self, sums: Floats, penalties: Floats, risks: Floats) -> Floats:
        """sums: (8, n_patients, n_rules, n_classes). risks: (n_patients, 1, 1), their own."""
        costs, means = self.shared(sums)
        return costs + penalties + DISTANCE * np.abs(means - risks)
