"""The work of a scoring job: a CSV file with an answer for every row of a dataset."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import count, islice
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from refclass.app.jobs.patients import Row, read_at_once, read_chunk
from refclass.app.jobs.tasks import Task
from refclass.app.prediction.loaded import load
from refclass.app.schemas.base import ModelVersion
from refclass.app.schemas.scoring import ScoreRequest
from refclass.app.schemas.summary import TableSummary
from refclass.app.store.folders import CELLS, CURVES, SCORES, Folder
from refclass.app.tables.export import csv_lines
from refclass.app.tables.select.rows import RowChunk, read_rows
from refclass.app.workers.process import report_progress
from refclass.core.additive.points import RiskRange
from refclass.core.data.columns import SELDOM_MISSING
from refclass.core.explain.answer import Answer, Record
from refclass.core.explain.model import Model
from refclass.core.notices import InputError
from refclass.core.training.description import Description

RECORD = ("size", "positives", "censored", "rate")
HEADER = (
    "row",
    "id",
    "prediction",
    "risk",
    "rule",
    "expected_error",
    "expected_error_low",
    "expected_error_high",
    "class_size",
    "warnings",
    "error",
    "line",
    "risk_low",
    "risk_high",
    "risk_if_known_low",
    "risk_if_known_high",
    "worth_measuring",
    "largest_points",
    "class",
    "similar_size",
    "similar_positives",
    "similar_lowest_risk",
    "similar_highest_risk",
    "tipping_points",
    "decision_threshold",
    "model",
    "version",
    "outcome",
    "horizon",
    "time_unit",
    *(f"{side}_{part}" for side in ("same_side", "other_side") for part in RECORD),
    "similar_censored",
    "similar_rate",
)
"""Programs may read these by position, so a new one goes last."""
LARGEST_POINTS = 5  # what fits in a cell; /predict gives them all
TOO_MANY_BLANKS = "Line {}: Too many values are blank to give a risk."
CHUNK_ROWS = 500  # about half a second's work: Dask cannot stop a task that has begun
NAMED_COLUMNS = 5
QUICK_CELLS = 400_000  # to a chunk without explanations: a tenth of a second, and a few megabytes


def check_scoring(
    request: ScoreRequest, summary: TableSummary, description: Description
) -> str | None:
    """Refuse a dataset that cannot be scored. Return the column that names its rows, if any."""
    if absent := [one.name for one in description.columns if one.name not in summary.names]:
        names = ", ".join(f"'{name}'" for name in absent[:NAMED_COLUMNS])
        message = (
            f"The dataset lacks {len(absent)} of the model's columns, such as {names}. "
            "Rename its columns to match, or add an empty one for what was not measured."
        )
        raise InputError("missing_columns", message, "dataset_id")
    if request.id_column is not None:
        return summary.column(request.id_column, "id_column").name
    trained_with: str | None = description.options.get("id_column")
    return trained_with if trained_with in summary.names else None


def score(request: ScoreRequest, task: Task) -> None:
    (version,), named = task.versions, ModelVersion(task.job.name, task.job.version or 0)
    summary, description = task.table.summary(), version.description()
    id_column = check_scoring(request, summary, description)
    work = partial(_score_chunk, named, version, id_column, request.explain)
    inputs = [column.name for column in description.columns]
    extra = [] if id_column in (None, *inputs) else [str(id_column)]
    size = CHUNK_ROWS
    if not request.explain and version.has(CURVES):  # any other model searches for each risk
        size = max(size, QUICK_CELLS // max(len(description.columns), len(HEADER)))

    def parts() -> Iterator[str]:
        yield from csv_lines(HEADER, [])
        cells = task.table.verified(CELLS)
        chunks = read_rows(cells, summary, inputs + extra, size, extra, description.columns)
        scored = Parallel(return_as="generator", batch_size=1)(map(delayed(work), chunks))
        for done, part in enumerate(scored, start=1):
            yield part
            report_progress(done * size / summary.rows)

    task.output.write_lines(SCORES, parts())


def _score_chunk(
    named: ModelVersion, version: Folder, id_column: str | None, explain: bool, chunk: RowChunk
) -> str:
    """Return finished lines: whatever is left to the job's own process is not done in parallel."""
    model = load(version).model
    source = {
        "decision_threshold": model.decision_threshold,
        "model": named.name,
        "version": named.version,
        "outcome": model.outcome_name,
        "horizon": model.horizon and model.horizon.time,
        "time_unit": model.horizon and model.horizon.unit,
    }
    ids = [None] * len(chunk.lines) if id_column is None else chunk.columns[id_column]
    answers = (_explanations if explain else _risks)(model, chunk)
    scores = (
        {"row": position, "id": name, "line": line, **answer, **source}
        for position, name, line, answer in zip(count(chunk.start), ids, chunk.lines, answers)
    )
    lines = csv_lines(HEADER, (map(found.get, HEADER) for found in scores))
    return "".join(islice(lines, 1, None))


