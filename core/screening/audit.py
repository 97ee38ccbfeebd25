"""The audit of a training table, column by column and group by group, and its remedy."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from refclass.core.data.arrays import Bools, Ints
from refclass.core.data.cohort import Cohort
from refclass.core.data.features import map_features
from refclass.core.screening.accidents.groups import group_shifts
from refclass.core.screening.accidents.labels import wrong_labels
from refclass.core.screening.accidents.missing import (
    hidden_zeros,
    masked_ages,
    missing_codes,
    never_filled,
    stray_negatives,
    zero_filled,
)
from refclass.core.screening.accidents.repeats import find_originals, repeated_rows
from refclass.core.screening.accidents.scattered import scattered_shifts
from refclass.core.screening.accidents.table import Accident, Table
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

    @property
    def findings(self) -> Findings:
        found = sorted((accident.finding for accident in self.accidents), key=lambda f: -f.rows)
        return Findings(tuple(found), self.looked_for)


def audit(cohort: Cohort, report_by: ArrayLike | None, seed: int, remedy: bool = True) -> Audit:
    """Run every test. report_by: (n_rows,), each row's site or date."""
    outcome, grouping = cohort.outcome, None
    if report_by is not None:
        parts = read_grouping(report_by, len(outcome), outcome.patients)
        grouping = parts if len(parts.names) > 1 else None
    table = Table(cohort, grouping)
    # The screen for far rows takes these, and their differences would overflow here.
    np.clip(table.cells, -ABSURD, ABSURD, out=table.cells)
    accidents = []

    def record(found: Iterable[Accident]) -> None:
        for accident in found:
            table.set_aside(accident)
            finding = accident.finding if remedy else replace(accident.finding, remedy=NO_REMEDY)
            accidents.append(replace(accident, finding=finding))

    originals = find_originals(table)
    record(repeated_rows(table, originals))
    record(missing_codes(table))
    table.overlook_fills()
    record(stray_negatives(table))
    if grouping is not None:
        record(zero_filled(table, grouping))
        record(name_shifts(table, group_shifts(table, grouping)))
    record(name_shifts(table, scattered_shifts(table)))
    record(hidden_zeros(table, {accident.column for accident in accidents}))
    record(masked_ages(table))  # after the units, which make impossible ages too
    by_group = [NO_GROUPS]
    if grouping is not None:
        record(never_filled(table, grouping))
        record(wrong_labels(table, grouping, np.random.default_rng(seed)))
        by_group = [sentence.format(where=grouping.scope) for sentence in IN_EACH_GROUP]
    kept = table.kept if remedy else outcome.weights > 0
    return Audit(tuple(accidents), (*IN_EACH_COLUMN, *by_group), originals, kept, grouping)


def mend(cohort: Cohort, found: Audit) -> Cohort:
    """Return the cohort with its bad cells blank, and each copy of a row as the same patient."""
    if (found.originals != np.arange(len(found.originals))).any():
        patients = cohort.outcome.patient_codes[found.originals]
        cohort = replace(cohort, outcome=cohort.outcome.with_patients(patients))
    bad = [
        (accident.column, accident)
        for accident in found.accidents
        if accident.column is not None and accident.finding.remedy != NO_REMEDY
    ]
    if not bad:
        return cohort
    cells, columns = cohort.cells.copy(), list(cohort.features.columns)
    for index, accident in bad:
        cells[accident.rows[found.originals], index] = np.nan
        if accident.code is not None:  # a blank in a new patient too
            cells[cells[:, index] == accident.code, index] = np.nan
            codes = (*columns[index].missing_values, accident.code)
            columns[index] = replace(columns[index], missing_values=codes)
    for index in {index for index, _ in bad}:
        column, share = columns[index], float(np.isnan(cells[:, index]).mean())
        columns[index] = replace(column.ranging_over(cells[:, index]), missing_share=share)
    return replace(cohort, features=map_features(tuple(columns), cells), cells=cells)
