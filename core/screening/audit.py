"""The audit of a training table, column by column and group by group."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from refclass.core.data.arrays import Bools, Ints
from refclass.core.data.cohort import Cohort
from refclass.core.screening.accidents.clusters import scattered_shifts
from refclass.core.screening.accidents.codes import masked_ages, missing_codes, zero_filled
from refclass.core.screening.accidents.labels import wrong_labels
from refclass.core.screening.accidents.repeats import find_originals, repeated_rows
from refclass.core.screening.accidents.shifts import group_shifts
from refclass.core.screening.accidents.table import Accident, Table
from refclass.core.screening.accidents.unfilled import never_filled
from refclass.core.screening.accidents.units import name_shifts
from refclass.core.screening.findings import NO_REMEDY, Findings
from refclass.core.screening.grouping import Grouping, read_grouping
from refclass.core.screening.scale import ABSURD

IN_EACH_COLUMN = (
    "A code for missing, such as 999, -99 or 0, in each column of numbers, and masked ages.",
    "Scattered cells in another unit, with a slipped decimal point, or swapped between columns.",
    "Rows that were exported more than once.",
)
IN_EACH_GROUP = (
    "A column in another unit or on another scale, or two columns swapped, {where}.",
    "A column that is never filled, or only with 0, {where}.",
    "Outcomes that were lost, invented or inverted, {where}.",
)
NO_GROUPS = (
    "Not looked for: one site's or period's wrong units, unfilled columns or wrong outcomes. "
    "That needs a column of sites or dates, with at least two groups of 5 patients."
)


@dataclass(frozen=True)
class Audit:
    accidents: tuple[Accident, ...]
    looked_for: tuple[str, ...]
    originals: Ints
    """(n_rows,): the row that each row is a copy of, or its own number."""
    kept: Bools
    """(n_rows,): false for a copy, a label that cannot be trusted, and a sample weight of 0."""
    grouping: Grouping | None

    def only_reported(self, kept: Bools) -> Self:
        """Return these findings with no remedy. kept: (n_rows,), the rows that have weight."""
        accidents = (
            replace(a, finding=replace(a.finding, remedy=NO_REMEDY)) for a in self.accidents
        )
        return replace(self, accidents=tuple(accidents), kept=kept)

    @property
    def findings(self) -> Findings:
        found = sorted((accident.finding for accident in self.accidents), key=lambda f: -f.rows)
        return Findings(tuple(found), self.looked_for)


def audit(cohort: Cohort, report_by: ArrayLike | None, seed: int) -> Audit:
    """Run every test. report_by: (n_rows,), each row's site or date."""
    grouping = (
        None
        if report_by is None
        else read_grouping(report_by, len(cohort.outcome), cohort.outcome.patients)
    )
    if grouping is not None and len(grouping.names) < 2:
        grouping = None
    table = Table(cohort, grouping)
    # The screen for far rows takes these, and their differences would overflow here.
    np.clip(table.cells, -ABSURD, ABSURD, out=table.cells)
    accidents = []

    def record(found: Iterable[Accident]) -> None:
        for accident in found:
            accidents.append(accident)
            table.set_aside(accident)

    originals = find_originals(table)
    record(repeated_rows(table, originals))
    record(missing_codes(table))
    record(masked_ages(table))
    if grouping is not None:
        record(zero_filled(table, grouping))
        record(name_shifts(table, group_shifts(table, grouping)))
    record(name_shifts(table, scattered_shifts(table)))
    if grouping is None:
        return Audit(
            tuple(accidents), (*IN_EACH_COLUMN, NO_GROUPS), originals, table.kept, grouping
        )
    record(never_filled(table, grouping))
    record(wrong_labels(table, grouping, np.random.default_rng(seed)))
    by_group = (sentence.format(where=grouping.scope) for sentence in IN_EACH_GROUP)
    return Audit(tuple(accidents), (*IN_EACH_COLUMN, *by_group), originals, table.kept, grouping)
