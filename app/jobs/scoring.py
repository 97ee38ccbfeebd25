"""The work of a scoring job: a CSV file with an answer for every row of a dataset."""

from functools import partial
from itertools import chain, islice
from typing import Any

from refclass.app.jobs.patients import Row, check_columns, map_chunks, read_chunk
from refclass.app.prediction.loaded import load
from refclass.app.schemas.base import ModelVersion
from refclass.app.schemas.descriptions import DESCRIPTION, Description
from refclass.app.schemas.scoring import ScoreRequest
from refclass.app.schemas.summary import TableSummary
from refclass.app.store.datasets import SUMMARY
from refclass.app.store.folders import Folder
from refclass.app.tables.export import csv_lines
from refclass.app.tables.select.rows import RowChunk
from refclass.core.answer import RiskRange, Similar
from refclass.core.model import Model, Progress

SCORES = "scores.csv"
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
    "model",
    "version",
)
"""Programs may read these by position, so a new one goes last."""
LARGEST_POINTS = 5  # what fits in a cell; /predict gives them all


def check_scoring(
    request: ScoreRequest, summary: TableSummary, description: Description
) -> str | None:
    """Refuse a dataset that cannot be scored. Return the column that names its rows, if any."""
    check_columns(summary, description)
    if request.id_column is not None:
        return summary.column(request.id_column, "id_column").name
    trained_with: str | None = description.options.get("id_column")
    return trained_with if trained_with in summary.names else None


def score(
    request: ScoreRequest,
    named: ModelVersion,
    table: Folder,
    version: Folder,
    output: Folder,
    progress: Progress,
) -> None:
    summary, description = table.read(SUMMARY, TableSummary), version.read(DESCRIPTION, Description)
    id_column = check_scoring(request, summary, description)
    work = partial(_score_chunk, named, version, id_column)
    others = [] if id_column is None else [id_column]
    chunks = map_chunks(work, table, summary, description, others, progress)
    output.write_lines(SCORES, chain(csv_lines(HEADER, []), chunks))


def _score_chunk(
    named: ModelVersion, version: Folder, id_column: str | None, chunk: RowChunk
) -> str:
    """Return finished lines: whatever is left to the job's own process is not done in parallel."""
    model, source = load(version).model, {"model": named.name, "version": named.version}
    scores = (_score_row(model, row, id_column) | source for row in read_chunk(model, chunk))
    lines = csv_lines(HEADER, ([found.get(name) for name in HEADER] for found in scores))
    return "".join(islice(lines, 1, None))


def _score_row(model: Model, row: Row, id_column: str | None) -> dict[str, Any]:
    found: dict[str, Any] = {"row": row.position, "error": row.problem, "line": row.line}
    if id_column is not None:
        found["id"] = row.given[id_column]
    if row.cells is None:
        return found
    answer = model.explain(row.cells)
    warnings = answer.warnings + model.features.reading_notices(row.given)
    found |= {
        "prediction": answer.prediction,
        "risk": answer.risk,
        "rule": answer.rule.text,
        "warnings": " ".join(warning.message for warning in warnings),
        "worth_measuring": answer.worth_measuring,
        **_spread("risk", answer.risk_interval),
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
        }
    return found


def _spread(prefix: str, part: RiskRange | Similar | None) -> dict[str, Any]:
    return {f"{prefix}_{name}": value for name, value in vars(part).items()} if part else {}