def _risks(model: Model, chunk: RowChunk) -> Iterator[dict[str, Any]]:
    """Yield each row's risk and prediction, with the warnings that its cells alone earn."""
    features, labels = model.features, (model.negative_label, model.positive_label)
    cells, doubtful = read_at_once(model, chunk)
    errors: dict[int, str | None] = {}
    warnings: defaultdict[int, list[str]] = defaultdict(list)
    for at, row in zip(doubtful.tolist(), read_chunk(model, chunk, doubtful), strict=True):
        if row.cells is None:
            errors[at] = row.problem
        else:
            notices = *features.notices(row.cells), *features.reading_notices(row.given)
            warnings[at] += [notice.message for notice in notices]
    for column, values in zip(features.columns, cells.T, strict=True):
        if column.missing_share < SELDOM_MISSING:
            for at in np.flatnonzero(np.isnan(values)).tolist():
                warnings[at].append(f"{column.title} is blank, which training seldom saw.")
    readable = np.delete(cells, list(errors), axis=0)
    risks = iter(model.risks(readable).tolist() if len(readable) else ())
    for at, is_unsure in enumerate(model.too_many_blanks(cells).tolist()):
        if at in errors:
            yield {"error": errors[at]}
            continue
        risk = next(risks)
        if is_unsure:
            yield {"error": TOO_MANY_BLANKS.format(chunk.lines[at])}
        else:
            prediction = labels[risk >= model.decision_threshold]
            yield {"prediction": prediction, "risk": risk, "warnings": " ".join(warnings[at])}


def _explanations(model: Model, chunk: RowChunk) -> Iterator[dict[str, Any]]:
    rows = list(read_chunk(model, chunk))
    readable = [row.cells for row in rows if row.cells is not None]
    answers = iter(model.explain_all(np.array(readable)) if readable else ())
    for row in rows:
        yield {"error": row.problem} if row.cells is None else _explained(model, row, next(answers))


def _explained(model: Model, row: Row, answer: Answer) -> dict[str, Any]:
    warnings = answer.warnings + model.features.reading_notices(row.given)
    found = {"worth_measuring": answer.worth_measuring, **_spread("risk", answer.risk_interval)}
    if any(warning.code == "too_many_blanks" for warning in warnings):
        return found | {"error": TOO_MANY_BLANKS.format(row.line)}
    found |= {
        "prediction": answer.prediction,
        "risk": answer.risk,
        "rule": answer.rule.text,
        "warnings": " ".join(warning.message for warning in warnings),
        "tipping_points": " | ".join(tip.text for tip in answer.tipping_points or ()),
        **_spread("risk_if_known", answer.risk_if_known),
    }
    if answer.risk_terms:
        largest = [term for term in answer.risk_terms.terms[:LARGEST_POINTS] if term.points]
        found["largest_points"] = " | ".join(f"{term.text}: {term.points:+.2f}" for term in largest)
    if members := answer.reference_class:
        found |= {
            "expected_error": members.expected_error.estimate,
            "expected_error_low": members.expected_error.low,
            "expected_error_high": members.expected_error.high,
            "class_size": members.size,
            "class": members.text,
            **_spread("similar", members.similar),
            **_spread("same_side", members.same_side),
            **_spread("other_side", members.other_side),
        }
    return found


def _spread(prefix: str, part: RiskRange | Record | None) -> dict[str, Any]:
    return {f"{prefix}_{name}": value for name, value in vars(part).items()} if part else {}
