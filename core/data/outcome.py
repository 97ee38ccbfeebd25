"""What happened to each row, and how much it counts. Every fit and every figure takes this."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.notices import InputError

CENSORED, EVENT, COMPETING = 0, 1, 2
TimeUnit = Literal["days", "months", "years"]


@dataclass(frozen=True)
class Horizon:
    """The time by which a risk is given."""

    time: float
    unit: TimeUnit | None = None


@dataclass(frozen=True)
class FollowUp:
    """How long each row was followed, and how that ended."""

    times: Floats
    """(n_rows,), 0 or more."""
    ends: Ints
    """(n_rows,): `CENSORED`, `EVENT` or `COMPETING`."""
    horizon: Horizon

    @property
    def had_event(self) -> Bools:
        """(n_rows,): whether the event came by the horizon, or on it."""
        return (self.ends == EVENT) & (self.times <= self.horizon.time)

    @property
    def left_early(self) -> Bools:
        """(n_rows,): whether a row was censored before the horizon, so its outcome is unknown."""
        return (self.ends == CENSORED) & (self.times < self.horizon.time)


@dataclass(frozen=True)
class Outcome:
    """Each array is (n_rows,)."""

    positive: Bools
    """With follow-up, whether the event was seen by the horizon: false too for who left early."""
    weights: Floats
    """How many patients of the population each row stands for."""
    patients: Ints | None = None
    """Each row's patient, numbered from 0. None if no patient has two rows."""
    follow_up: FollowUp | None = None

    @classmethod
    def of(
        cls,
        seen: Bools | FollowUp,
        weights: Floats | None = None,
        patients: ArrayLike | None = None,
    ) -> Self:
        """patients: any labels. A row that has none is a patient by itself."""
        positive, follow_up = (seen.had_event, seen) if isinstance(seen, FollowUp) else (seen, None)
        weights = np.ones(len(positive)) if weights is None else weights
        return cls(positive, weights, _numbered(patients, len(positive)), follow_up)

    def __len__(self) -> int:
        return len(self.positive)

    def take(self, rows: Ints | Bools | slice) -> Self:
        positive, follow_up = self.positive[rows], self.follow_up
        if follow_up is not None:
            follow_up = replace(follow_up, times=follow_up.times[rows], ends=follow_up.ends[rows])
        patients = None if self.patients is None else _repeating(self.patients[rows])
        return type(self)(positive, self.weights[rows], patients, follow_up)

    def with_weights(self, weights: Floats) -> Self:
        return replace(self, weights=weights)

    def with_patients(self, patients: ArrayLike | None) -> Self:
        return replace(self, patients=_numbered(patients, len(self)))

    def at(self, horizon: Horizon) -> Self:
        """Return the same follow-up, judged at another time."""
        assert self.follow_up is not None
        follow_up = replace(self.follow_up, horizon=horizon)
        return replace(self, positive=follow_up.had_event, follow_up=follow_up)

    @cached_property
    def known(self) -> Bools:
        """Whether `positive` can be taken at its word."""
        return np.ones(len(self), bool) if self.follow_up is None else ~self.follow_up.left_early

    @property
    def cases(self) -> Bools:
        """The rows that sampling by outcome favours. With follow-up, an event at any time."""
        return self.positive if self.follow_up is None else self.follow_up.ends == EVENT

    @property
    def patient_codes(self) -> Ints:
        """`patients`, or a number of its own for each row."""
        return np.arange(len(self)) if self.patients is None else self.patients

    @property
    def n_patients(self) -> int:
        return len(self) if self.patients is None else int(self.patients.max()) + 1

    @property
    def is_weighted(self) -> bool:
        """Whether the rows that count stand for different numbers of patients."""
        counted = self.weights[self.weights > 0]
        return bool(len(counted) and counted.min() < counted.max())


def _numbered(patients: ArrayLike | None, n_rows: int) -> Ints | None:
    if patients is None:
        return None
    labels = np.asarray(patients, dtype=object)
    if labels.shape != (n_rows,):
        raise InputError("invalid_groups", "groups must have one value a row.", "group_column")
    codes, distinct = pd.factorize(labels)
    alone = codes < 0
    codes[alone] = len(distinct) + np.arange(alone.sum())
    return _repeating(codes)


def _repeating(patients: Ints) -> Ints | None:
    distinct, codes = np.unique(patients, return_inverse=True)
    return codes if len(distinct) < len(codes) else None
