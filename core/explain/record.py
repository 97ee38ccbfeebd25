"""What happened to a class's members, counted on all training rows, which are held as bits."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from refclass.core.additive.points import RiskAt
from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.outcome import COMPETING, EVENT, Outcome
from refclass.core.data.people import LEAST_PATIENTS
from refclass.core.explain.answer import Contrast, Record, ReferenceClass, Similar
from refclass.core.explain.conditions import Condition
from refclass.core.explain.optimism import Optimism
from refclass.core.explain.pairs import Clause
from refclass.core.explain.strata import WORD, Words
from refclass.core.linear.halfspace import Halfspace
from refclass.core.metrics.censoring import incidence
from refclass.core.metrics.intervals import Estimate

WITHHELD = Record(0, 0)


@dataclass(frozen=True)
class Table:
    """A rule's two-by-two table in a class."""

    no_alert: Record
    alert: Record
    size: int
    errors: int
    """The members whose known outcome goes against the rule."""
    expected_error: Estimate
    too_few: bool
    """Whether a side has some patients, but under five. It could be worked out from the other."""

    def side(self, alerts: bool) -> Record:
        return WITHHELD if self.too_few else self.alert if alerts else self.no_alert

    def reference_class(
        self,
        group: Halfspace,
        positive: bool,
        profile: tuple[Contrast, ...],
        similar: Similar | None = None,
        over_time: tuple[RiskAt, ...] | None = None,
    ) -> ReferenceClass:
        """Return the class as a patient with this prediction is shown it."""
        return ReferenceClass(
            group.text,
            group.terms,
            group.threshold,
            size=self.size,
            training_errors=self.errors,
            expected_error=self.expected_error,
            same_side=self.side(positive),
            other_side=None if self.too_few else self.side(not positive),
            profile=profile,
            similar=similar,
            risk_over_time=over_time,
        )


class Records:
    """A set of rows is one bit a row, in a given order. So a record is an `and` and a count."""

    def __init__(
        self,
        cells: Floats,
        outcome: Outcome,
        trusted: Bools,
        optimism: Optimism,
        order: Ints | None = None,
    ) -> None:
        """trusted: false for rows that were screened out, which new patients will not resemble."""
        self.order = np.arange(len(cells)) if order is None else order
        self.outcome, self._cells, self._optimism = outcome.take(self.order), cells, optimism
        everyone = np.ones(len(cells), bool)
        marks = everyone, outcome.positive, ~outcome.known, trusted, trusted & outcome.positive
        self._marks = np.array([self.pack(mark) for mark in marks])
        self.everyone, self.trusted = self._marks[0], self._marks[3]
        self._plain = outcome.follow_up is None and bool(np.ptp(outcome.weights) == 0)
        self._met: dict[Condition, Words] = {}

    def pack(self, rows: Bools) -> Words:
        """Return a set of rows, (n_rows,) in the table's own order, as bits."""
        return np.packbits(np.append(rows[self.order], np.zeros(-len(rows) % WORD, bool))).view(
            np.uint64
        )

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
        counts = np.bitwise_count(sides[:, None] & self._marks).sum(axis=2).tolist()
        (calm, missed, _, calm_trusted, missed_trusted), (size, caught, left, *trusted) = counts
        if self._plain:
            records = [Record(n, cases, rate=cases / n if n else None) for n, cases, *_ in counts]
            trials = max(calm_trusted + trusted[0], 1)
            error = (missed_trusted + trusted[0] - trusted[1]) / trials
        else:
            records = [self.record(self.rows(side)) for side in sides]
            error, trials = self._weighted_error(sides & self.trusted)
        too_few = any(
            n > 0 and n < self.sure_rows and not self.has_enough(self.rows(side))
            for side, n in zip(sides, (calm, size), strict=True)
        )
        expected = self._optimism.expected_error(error, trials)
        return Table(*records, calm + size, missed + size - caught - left, expected, too_few)

    def record(self, rows: Ints) -> Record:
        """rows: places in `order`."""
        size, positives = len(rows), int(np.count_nonzero(self.outcome.positive.take(rows)))
        if self._plain:
            return Record(size, positives, rate=positives / size if size else None)
        left = size - int(np.count_nonzero(self.outcome.known.take(rows)))
        censored = None if self.outcome.follow_up is None else left
        return Record(size, positives, censored=censored, rate=self._rate(rows))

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
        """`censoring.rate` with no interval, on times that were sorted once for all records.

        None if the last to be followed left before the horizon.
        """
        weights = self.outcome.weights.take(rows)
        if not (total := weights.sum()):
            return None
        if self.outcome.follow_up is None:
            return min(float(weights @ self.outcome.positive.take(rows) / total), 1.0)
        codes, n_times = self._endings
        ended = np.bincount(codes.take(rows), weights, 3 * n_times).reshape(3, n_times)
        at_risk = ended.sum(axis=0)[::-1].cumsum()[::-1]
        hazards = ended[:, at_risk > 0] / at_risk[at_risk > 0]
        free = np.append(1.0, np.cumprod(1 - hazards[EVENT] - hazards[COMPETING]))
        if free[-1] > 1e-9 and not at_risk[-1]:
            return None
        return min(float(free[:-1] @ hazards[EVENT]), 1.0)

    def _weighted_error(self, sides: Words) -> tuple[float, float]:
        """Return the share of errors, and the known outcomes' effective number (Kish, 1965)."""
        rows, errors, total = [self.rows(side) for side in sides], 0.0, 0.0
        for alerts, own in enumerate(rows):
            if (rate := self._rate(own)) is not None:
                weight = float(self.outcome.weights.take(own).sum())
                errors, total = errors + weight * abs(alerts - rate), total + weight
        both = np.concatenate(rows)
        weights = self.outcome.weights.take(both) * self.outcome.known.take(both)
        if not total or not weights.any():
            return 0.5, 1.0
        return errors / total, float(weights.sum() ** 2 / (weights @ weights))

    @cached_property
    def _endings(self) -> tuple[Ints, int]:
        """Each row's kind of end × the number of times + its time's place, up to the horizon."""
        follow_up = self.outcome.follow_up
        assert follow_up is not None
        horizon = follow_up.horizon.time
        times = np.unique(np.append(follow_up.times[follow_up.times < horizon], horizon))
        places = times.searchsorted(np.minimum(follow_up.times, horizon))
        ends = follow_up.ends.astype(np.intp) * (follow_up.times <= horizon)
        return ends * len(times) + places, len(times)

    @cached_property
    def sure_rows(self) -> int:
        """So many rows are five patients' for sure. An old format kept only the rows a patient."""
        if self.outcome.patients is None:
            return math.ceil(LEAST_PATIENTS * self._optimism.rows_a_patient - 1e-9)
        return int(np.sort(np.bincount(self.outcome.patients))[1 - LEAST_PATIENTS :].sum()) + 1
