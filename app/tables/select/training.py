"""From a stored dataset to the study that training takes."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from refclass.app.schemas.summary import TableSummary
from refclass.app.schemas.training import Selection
from refclass.app.tables.select.outcome import OutcomeColumns
from refclass.app.tables.select.selection import plan
from refclass.app.tables.select.typed import Declarations, TypedRows, declaration_of
from refclass.app.tables.stored import StoredTable
from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.cohort import NO_EVENT, read_cohort
from refclass.core.data.declarations import Declaration
from refclass.core.data.follow_up import check_horizon
from refclass.core.data.outcome import CENSORED, COMPETING, EVENT, Outcome
from refclass.core.metrics.existing import ScoreColumn
from refclass.core.notices import InputError, Notice, counted, on_line, option, quoted, say
from refclass.core.screening.sites import is_site_heading
from refclass.core.training.pipeline import Study


@dataclass(frozen=True)
class TrainingSet:
    """A dataset's rows that have an outcome. Every array has one entry for each."""

    features: pd.DataFrame
    """Float columns and categoricals."""
    declarations: dict[str, Declaration]
    """By these a model reads a patient as training did."""
    outcome: Outcome
    outcome_columns: OutcomeColumns
    target_label: str | None
    patient_column: str | None
    rows: Ints
    """Each row's position in the upload, from 0."""
    lines: Ints
    """Each row's line in the file, by which people know it."""
    ids: np.ndarray | None
    """The exact text of `id_column`."""
    report_groups: pd.Series | None
    """The level of `report_by`, or `MISSING_GROUP`. For dates, the day as `datetime64`, or NaT."""
    validation_groups: pd.Series | None
    """The same, of `validate_by`."""
    sites: dict[str, pd.Series]
    """The columns that are not learnt from, and may say where each row came from."""
    existing_score: ScoreColumn | None
    ignored: tuple[str, ...]
    """The dataset's other columns, which a patient may carry."""
    without_outcome: int
    warnings: tuple[Notice, ...]

    def study(self) -> Study:
        found = self.outcome_columns
        origin: dict[str, object] = {"ignored_columns": self.ignored, "target": found.target}
        other = next(iter(found.labels(CENSORED)), None)
        if found.horizon is not None:
            origin |= {"censored_label": other, "competing_labels": found.labels(COMPETING)}
        labels = str(other) if found.horizon is None else NO_EVENT, found.labels(EVENT)[0]
        cohort, warnings = read_cohort(
            self.features, self.declarations, self.outcome, *labels, found.target
        )
        return Study(
            replace(cohort, target_label=self.target_label),
            self.report_groups,
            self.validation_groups,
            self.existing_score,
            self.sites,
            (*self.warnings, *warnings),
            self.without_outcome,
            origin,
        )


def training_set(path: Path, summary: TableSummary, selection: Selection) -> TrainingSet:
    """Read the selected columns, or refuse a cell by its line and column."""
    planned, columns = plan(summary, selection), selection.columns
    declared = {name: declaration_of(summary, columns, name) for name in planned.features}
    ignored = tuple(name for name in summary.names if name not in declared)
    with StoredTable(path) as table:
        everyone = TypedRows(table, summary, columns, np.arange(summary.rows))
        known, seen, left_out = planned.outcome.read(everyone, summary, columns)
        kept = TypedRows(table, summary, columns, np.flatnonzero(known))
        patients = None if planned.patient_column is None else kept.groups(planned.patient_column)
        outcome = Outcome.of(seen, patients=patients)
        if outcome.follow_up is not None:
            check_horizon(outcome)
        features: dict[str, Floats | pd.Categorical] = {}
        for name, said in declared.items():
            if said.type == "category":
                features[name] = kept.category(name, said)
            else:
                features[name], declared[name] = kept.numbers(name, said)
        ids = None if selection.id_column is None else kept.texts(selection.id_column)
        by, held, score = selection.report_by, selection.validate_by, selection.existing_score
        report = None if by is None else pd.Series(kept.report(by), name=by)
        validation = None if held is None else pd.Series(kept.sites(held), name=held)
        sites = {name: pd.Series(kept.levels(name)) for name in filter(is_site_heading, ignored)}
        existing = None if score is None else read_score(kept, summary, columns, score)
        warnings = [*planned.warnings, *left_out, *everyone.warnings, *kept.warnings]
    pa.default_memory_pool().release_unused()  # or it would keep the texts' room through training
    frame = pd.DataFrame(features, copy=False)
    if not any(frame[name].notna().any() for name in frame):
        template = "The rows that have an outcome have no other values. Check {missing}."
        raise InputError("no_features", say(template, missing=option("missing_values")), "features")
    for name in (name for name, said in declared.items() if said.required):
        warnings += _without_required(name, kept.lines[frame[name].isna()])
    return TrainingSet(
        features=frame,
        declarations=declared,
        outcome=outcome,
        outcome_columns=planned.outcome,
        target_label=columns[selection.target].label if selection.target in columns else None,
        patient_column=planned.patient_column,
        rows=kept.positions,
        lines=kept.lines,
        ids=ids,
        report_groups=report,
        validation_groups=validation,
        sites=sites,
        existing_score=existing,
        ignored=ignored,
        without_outcome=summary.rows - len(outcome),
        warnings=tuple(warnings),
    )


def read_score(
    rows: TypedRows, summary: TableSummary, columns: Declarations, name: str
) -> ScoreColumn:
    declared = replace(declaration_of(summary, columns, name), type="number")
    return ScoreColumn(name, rows.numbers(name, declared)[0])


def _without_required(name: str, lines: Ints) -> list[Notice]:
    if not len(lines):
        return []
    message = say(
        "{name} is required of new patients, but {rows} it{first}. A typical value was assumed.",
        name=quoted(name),
        rows=counted(len(lines), "training row lacks", "training rows lack"),
        first=on_line(lines[0], ", first on line {}"),
    )
    return [Notice("required_value", message, name)]
