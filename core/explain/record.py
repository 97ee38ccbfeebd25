"""What happened to a class's members, counted on all training rows, which are held as bits."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from refclass.core.additive.points import RiskAt
from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.outcome import Outcome
from refclass.core.data.people import LEAST_PATIENTS
from refclass.core.explain.answer import SameSide
from refclass.core.explain.conditions import Condition
from refclass.core.explain.pairs import Clause
from refclass.core.explain.strata import WORD, Words
from refclass.core.metrics.censoring import incidence, rate
from refclass.core.metrics.intervals import Estimate, wilson

WITHHELD = SameSide(0, 0)
WORTH = 0.5  # of a member, as evidence of the error: the optimism's gap is an estimate too


@dataclass(frozen=True)
class Optimism:
    """From a class's errors on the rows that chose it to its error on new patients."""

    gap: float
    """What to add to the share of training errors."""
    worth: float
    """How many independent trials a member counts for: `WORTH` × the patients a row."""
    least_errors: float = 0.5
    """No record, however clean, promises no error at all."""

    def expected_error(self, error: float, size: float) -> Estimate:
        """Return Wilson's interval about error + gap. error: a share of `size` members."""
        floor = self.least_errors / (size + 1)
        return wilson(min(max(error + self.gap, floor), 1.0), self.worth * size)


@dataclass(frozen=True)
class Table:
    """A rule's two-by-two table in a class."""

    no_alert: SameSide
    alert: SameSide
    size: int
    errors: int
    """The members whose known outcome goes against the rule."""
    expected_error: Estimate
    too_few: bool
    """Whether a side has some patients, but under five. It could be worked out from the other."""

    @property
    def separation(self) -> float:
        """The alerted members' rate less the others', in standard errors. 0 if unknown."""
        alert, calm = self.alert, self.no_alert
        if alert.rate is None or calm.rate is None or alert.rate == calm.rate:
            return 0.0
        pooled = (alert.rate * alert.size + calm.rate * calm.size) / self.size
        variance = pooled * (1 - pooled) * (1 / alert.size + 1 / calm.size)
        return (alert.rate - calm.rate) / math.sqrt(max(variance, 1e-12))

    def side(self, alerts: bool) -> SameSide:
        return WITHHELD if self.too_few else self.alert if alerts else self.no_alert


