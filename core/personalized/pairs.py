"""A rule with its class, tried on rows that may or may not have chosen them."""

from dataclasses import dataclass

from refclass.core.arrays import Bools, Floats
from refclass.core.linear.halfspace import excesses


@dataclass(frozen=True)
class Record:
    """How a pair fares on some rows."""

    inside: Bools
    """(n_rows,): the members."""
    wrong: Bools
    """(n_rows,): where the rule errs, inside the class or not."""

    @property
    def size(self) -> int:
        return int(self.inside.sum())

    @property
    def errors(self) -> int:
        return int((self.inside & self.wrong).sum())


@dataclass(frozen=True)
class Pair:
    """In original units; weights are (n_features,)."""

    rule_weights: Floats
    rule_threshold: float
    class_weights: Floats
    class_threshold: float

    def record(self, values: Floats, outcome: Bools) -> Record:
        """values: (n_rows, n_features)."""
        inside = excesses(self.class_weights, self.class_threshold, values) >= 0
        says_yes = excesses(self.rule_weights, self.rule_threshold, values) >= 0
        return Record(inside, says_yes != outcome)
