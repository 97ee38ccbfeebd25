"""Another hospital's dataset, read as one version's patients with their outcomes."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from refclass.app.jobs.patients import read_at_once, read_chunk
from refclass.app.jobs.tasks import Task
from refclass.app.schemas.scoring import LocalTable, SuggestedMapping
from refclass.app.schemas.summary import ColumnSummary, TableSummary
from refclass.app.store.folders import CELLS, Folder
from refclass.app.tables.select.outcome import OutcomeColumns, check_times, statuses
from refclass.app.tables.select.rows import read_rows
from refclass.app.tables.select.typed import Declarations, TypedRows, declaration_of
from refclass.app.tables.stored import StoredTable
from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.columns import UNSEEN, Column
from refclass.core.data.declarations import ColumnDeclaration
from refclass.core.data.outcome import CENSORED, EVENT, Horizon, Outcome
from refclass.core.explain.model import Model, Progress
from refclass.core.metrics.existing import ScoreColumn
from refclass.core.notices import InputError, Notice, counted, option, quoted, say
from refclass.core.training.description import Description
from refclass.core.training.evaluation import LocalRows
from refclass.core.training.mapping import ColumnMapping, sources, suggest, suggest_levels

CHUNK_ROWS = 10_000


@dataclass(frozen=True)
class LocalPlan:
    """Which of the dataset's columns play which part."""

    request: LocalTable
    summary: TableSummary
    sources: dict[str, str | None]
    outcome: OutcomeColumns
    declared: Declarations
    """The codes for a missing outcome or time, as training knew them."""
    patient_column: str | None


def plan_local(request: LocalTable, summary: TableSummary, description: Description) -> LocalPlan:
    """Refuse a dataset that the version cannot be measured on, by its summary alone."""
    found = sources(description.columns, request.columns, summary.names)
    options, target = description.options, request.target or description.target
    times = request.time_column, request.start_column
    if description.horizon is None and (any(times) or request.competing_labels):
        template = "This model learnt a yes-or-no outcome, so it takes no {time}."
        raise InputError("no_horizon", say(template, time=option("time_column")), "time_column")
    if request.time_column is None:
        times = options.get("time_column"), request.start_column or options.get("start_column")
    trained = {target: description.target, times[0]: options.get("time_column")}
    declared = {
        name: ColumnDeclaration(missing_values=tuple(said["missing_values"]))
        for name, own in trained.items()
        if name and (said := options["columns"].get(own))
    }
    ends = _ends(summary.column(target, "target"), request, summary, declared, description)
    outcome = OutcomeColumns(target, ends)
    if description.horizon is not None:
        check_times(summary, str(times[0]), times[1])
        horizon = Horizon(description.horizon, description.time_unit)
        outcome = OutcomeColumns(target, ends, horizon, *times)
    patients = request.group_column or options.get("group_column")
    if request.group_column is None and patients not in summary.names:
        patients = summary.patient_column()
    patients = patients and summary.column(patients, "group_column").name
    return LocalPlan(request, summary, found, outcome, declared, patients)


def read_local(
    plan: LocalPlan,
    task: Task,
    model: Model,
    progress: Progress,
    score_column: str | None = None,
    by: Sequence[str] = (),
) -> tuple[LocalRows, dict[str, pd.Series]]:
    """Return the rows that can be used, and each one's level in the columns of `by`."""
    assert task.dataset is not None
    summary, declared, table, dataset = plan.summary, plan.declared, task.table, task.dataset
    cells, usable, warnings = _read_cells(plan, table, model, progress)
    with StoredTable(table.verified(CELLS)) as stored:
        readable = TypedRows(stored, summary, declared, np.flatnonzero(usable))
        known, seen, left_out = plan.outcome.read(readable)
        kept = TypedRows(stored, summary, declared, readable.positions[known])
        patients = None if plan.patient_column is None else kept.groups(plan.patient_column)
        score = ScoreColumn(score_column, kept.measured(score_column)) if score_column else None
        levels = {name: pd.Series(kept.levels(name)) for name in by}
    local = LocalRows(
        rows=kept.positions,
        cells=cells if len(kept.positions) == len(cells) else cells[kept.positions],
        outcome=Outcome.of(seen, patients=patients),
        refused=cells[~usable],
        warnings=(*warnings, *left_out),
        existing_score=score,
        filename=dataset.filename,
        fingerprint=dataset.fingerprint,
    )
    return local, levels