class Records:
    """A set of rows is one bit a row, in a given order. So a record is an `and` and a count."""

    def __init__(
        self, cells: Floats, outcome: Outcome, trusted: Bools, optimism: Optimism, order: Ints
    ) -> None:
        """trusted: false for rows that were screened out, which new patients will not resemble."""
        self.order = order
        self.outcome, self._cells, self._optimism = outcome.take(self.order), cells, optimism
        everyone = np.ones(len(cells), bool)
        marks = everyone, outcome.positive, ~outcome.known, trusted, trusted & outcome.positive
        self._marks = np.array([self.pack(mark) for mark in marks])
        self.everyone, self.trusted = self._marks[0], self._marks[3]
        self._plain = outcome.follow_up is None and bool(np.ptp(outcome.weights) == 0)
        self._met: dict[Condition, Words] = {}

    def pack(self, rows: Bools) -> Words:
        """Return a set of rows, (n_rows,) in the table's own order, as bits."""
        padded = np.zeros(len(rows) + -len(rows) % WORD, bool)
        padded[: len(rows)] = rows.take(self.order)
        return np.packbits(padded).view(np.uint64)

    def rows(self, bits: Words, start: int = 0, stop: int | None = None) -> Ints:
        """Return a set's places in `order`, within some of its words."""
        return np.unpackbits(bits[start:stop].view(np.uint8)).view(bool).nonzero()[0] + start * WORD

    def meeting(self, clause: Clause) -> Words:
        bits = None
        for condition in clause.conditions:
            if (met := self._met.get(condition)) is None:
                met = self._met[condition] = self.pack(condition.met_by(self._cells))
            bits = met if bits is None else bits | met if clause.any else bits & met
        return self.everyone if bits is None else bits

    def table(self, members: Words, alerts: Words) -> Table:
        sides = np.array([members & ~alerts, members & alerts])
        counts = np.add.reduce(np.bitwise_count(sides[:, None] & self._marks), 2, int).tolist()
        (calm, missed, _, calm_trusted, missed_trusted), (size, caught, left, *trusted) = counts
        if self._plain:
            records = [SameSide(n, cases, rate=cases / n if n else None) for n, cases, *_ in counts]
            trials = max(calm_trusted + trusted[0], 1)
            error = (missed_trusted + trusted[0] - trusted[1]) / trials
        else:
            records = [SameSide(**self.record(self.rows(side))) for side in sides]
            error, trials = self._weighted_error(sides & self.trusted)
        too_few = any(
            0 < n < self.sure_rows and not self.has_enough(self.rows(sides[side]))
            for side, n in enumerate((calm, size))
        )
        expected, errors = self._optimism.expected_error(error, trials), size - caught - left
        return Table(records[0], records[1], calm + size, missed + errors, expected, too_few)

    def record(self, rows: Ints) -> dict[str, Any]:
        """Return the fields of a `Record`. rows: places in `order`."""
        size, positives = len(rows), int(np.count_nonzero(self.outcome.positive.take(rows)))
        found: dict[str, Any] = {"size": size, "positives": positives}
        if self.outcome.follow_up is not None:
            found["censored"] = size - int(np.count_nonzero(self.outcome.known.take(rows)))
        return found | {"rate": positives / size if self._plain else self._rate(rows)}

    def has_enough(self, rows: Ints) -> bool:
        """Return whether some places in `order` are those of five patients or more."""
        if len(rows) >= self.sure_rows or self.outcome.patients is None:
            return len(rows) >= self.sure_rows
        return len(set(self.outcome.patients.take(rows).tolist())) >= LEAST_PATIENTS

    def over_time(self, members: Words, times: Floats) -> tuple[RiskAt, ...]:
        """Return the members' own risk by each time to which five of them were followed."""
        rows = self.rows(members)
        outcome = self.outcome.take(rows)
        assert outcome.follow_up is not None
        followed = outcome.follow_up.times * (outcome.weights > 0)
        kept = [time for time in times.tolist() if self.has_enough(rows[followed >= time])]
        found = zip(kept, incidence(outcome, kept) if kept else (), strict=True)
        return tuple(RiskAt(time, one.estimate, one.low, one.high) for time, one in found)

    def _rate(self, rows: Ints) -> float | None:
        """None if the last to be followed left before the horizon."""
        outcome = self.outcome.take(rows[self.outcome.weights.take(rows) > 0])
        follow_up = outcome.follow_up
        if not len(outcome) or (follow_up and follow_up.left_early[follow_up.times.argmax()]):
            return None
        return rate(outcome).estimate

    def _weighted_error(self, sides: Words) -> tuple[float, float]:
        """Return the share of errors, and the known outcomes' effective number (Kish, 1965)."""
        rows, errors, total = [self.rows(side) for side in sides], 0.0, 0.0
        for alerts, own in enumerate(rows):
            if (share := self._rate(own)) is not None:
                weight = float(self.outcome.weights.take(own).sum())
                errors, total = errors + weight * abs(alerts - share), total + weight
        both = np.concatenate(rows)
        weights = self.outcome.weights.take(both) * self.outcome.known.take(both)
        if not total or not weights.any():
            return 0.5, 1.0
        return errors / total, float(weights.sum() ** 2 / (weights @ weights))

    @cached_property
    def sure_rows(self) -> int:
        """So many rows are five patients' for sure. An old format kept only the rows a patient."""
        if self.outcome.patients is None:
            return math.ceil(LEAST_PATIENTS * max(WORTH / self._optimism.worth, 1) - 1e-9)
        return int(np.sort(np.bincount(self.outcome.patients))[1 - LEAST_PATIENTS :].sum()) + 1
