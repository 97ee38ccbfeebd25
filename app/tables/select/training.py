"""From a stored dataset to the study that training takes."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from refclass.app.schemas.summary import TableSummary
from refclass.app.schemas.training import Selection
from refclass.app.tables.select.outcome import OutcomeColumns
from refclass.app.tables.select.selection import Plan, plan
from refclass.app.tables.select.typed import TypedRows, declaration_of
from refclass.app.tables.stored import StoredTable
from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.cautions import rows_warning
from refclass.core.data.cohort import NO_EVENT, Cohort
from refclass.core.data.features import learn_features
from refclass.core.data.follow_up import check_horizon
from refclass.core.data.outcome import CENSORED, COMPETING, EVENT, Outcome
from refclass.core.metrics.existing import ScoreColumn
from refclass.core.notices import InputError, option, say
from refclass.core.screening.sites import is_site_heading
from refclass.core.training.pipeline import Study


@dataclass(frozen=True)
class TrainingSet:
    """A dataset's rows that have an outcome. Every array has one entry for each."""

    study: Study
    patient_column: str | None
    rows: Ints
    """Each row's position in the upload, from 0."""
    lines: Ints
    """Each row's line in the file, by which people know it."""
    ids: np.ndarray | None
    """The exact text of `id_column`."""


def training_set(path: Path, summary: TableSummary, selection: Selection) -> TrainingSet:
    """Read the selected columns, or refuse a cell by its line and column."""
    planned, columns = plan(summary, selection), selection.columns
    ignored = tuple(name for name in summary.names if name not in planned.features)
    with StoredTable(path) as table:
        everyone = TypedRows(table, summary, columns, np.arange(summary.rows))
        known, seen, left_out = planned.outcome.read(everyone)
        kept = TypedRows(table, summary, columns, np.flatnonzero(known))
        patients = None if planned.patient_column is None else kept.groups(planned.patient_column)
        outcome = Outcome.of(seen, patients=patients)
        if outcome.follow_up is not None:
            check_horizon(outcome)
        cohort = _cohort(kept, planned, outcome)
        by, held, score = selection.report_by, selection.validate_by, selection.existing_score
        study = Study(
            cohort,
            None if by is None else pd.Series(kept.report(by), name=by),
            None if held is None else pd.Series(kept.sites(held), name=held),
            None if score is None else ScoreColumn(score, kept.measured(score)),
            {name: pd.Series(kept.levels(name)) for name in filter(is_site_heading, ignored)},
            (*planned.warnings, *left_out, *everyone.warnings, *kept.warnings),
            summary.rows - len(outcome),
            {"ignored_columns": ignored, **_origin(planned.outcome)},
        )
        ids = None if selection.id_column is None else kept.texts(selection.id_column)
        return TrainingSet(study, planned.patient_column, kept.positions, kept.lines, ids)


def _cohort(rows: TypedRows, planned: Plan, outcome: Outcome) -> Cohort:
    """Read the columns that are learnt from, and add their warnings to those of the rows."""
    declared = {name: declaration_of(rows.summary, rows.columns, name) for name in planned.features}
    features: dict[str, Floats | pd.Categorical] = {}
    for name, said in declared.items():
        if said.type == "category":
            features[name] = rows.category(name, said)
        else:
            features[name], declared[name] = rows.numbers(name, said)
        if said.required:
            text = "{name} is required of new patients, but is blank in {rows}{first}."
            lacking = rows.lines[pd.isna(features[name])]
            rows.warnings += rows_warning("required_value", text, lacking, name, ("training row",))
    pa.default_memory_pool().release_unused()  # or it would keep the texts' room through training
    if all(pd.isna(cells).all() for cells in features.values()):
        template = "The rows that have an outcome have no other values. Check {missing}."
        raise InputError("no_features", say(template, missing=option("missing_values")), "features")
    found, frame = planned.outcome, pd.DataFrame(features, copy=False)
    labels = NO_EVENT if found.horizon else found.labels(CENSORED)[0], found.labels(EVENT)[0]
    cohort = Cohort(*learn_features(frame, declared), outcome, *labels, found.target)
    said_of_target = rows.columns.get(found.target)
    return replace(cohort, target_label=said_of_target.label if said_of_target else None)


def _origin(found: OutcomeColumns) -> dict[str, object]:
    if found.horizon is None:
        return {"target": found.target}
    censored, competing = next(iter(found.labels(CENSORED)), None), found.labels(COMPETING)
    return {"target": found.target, "censored_label": censored, "competing_labels": competing}
