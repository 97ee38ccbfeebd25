"""What it costs to show a patient a rule with a class. Algorithm 3 takes the least.

At a threshold t, an alert on a row of risk p gains p / 2t − (1 − p) / (2 − 2t), and a decision's
*regret* is what it loses to the better one. The model's risks stand in for the outcomes, so that no
class can chase their luck. A pair costs its rule's mean regret in its class, and the parts below.
"""

import numpy as np

from refclass.core.data.arrays import Floats, Ints
from refclass.core.explain.choices import CLASS_DRIVERS, CLASS_SHARES, RULE_DRIVERS
from refclass.core.explain.strata import Strata

# So much of the best whole-table pair's regret is taken off, or classes would seek easy patients.
BASELINE = 0.6
ONE_ANSWER = 0.07  # of what the rule saves on one answer for the whole class is credited
DISTANCE = 0.14  # from the patient's risk to the mean on their side, whose record they are shown
NARROWNESS = 0.012  # over the root of the class's share of all patients
RULE_TERM, CLASS_TERM = 0.001, 0.003  # each condition
NO_MAIN_DRIVER = 0.02  # neither the rule nor the class names it
# Fines are powers of two, so that they add up exactly.
NO_BETTER = 2**-4  # than one answer for the whole class
LOPSIDED, LEAST_SIDE = 2**-4, 0.07  # one side of the rule has under this share of the members
SHORT_RECORD, LEAST_RECORDS = 1, (20, 5.5)  # fewer patients on their own side, or on the other
BARRED = 2**10

SIZE, SAME, OWN_GAIN, OTHER_GAIN, LOSS, RISK = 0, 1, -4, -3, -2, -1  # places among the sums


def _penalties() -> Floats:
    """Return what a pair costs for its columns, by the masks of its rule's and class's drivers."""
    rules, classes = np.arange(2**RULE_DRIVERS)[:, None], np.arange(2**CLASS_DRIVERS)
    terms = RULE_TERM * np.bitwise_count(rules) + CLASS_TERM * np.bitwise_count(classes)
    unnamed, barred = (rules | classes) & 1 == 0, (rules & classes > 0) | (rules == 0)
    return np.asarray(terms + NO_MAIN_DRIVER * unnamed + BARRED * barred, np.float32)


PENALTIES = _penalties()


class Costs:
    """For patients with one prediction. A pair's cost follows from some sums over its members."""

    def __init__(self, strata: Strata, threshold: float, positive: bool, n_patients: int) -> None:
        shares, risks = strata.shares, strata.risks
        gains = shares * (risks / (2 * threshold) - (1 - risks) / (2 - 2 * threshold))
        member, baseline_alerts, same = np.eye(3)[..., None]
        other, own_gains = member - same, gains if positive else -gains
        regret = member * np.maximum(gains, 0) - (same if positive else other) * gains
        baseline_regret = member * np.maximum(gains, 0) - baseline_alerts * gains
        least_same, least_other = (min(count / n_patients, 0.2) for count in LEAST_RECORDS)
        sums, limits, fines = zip(
            (member * shares, CLASS_SHARES[0], BARRED),
            (same * shares, least_same, SHORT_RECORD),
            (other * shares, least_other, SHORT_RECORD),
            ((same - LEAST_SIDE * member) * shares, 0, LOPSIDED),
            ((other - LEAST_SIDE * member) * shares, 0, LOPSIDED),
            (same * own_gains, 0, NO_BETTER),
            (other * -own_gains, 0, NO_BETTER),
            strict=True,
        )
        rest = regret - BASELINE * baseline_regret, same * shares * risks * DISTANCE
        self.values = strata.exact(np.array([*sums, *rest]).reshape(len(sums) + 2, -1))
        """(n_sums, 3 × n_strata): what a member adds to each sum; what it adds besides if the
        baseline alerts on it; and besides, if it lies on the patient's side of the rule."""
        self.of_class, self.of_side = np.hsplit(self.values, [-len(shares)])
        self.of_gradient = self.values[[SIZE, LOSS]]
        self._limits = np.array(limits, np.float32)[:, None]
        self._fines = np.array(fines, np.float32)

    def shared(self, sums: Floats) -> tuple[Floats, Floats]:
        """Return the cost that all patients share, and `DISTANCE` × the mean risk on their side.

        sums: (n_sums, n_pairs).
        """
        fines = self._fines @ (sums[:LOSS] < self._limits).astype(np.float32)
        size, same = np.maximum(sums[: SAME + 1], 1e-9)
        losses = sums[LOSS] - ONE_ANSWER * np.minimum(sums[OWN_GAIN], sums[OTHER_GAIN])
        return losses / size + NARROWNESS / np.sqrt(size) + fines, sums[RISK] / same

    def of(self, sums: Floats, masks: Ints, risks: Floats) -> Floats:
        """Return the costs, (n_patients, n_pairs).

        masks: each pair's place in `PENALTIES`. risks: (n_patients, 1), times `DISTANCE`.
        """
        costs, means = self.shared(sums.reshape(len(sums), -1))
        costs += PENALTIES.take(masks.ravel())
        return costs.reshape(len(risks), -1) + np.abs(means.reshape(len(risks), -1) - risks)
