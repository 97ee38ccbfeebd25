"""The work of an evaluation job: the model card's figures on another dataset."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from refclass.app.jobs.patients import check_columns, map_chunks, read_chunk
from refclass.app.monitoring.labels import label_reader
from refclass.app.prediction.loaded import load
from refclass.app.schemas.descriptions import DESCRIPTION, Description
from refclass.app.schemas.scoring import EvaluateRequest, Evaluation, GroupPerformance
from refclass.app.schemas.summary import TableSummary
from refclass.app.store.datasets import SUMMARY
from refclass.app.store.folders import Folder
from refclass.app.tables.select.rows import RowChunk
from refclass.app.tables.select.training import MISSING_GROUP
from refclass.core.data.columns import UNSEEN, Column, Declaration, learn_column
from refclass.core.metrics.card import Baseline, Performance
from refclass.core.metrics.performance import performance
from refclass.core.model import Progress
from refclass.core.notices import InputError, Notice

EVALUATION = "evaluation.json"
MAX_GROUPS = 200  # each has its own curves; more than this is no report
MODEL = "model"  # the key of the model's own risks, beside its baselines'


@dataclass(frozen=True)
class _Part:
    """What one chunk of the dataset gives."""

    rows: pd.DataFrame
    """The usable rows' `outcome` and `group`."""
    risks: pd.DataFrame
    problems: list[str]
    without_outcome: int


def check_evaluation(
    request: EvaluateRequest, summary: TableSummary, description: Description
) -> Column:
    """Refuse a dataset that cannot be evaluated on. Return the reader of its outcomes."""
    check_columns(summary, description)
    found = summary.column(request.target or description.target, "target")
    target = replace(label_reader(description, summary.decimal), name=found.name)
    if not found.levels or any(target.read(level.name) == UNSEEN for level in found.levels):
        message = (
            f"The target '{found.name}' must hold the model's labels, '{target.levels[0]}' and "
            f"'{target.levels[1]}', and nothing else. Recode it, or choose another column."
        )
        raise InputError("unknown_label", message, "target")
    if request.by is not None and summary.column(request.by, "by").distinct > MAX_GROUPS:
        message = f"'{request.by}' has more than {MAX_GROUPS} levels. Choose a column with fewer."
        raise InputError("too_many_levels", message, "by")
    return target


def evaluate(
    request: EvaluateRequest,
    table: Folder,
    fingerprint: str,
    version: Folder,
    output: Folder,
    progress: Progress,
) -> None:
    summary, description = table.read(SUMMARY, TableSummary), version.read(DESCRIPTION, Description)
    target = check_evaluation(request, summary, description)
    work = partial(_evaluate_chunk, version, target, request.by)
    others = [target.name] if request.by is None else [target.name, request.by]
    parts = list(map_chunks(work, table, summary, description, others, progress))
    warnings = _warnings(parts, fingerprint == description.fingerprint)
    if not any(len(part.rows) for part in parts):
        causes = " ".join(warning.message for warning in warnings)
        raise InputError("no_usable_rows", f"No row can be evaluated. {causes}")
    rows = pd.concat([part.rows for part in parts if len(part.rows)], ignore_index=True)
    risks = pd.concat([part.risks for part in parts if len(part.rows)], ignore_index=True)

    def figures(name: str, members: pd.Index = rows.index) -> Performance:
        outcome, found = rows["outcome"][members].to_numpy(), risks[name][members].to_numpy()
        return performance(outcome, found, description.decision_threshold)

    groups = {} if request.by is None else _groups(rows["group"], summary)
    evaluation = Evaluation(
        performance=figures(MODEL),
        baselines=tuple(Baseline(str(name), figures(str(name))) for name in risks if name != MODEL),
        by=request.by,
        groups=tuple(GroupPerformance(level, figures(MODEL, at)) for level, at in groups.items()),
        warnings=warnings,
    )
    output.write(EVALUATION, evaluation)


def _evaluate_chunk(version: Folder, target: Column, by: str | None, chunk: RowChunk) -> _Part:
    model = load(version).model
    rows = list(read_chunk(model, chunk))
    readable = [(row, target.read(row.given[target.name])) for row in rows if not row.problem]
    usable = [(row, label) for row, label in readable if not math.isnan(label)]
    risks = {}
    if usable:
        cells = np.array([row.cells for row, _ in usable])
        risks = {MODEL: model.risks(cells), **model.baseline_risks(cells)}
    known = {
        "outcome": [label == 1 for _, label in usable],
        "group": pd.Series([by and row.given[by] for row, _ in usable], dtype=object),
    }
    problems = [row.problem for row in rows if row.problem]
    return _Part(pd.DataFrame(known), pd.DataFrame(risks), problems, len(readable) - len(usable))


def _groups(cells: pd.Series, summary: TableSummary) -> dict[str, pd.Index]:
    declared = Declaration(
        type="category", decimal=summary.decimal, reading_version=summary.reading_version
    )
    column = learn_column("", cells, declared)
    codes = column.read_all(cells)
    groups = {level: cells.index[codes == code] for code, level in enumerate(column.levels)}
    if np.isnan(codes).any():
        groups[MISSING_GROUP] = cells.index[np.isnan(codes)]
    return groups


def _warnings(parts: list[_Part], trained_on_it: bool) -> tuple[Notice, ...]:
    warnings = []
    if trained_on_it:
        message = "The model was trained on this file, so these figures flatter it. Use its card."
        warnings.append(Notice("training_data", message))
    if problems := [problem for part in parts for problem in part.problems]:
        message = f"Rows left out as unreadable: {len(problems):,}. The first: {problems[0]}"
        warnings.append(Notice("bad_rows", message))
    if count := sum(part.without_outcome for part in parts):
        message = f"Rows left out because they have no outcome: {count:,}."
        warnings.append(Notice("rows_without_outcome", message))
    return tuple(warnings)
