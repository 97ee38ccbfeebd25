"""A version's risks for the rows of a dataset whose outcomes are known."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from refclass.app.jobs.patients import check_columns, map_chunks, read_chunk
from refclass.app.monitoring.bins import load_bins
from refclass.app.monitoring.labels import label_reader
from refclass.app.prediction.loaded import load
from refclass.app.schemas.descriptions import DESCRIPTION, Description
from refclass.app.schemas.scoring import EvaluateRequest
from refclass.app.schemas.summary import TableSummary
from refclass.app.store.datasets import SUMMARY
from refclass.app.store.folders import Folder
from refclass.app.tables.select.rows import Cell, RowChunk
from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.cells import is_missing, level_key
from refclass.core.data.columns import UNSEEN, Column
from refclass.core.data.outcome import Outcome
from refclass.core.drift.bins import Bins
from refclass.core.explain.model import Progress
from refclass.core.metrics.held_out import HeldOut, Scored
from refclass.core.notices import InputError, Notice

MODEL = "model"  # the key of the model's own risks, beside its baselines'


@dataclass(frozen=True)
class ScoredDataset:
    """The rows that the model can take, and that have an outcome."""

    held_out: HeldOut
    by: pd.Series
    """Each row's cell in the request's `by`."""
    counts: Ints
    """How many of them fall in each slot of the version's bins."""
    warnings: tuple[Notice, ...]
    cells: Floats
    """(n_rows, n_columns), if they were asked for. Otherwise it has no rows."""


@dataclass(frozen=True)
class _Part:
    """What one chunk of the dataset gives."""

    rows: pd.DataFrame
    risks: pd.DataFrame
    counts: Ints
    problems: list[str]
    without_outcome: int
    cells: Floats


def outcome_reader(summary: TableSummary, description: Description, target: str | None) -> Column:
    """Refuse a dataset that the version cannot be measured on. Return its outcomes' reader."""
    check_columns(summary, description)
    found = summary.column(target or description.target, "target")
    reader = replace(label_reader(description, summary.decimal), name=found.name)
    if not found.levels or any(reader.read(level.name) == UNSEEN for level in found.levels):
        message = (
            f"The target '{found.name}' must hold the model's labels, '{reader.levels[0]}' and "
            f"'{reader.levels[1]}', and nothing else. Recode it, or choose another column."
        )
        raise InputError("unknown_label", message, "target")
    return reader


def patient_column(
    summary: TableSummary, description: Description, asked: str | None
) -> str | None:
    """Return the column that tells patients apart: as asked, or as in training if it is here."""
    if asked is not None:
        return summary.column(asked, "group_column").name
    trained: str | None = description.options.get("group_column")
    return trained if trained in summary.names else None


def score_dataset(
    request: EvaluateRequest,
    table: Folder,
    version: Folder,
    progress: Progress,
    with_cells: bool = False,
) -> ScoredDataset:
    summary, description = table.read(SUMMARY, TableSummary), version.read(DESCRIPTION, Description)
    target = outcome_reader(summary, description, request.target)
    patient = patient_column(summary, description, request.group_column)
    work = partial(
        _score_chunk, version, load_bins(version), target, request.by, patient, with_cells
    )
    others = [name for name in (target.name, request.by, patient) if name is not None]
    parts = list(map_chunks(work, table, summary, description, others, progress))
    warnings = _warnings(parts)
    if not (parts := [part for part in parts if len(part.rows)]):
        causes = " ".join(warning.message for warning in warnings)
        raise InputError("no_usable_rows", f"No row can be evaluated. {causes}")
    rows = pd.concat([part.rows for part in parts], ignore_index=True)
    found = pd.concat([part.risks for part in parts])
    risks = {str(name): found[name].to_numpy() for name in found}
    outcome = Outcome.of(rows["outcome"].to_numpy(), patients=rows["patient"])
    scored = Scored(rows["row"].to_numpy(), outcome, risks.pop(MODEL))
    counts = np.sum([part.counts for part in parts], axis=0)
    return ScoredDataset(
        HeldOut(scored, np.ones(len(rows), bool), risks),
        rows["by"],
        counts,
        warnings,
        np.concatenate([part.cells for part in parts]),
    )


def _score_chunk(
    version: Folder,
    bins: Bins,
    target: Column,
    by: str | None,
    patient: str | None,
    with_cells: bool,
    chunk: RowChunk,
) -> _Part:
    model = load(version).model
    rows = list(read_chunk(model, chunk))
    readable = [(row, target.read(row.given[target.name])) for row in rows if not row.problem]
    usable = [row for row, label in readable if not math.isnan(label)]
    cells = np.array([row.cells for row in usable]).reshape(-1, len(bins.columns))
    risks = {MODEL: model.risks(cells), **model.baseline_risks(cells)} if usable else {}
    known = {
        "row": [row.position for row in usable],
        "outcome": [label == 1 for _, label in readable if not math.isnan(label)],
        "by": pd.Series([by and row.given[by] for row in usable], dtype=object),
        "patient": pd.Series(
            [patient and _key(row.given[patient]) for row in usable], dtype=object
        ),
    }
    problems, unknown = [row.problem for row in rows if row.problem], len(readable) - len(usable)
    counts, kept = bins.count(cells), cells if with_cells else np.empty((0, cells.shape[1]))
    return _Part(pd.DataFrame(known), pd.DataFrame(risks), counts, problems, unknown, kept)


def _key(cell: Cell) -> object:
    return None if is_missing(cell) else level_key(cell)


def _warnings(parts: Sequence[_Part]) -> tuple[Notice, ...]:
    warnings = []
    if problems := [problem for part in parts for problem in part.problems]:
        message = f"Rows left out as unreadable: {len(problems):,}. The first: {problems[0]}"
        warnings.append(Notice("bad_rows", message))
    if count := sum(part.without_outcome for part in parts):
        message = f"Rows left out because they have no outcome: {count:,}."
        warnings.append(Notice("rows_without_outcome", message))
    return tuple(warnings)
