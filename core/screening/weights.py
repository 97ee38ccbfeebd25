"""Which training rows were not trusted, and the summary of that for a model's card."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.features import FeatureMap
from refclass.core.linear.moments import top_variance
from refclass.core.notices import InputError, Notice
from refclass.core.screening.flags import WEIGHT_DIGITS, RowFlags
from refclass.core.screening.grouping import LEAST_GROUP, SMALL_GROUPS, Timeline, read_grouping
from refclass.core.screening.reasons import give_reasons
from refclass.core.screening.survey import survey

NOTE = (
    "A low weight is a reason to check a row, not proof that it is wrong. On a clean table, "
    "low-weight rows are merely hard to predict, not wrong. Suspect the data when they share a "
    "source, are near copies of one another, or hold impossible values."
)


@dataclass(frozen=True)
class GroupRemoval:
    """What the screen did to the rows of one group, such as a site."""

    group: str
    rows: int
    rows_left_out: int
    """How many of them have weight 0."""
    weight_removed: float
    """The share of the group's weight that was removed, from 0 to 1."""


@dataclass(frozen=True)
class ScreeningReport:
    """What the screen did to the training table. It holds no patient's values."""

    rows: int
    rows_left_out: int
    """How many rows have weight 0."""
    weight_removed: float
    """The share of the table's weight that was removed, from 0 to 1."""
    by_group: tuple[GroupRemoval, ...]
    """The groups that lost the largest share come first. Empty if no column was chosen."""
    variance_before: float
    """The scaled rows' variance along their widest direction, with equal weights."""
    variance_after: float
    """The same with the screen's weights."""
    duality_gap: float | None
    """No allowed rule has a mean hinge loss lower by more than this. Null if none was fitted."""
    note: str
    """How to read the weights."""


@dataclass(frozen=True)
class Screening:
    """How far each training row was trusted, in the table's order."""

    weights: Floats
    """(n_rows,), from 0 for a row that was left out to 1 for one that counted in full."""
    suspicion: Floats
    """(n_rows,), from 0 to 1. It ranks the rows for review, and is no probability."""
    reasons: tuple[str, ...]
    """One a row. They describe patients' values, so keep them out of logs and cards."""
    variance_before: float
    variance_after: float
    duality_gap: float | None

    @property
    def trusted(self) -> Bools:
        """Which rows kept at least half their weight, (n_rows,)."""
        return self.weights >= 0.5

    def report(self, groups: ArrayLike | None = None) -> ScreeningReport:
        """Return the summary. groups: (n_rows,), each row's label, such as its site or date."""
        return ScreeningReport(
            rows=len(self.weights),
            rows_left_out=int((self.weights == 0).sum()),
            weight_removed=float(1 - self.weights.mean()),
            by_group=() if groups is None else self._by_group(groups),
            variance_before=self.variance_before,
            variance_after=self.variance_after,
            duality_gap=self.duality_gap,
            note=NOTE,
        )

    def _by_group(self, given: ArrayLike) -> tuple[GroupRemoval, ...]:
        if np.shape(given) != self.weights.shape:
            raise InputError("invalid_groups", "groups must have one value a row.", "groups")
        periods = read_grouping(given, len(self.weights))
        groups = periods.labels if isinstance(periods, Timeline) else np.asarray(given, object)
        groups = np.where(pd.isna(groups), "", groups)
        codes, _ = pd.factorize(groups)
        groups[np.bincount(codes)[codes] < LEAST_GROUP] = SMALL_GROUPS
        codes, labels = pd.factorize(groups)
        sizes = np.bincount(codes)
        left_out = np.bincount(codes, self.weights == 0)
        removed = np.bincount(codes, 1 - self.weights) / sizes
        found = (
            GroupRemoval(str(label), int(sizes[code]), int(left_out[code]), float(removed[code]))
            for code, label in enumerate(labels)
        )
        return tuple(sorted(found, key=lambda group: (-group.weight_removed, group.group)))


def explain_flags(
    features: FeatureMap,
    values: Floats,
    flags: RowFlags,
    duality_gap: float | None,
) -> Screening:
    """Return flags about values, (n_rows, n_features), with their reasons in words."""
    return Screening(
        flags.weights,
        flags.suspicion,
        give_reasons(features, values, flags),
        flags.variance_before,
        flags.variance_after,
        duality_gap,
    )


def screen_for_local_rules(
    features: FeatureMap, cells: Floats, outcome: Bools, max_noise_rate: float, random_state: int
) -> Screening:
    """Return weights for a learner that allows each sub-population its own rule.

    cells: (n_rows, n_columns). No row is judged by one rule for the whole table.
    """
    values = features.values(cells)
    seen = survey(values, features.gaps(cells), max_noise_rate, np.random.default_rng(random_state))
    weights, none = seen.weights.round(WEIGHT_DIGITS), np.zeros(len(values))
    flags = RowFlags(
        scale=seen.scale,
        weights=weights,
        suspicion=1 - seen.weights,
        pruned=seen.pruned,
        crowding=seen.crowding,
        pocketed=none,
        flipped=none,
        stretching=none,
        variance_before=top_variance(seen.deviations, np.ones(len(values))),
        variance_after=top_variance(seen.deviations, weights),
    )
    return explain_flags(features, values, flags, None)


def noise_notices(outcome: Bools, max_noise_rate: float) -> tuple[Notice, ...]:
    """Return the warning that so much poison could pass for the rare class, if it could."""
    rare = min(outcome.mean(), 1 - outcome.mean())
    # The class as seen includes the poison, and the screen needs honest rows to be most of it.
    if max_noise_rate <= rare / 4:
        return ()
    message = (
        f"The rarer outcome is {rare:.1%} of the rows, and up to {max_noise_rate:.1%} may be "
        "poison. Poison aimed at that outcome could rival or outnumber its real rows, and then "
        f"cannot be told from them. Lower max_noise_rate to {rare / 4:.2g} if you can vouch for "
        "that, or check those rows at their source."
    )
    return (Notice("poison_may_outnumber", message),)
