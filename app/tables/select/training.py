"""From a stored dataset to what the estimators are fitted on."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from refclass.app.schemas.summary import TableSummary
from refclass.app.tables.select.selection import Selection, plan
from refclass.app.tables.select.typed import TypedRows, declaration_of
from refclass.app.tables.stored import StoredTable
from refclass.core.data.arrays import Floats, Ints
from refclass.core.notices import InputError, Notice
from refclass.core.screening.leakage import find_leaks


@dataclass(frozen=True)
class TrainingSet:
    """A dataset's rows that have an outcome. Every array has one entry for each."""

    features: pd.DataFrame
    """Float columns and categoricals."""
    outcome: np.ndarray
    """Labels, in the file's commonest spelling."""
    positive_label: str
    declarations: dict[str, dict[str, Any]]
    """The estimators' `columns` parameter, by which a model reads a patient as training did."""
    rows: Ints
    """Each row's position in the upload, from 0."""
    lines: Ints
    """Each row's line in the file, by which people know it."""
    ids: np.ndarray | None
    """The exact text of `id_column`."""
    groups: Ints | None
    """A number for each value of `group_column`. A row that lacks one is a group by itself."""
    report_groups: np.ndarray | None
    """The level of `report_by`, or `MISSING_GROUP`. For dates, the day as `datetime64`, or NaT."""
    validation_groups: np.ndarray | None
    """The same, of `validate_by`."""
    ignored: tuple[str, ...]
    """The dataset's other columns, which a patient may carry."""
    warnings: tuple[Notice, ...]


def training_set(path: Path, summary: TableSummary, selection: Selection) -> TrainingSet:
    """Read the selected columns, or refuse a cell by its line and column."""
    planned = plan(summary, selection)
    declared = {name: declaration_of(summary, selection.columns, name) for name in planned.features}
    with StoredTable(path) as table:
        everyone = TypedRows(table, summary, selection.columns, np.arange(summary.rows))
        labels = everyone.levels(selection.target)
        kept = TypedRows(table, summary, selection.columns, np.flatnonzero(labels.codes >= 0))
        features: dict[str, Floats | pd.Categorical] = {}
        for name, said in declared.items():
            if said.type == "category":
                features[name] = kept.category(name, said)
            else:
                features[name], declared[name] = kept.numbers(name, said)
        ids = None if selection.id_column is None else kept.texts(selection.id_column)
        groups = None if selection.group_column is None else kept.groups(selection.group_column)
        report = None if selection.report_by is None else kept.report(selection.report_by)
        sites = None if selection.validate_by is None else kept.sites(selection.validate_by)
        warnings = [*planned.warnings, *_without_outcome(everyone.lines[labels.codes < 0])]
        warnings += kept.warnings
        if groups is None:
            warnings += [
                notice for name in _identifiers(summary, selection) for notice in kept.repeats(name)
            ]
    pa.default_memory_pool().release_unused()  # or it would keep the texts' room through training
    frame = pd.DataFrame(features, copy=False)
    if not any(frame[name].notna().any() for name in frame):
        message = "The rows that have an outcome have no other values. Check missing_values."
        raise InputError("no_features", message, "features")
    for name in (name for name, said in declared.items() if said.required):
        warnings += _without_required(name, kept.lines[frame[name].isna()])
    outcome = np.asarray(labels, dtype=object)[kept.positions]
    return TrainingSet(
        features=frame,
        outcome=outcome,
        positive_label=planned.positive_label,
        declarations={name: asdict(said) for name, said in declared.items()},
        rows=kept.positions,
        lines=kept.lines,
        ids=ids,
        groups=groups,
        report_groups=report,
        validation_groups=sites,
        ignored=tuple(name for name in summary.names if name not in declared),
        warnings=(*find_leaks(frame, outcome == planned.positive_label), *warnings),
    )


def _identifiers(summary: TableSummary, selection: Selection) -> list[str]:
    """Return `id_column`, or else the columns that look like one, where values may repeat."""
    return [
        column.name
        for column in summary.columns
        if (
            column.name == selection.id_column
            or (column.type == "identifier" and not selection.id_column)
        )
        and column.distinct + column.missing < summary.rows
    ]


def _without_required(name: str, lines: Ints) -> list[Notice]:
    if not len(lines):
        return []
    message = (
        f"'{name}' is required of new patients, but {len(lines):,} of the training rows lack it, "
        f"first on line {lines[0]}. They were kept, and a typical value was assumed."
    )
    return [Notice("required_value", message, name)]


def _without_outcome(lines: Ints) -> list[Notice]:
    if not len(lines):
        return []
    rows = "1 row has no outcome and was" if len(lines) == 1 else None
    rows = rows or f"{len(lines):,} rows have no outcome and were"
    return [Notice("rows_without_outcome", f"{rows} left out, first on line {lines[0]}.")]
