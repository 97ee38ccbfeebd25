"""Which training rows were not trusted, and the summary of that for a model's card."""

from dataclasses import dataclass

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.screening.grouping import MISSING_GROUP, Grouping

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
class SetAside:
    """A finding of the audit that training acted on. A row may come under several."""

    code: str
    column: str | None
    group: str | None
    rows: int
    remedy: str
    """`cells_blanked` or `rows_left_out`."""


@dataclass(frozen=True)
class ScreeningReport:
    """What the audit and the screen did to the training table. It holds no patient's values.

    Each row is left out, weighed down or counted in full.
    """

    rows: int
    rows_left_out: int
    """How many rows have weight 0."""
    weight_removed: float
    """The share of the table's weight that was removed, from 0 to 1."""
    by_group: tuple[GroupRemoval, ...]
    """The groups that lost the largest share come first. Empty if there were no sites."""
    variance_before: float
    """The scaled rows' variance along their widest direction, with equal weights."""
    variance_after: float
    """The same with the screen's weights."""
    duality_gap: float | None
    """No allowed rule has a mean hinge loss lower by more than this. Null if none was fitted."""
    note: str
    """How to read the weights."""
    set_aside: tuple[SetAside, ...] = ()
    rows_left_out_by_audit: int | None = None
    """Those of `rows_left_out` that a finding names. This and the next are null in old versions."""
    rows_weighed_down: int | None = None
    """How many rows have a weight above 0 and under 1."""
    rows_under_half_weight: int | None = None
    """Those that are left out, and those of `rows_weighed_down` that are not trusted either."""
    rows_with_blanked_cells: int | None = None
    """How many rows lost a cell, but were learnt from."""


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
    set_aside: tuple[SetAside, ...] = ()
    rows_left_out_by_audit: int | None = None
    rows_with_blanked_cells: int | None = None

    @property
    def trusted(self) -> Bools:
        """Which rows kept at least half their weight, (n_rows,)."""
        return self.weights >= 0.5

    def summary(self, grouping: Grouping | None) -> ScreeningReport:
        return ScreeningReport(
            rows=len(self.weights),
            rows_left_out=int((self.weights == 0).sum()),
            weight_removed=float(1 - self.weights.mean()),
            by_group=() if grouping is None else self._by_group(grouping),
            variance_before=self.variance_before,
            variance_after=self.variance_after,
            duality_gap=self.duality_gap,
            note=NOTE,
            set_aside=self.set_aside,
            rows_left_out_by_audit=self.rows_left_out_by_audit,
            rows_weighed_down=int(((self.weights > 0) & (self.weights < 1)).sum()),
            rows_under_half_weight=int((~self.trusted).sum()),
            rows_with_blanked_cells=self.rows_with_blanked_cells,
        )

    def _by_group(self, grouping: Grouping) -> tuple[GroupRemoval, ...]:
        codes, names = grouping.codes, ["" if n == MISSING_GROUP else n for n in grouping.names]
        sizes = np.bincount(codes)
        left_out = np.bincount(codes, self.weights == 0)
        removed = np.bincount(codes, 1 - self.weights) / sizes
        found = (
            GroupRemoval(name, int(sizes[code]), int(left_out[code]), float(removed[code]))
            for code, name in enumerate(names)
        )
        return tuple(sorted(found, key=lambda group: (-group.weight_removed, group.group)))
