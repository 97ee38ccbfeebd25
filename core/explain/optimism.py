"""From a class's errors on the rows that chose it to its error on new patients."""

from dataclasses import dataclass

from refclass.core.metrics.intervals import Estimate, wilson

GAP_SHARE = 0.8  # the folds learn from two thirds of the rows, so their gap is the larger
WORTH = 0.5  # of a member, as evidence: the gap is an estimate too


@dataclass(frozen=True)
class Optimism:
    gap: float
    """What to add to the share of training errors."""
    worth: float
    """How many independent trials a member counts for."""
    least_errors: float = 0.5
    """No record, however clean, promises no error at all."""

    @property
    def rows_a_patient(self) -> float:
        return max(WORTH / self.worth, 1.0)

    def expected_error(self, error: float, size: float) -> Estimate:
        """Return Wilson's interval about error + gap. error: a share of `size` members."""
        floor = self.least_errors / (size + 1)
        return wilson(min(max(error + self.gap, floor), 1.0), self.worth * size)


def learn_optimism(gap: float, patients_a_row: float) -> Optimism:
    """gap: shown pairs' class error on held-out rows, less that on their training rows."""
    return Optimism(GAP_SHARE * max(gap, 0.0), WORTH * patients_a_row)