def suggest_mapping(summary: TableSummary, description: Description) -> SuggestedMapping:
    labels = (description.censored_label or description.negative_label, description.positive_label)
    target = Column(name=description.target, type="category", levels=labels)
    levels = {one.name: [level.name for level in one.levels] for one in summary.columns}
    found = dict(suggest([*description.columns, target], levels))
    name = found.pop(target.name, ColumnMapping(column=target.name)).column
    if name is None:
        used = {found[c.name].column if c.name in found else c.name for c in description.columns}
        binary = [own for own, theirs in levels.items() if len(theirs) == 2 and own not in used]
        name = binary[0] if len(binary) == 1 else None
    theirs = levels.get(name or "", [])
    guessed = suggest_levels(target, theirs)
    likely = [one for one in theirs if target.read(guessed.get(one, one)) == 1]
    yes = ("1", "yes", "true") if set(theirs) <= {"0", "1"} else ("yes", "true")
    likely += [one for one in theirs if one.casefold() in yes]
    return SuggestedMapping(columns=found, target=name, positive_label=next(iter(likely), None))


def _ends(
    target: ColumnSummary,
    request: LocalTable,
    summary: TableSummary,
    declared: Declarations,
    description: Description,
) -> dict[str, int]:
    """Unless the request names the table's label for the outcome, its labels are the model's."""
    named, said = request.positive_label is not None, declaration_of(summary, declared, target.name)
    competing = request.competing_labels or description.competing_labels
    event = description.positive_label if request.positive_label is None else request.positive_label
    other = (
        description.negative_label if description.horizon is None else description.censored_label
    )
    ours = Column(name="", type="category", levels=(other or "",), decimal=summary.decimal)
    # A third label in a status is refused by its line. In a yes-or-no outcome it is just wrong.
    with suppress(InputError) if description.horizon is None else nullcontext():
        ends = statuses(target, said, event, competing, must_occur=False)
        rest = [label for label, end in ends.items() if end == CENSORED]
        if EVENT in ends.values() if named else UNSEEN not in map(ours.read, rest):
            return ends
    message = say(
        "{name} must hold the outcome as '{positive}', and else '{other}'. If it has other labels, "
        "name the outcome's as {label}.",
        name=quoted(target.name),
        positive=event,
        other=other or "censored",
        label=option("positive_label"),
    )
    raise InputError("unknown_label", message, "positive_label" if named else "target")


def _read_cells(
    plan: LocalPlan, table: Folder, model: Model, progress: Progress
) -> tuple[Floats, Bools, list[Notice]]:
    """Return every row's cells, whether `/predict` would take it, and a warning if not."""
    summary, mappings = plan.summary, plan.request.columns
    found = [(one, source) for one in model.features.columns if (source := plan.sources[one.name])]
    names = list(dict.fromkeys(source for _, source in found))
    readers = [replace(column, name=source) for column, source in found]
    cells = np.empty((summary.rows, len(model.features.columns)))
    problems: dict[int, str] = {}
    for chunk in read_rows(table.verified(CELLS), summary, names, CHUNK_ROWS, (), readers):
        columns = {
            name: mappings.get(name, ColumnMapping()).apply(chunk.columns[source])
            if source
            else np.full(len(chunk.lines), np.nan)
            for name, source in plan.sources.items()
        }
        chunk = replace(chunk, columns=columns)
        cells[chunk.start : chunk.start + CHUNK_ROWS], doubtful = read_at_once(model, chunk)
        problems |= {r.position: r.problem for r in read_chunk(model, chunk, doubtful) if r.problem}
        progress((chunk.start + len(chunk.lines)) / summary.rows)
    usable = np.ones(summary.rows, bool)
    usable[list(problems)] = False
    template = "{rows} left out as unreadable. The first: {first}"
    rows, first = counted(len(problems), "row was", "rows were"), next(iter(problems.values()), "")
    return cells, usable, [Notice("bad_rows", say(template, rows=rows, first=first))] * bool(first)
