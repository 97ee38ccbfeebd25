"""The work of an evaluation job: the model card's figures on another dataset."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from refclass.app.jobs.outcomes import ScoredDataset, outcome_reader, patient_column, score_dataset
from refclass.app.monitoring.alerts import drift_alert
from refclass.app.monitoring.bins import load_bins
from refclass.app.schemas.descriptions import DESCRIPTION, Description
from refclass.app.schemas.scoring import (
    ColumnDifference,
    Comparison,
    EvaluateRequest,
    Evaluation,
    GroupPerformance,
)
from refclass.app.schemas.summary import TableSummary
from refclass.app.store.datasets import SUMMARY, DatasetRecord
from refclass.app.store.folders import Folder
from refclass.app.tables.select.typed import MISSING_GROUP
from refclass.core.data.arrays import Ints
from refclass.core.data.columns import Column, Declaration, learn_column
from refclass.core.drift.bins import Bins
from refclass.core.drift.columns import drifts
from refclass.core.drift.comparison import difference, shortfalls
from refclass.core.explain.model import Progress
from refclass.core.metrics.held_out import Scored
from refclass.core.notices import InputError, Notice
from refclass.core.training.caveats import perfection
from refclass.core.training.validation import MOST_LEVELS

EVALUATION = "evaluation.json"
MOST_DIFFERENCES = 10


def check_evaluation(
    request: EvaluateRequest,
    summary: TableSummary,
    description: Description,
    other: Description | None = None,
) -> Column:
    """Refuse a dataset that cannot be evaluated on. Return the reader of its outcomes.

    other: the version to compare with.
    """
    target = outcome_reader(summary, description, request.target)
    patient_column(summary, description, request.group_column)
    if request.by is not None and summary.column(request.by, "by").distinct > MOST_LEVELS:
        message = f"'{request.by}' has more than {MOST_LEVELS} levels. Choose a column with fewer."
        raise InputError("too_many_levels", message, "by")
    if other is None:
        return target
    if target.read(other.positive_label) != 1:
        message = (
            f"Version {request.compare_with} gives the risk of '{other.positive_label}', and this "
            f"one of '{description.positive_label}', so they cannot be compared."
        )
        raise InputError("other_outcome", message, "compare_with")
    try:
        outcome_reader(summary, other, target.name)
    except InputError as error:
        message = f"For version {request.compare_with}: {error.message}"
        raise InputError(error.code, message, "compare_with") from None
    return target


def evaluate(
    request: EvaluateRequest,
    table: Folder,
    dataset: DatasetRecord,
    version: Folder,
    other: Folder | None,
    output: Folder,
    progress: Progress,
) -> None:
    """other: the version that `compare_with` names."""
    summary, description = table.read(SUMMARY, TableSummary), version.read(DESCRIPTION, Description)
    request = request.model_copy(update={"target": request.target or description.target})
    own_share, threshold = 1 if other is None else 0.5, description.decision_threshold
    found = score_dataset(request, table, version, lambda done: progress(own_share * done))
    scored, figures = found.held_out.scored, found.held_out.card(0, threshold, ())
    warnings = [*_flattery(dataset, description, "The model", "training_data"), *found.warnings]
    warnings += shortfalls(description.card.performance, figures.performance)
    warnings += perfection(figures.performance)
    comparison = None
    if other is not None and request.compare_with is not None:
        name, described = f"Version {request.compare_with}", other.read(DESCRIPTION, Description)
        rival = score_dataset(request, table, other, lambda done: progress(0.5 + done / 2))
        both = (scored, threshold, rival.held_out.scored, described.decision_threshold)
        comparison = _compare(request.compare_with, *both)
        warnings += _flattery(dataset, described, name, "compared_on_training_data")
        if (left := len(scored.rows) - comparison.performance.rows) > 0:
            message = f"Rows left out of the comparison, as {name.lower()} refuses them: {left:,}."
            warnings.append(Notice("rows_not_compared", message))
    groups = {} if request.by is None else _groups(found.by, summary)
    evaluation = Evaluation(
        performance=figures.performance,
        baselines=figures.baselines,
        by=request.by,
        groups=tuple(
            GroupPerformance(level, scored.take(rows).performance(threshold))
            for level, rows in groups.items()
        ),
        warnings=tuple(warnings),
        filename=dataset.filename,
        fingerprint=dataset.fingerprint,
        differences=_differences(load_bins(version), found),
        comparison=comparison,
    )
    output.write(EVALUATION, evaluation)


def _flattery(
    dataset: DatasetRecord, description: Description, who: str, code: str
) -> Iterator[Notice]:
    if dataset.fingerprint == description.fingerprint:
        message = f"{who} was trained on this file, so these figures flatter it. Use its card."
        yield Notice(code, message)
    elif (revision := description.card.revision) and dataset.fingerprint in revision.fitted_on:
        message = f"{who} was revised on this file, so these figures are no independent test."
        yield Notice(code, message)


def _compare(
    version: int, own: Scored, threshold: float, other: Scored, other_threshold: float
) -> Comparison:
    _, mine, theirs = np.intersect1d(own.rows, other.rows, return_indices=True)
    if not len(mine):
        raise InputError("no_usable_rows", "There is no row that both versions can take.")
    own, risks = own.take(mine), other.risks[theirs]
    return Comparison(
        version=version,
        performance=own.performance(threshold),
        other=replace(own, risks=risks).performance(other_threshold),
        difference=difference(own, threshold, risks, other_threshold),
    )


def _differences(bins: Bins, found: ScoredDataset) -> tuple[ColumnDifference, ...]:
    """The monitor's tests, in one look. A patient's rows together count as one."""
    rows = len(found.by)
    weight = found.held_out.scored.outcome.n_patients / rows
    said: dict[str, list[str]] = {}
    counts = np.rint(weight * found.counts[None]).astype(int)
    for drift in drifts(bins, counts, np.array([rows]), monthly=0):
        alert = drift_alert(replace(drift, patients=round(drift.patients / weight)), "")
        said.setdefault(drift.column.name, []).append(alert.message.replace("the feed", "the file"))
    differing = []
    for start, column in zip(bins.starts, bins.columns, strict=False):
        if column.name in said:
            usual = np.array(column.counts[: column.ladder_start])
            gaps = found.counts[start : start + len(usual)] / rows - usual / usual.sum()
            distance = float(np.abs(gaps).sum() / 2)
            differing.append(ColumnDifference(column.name, distance, " ".join(said[column.name])))
    return tuple(sorted(differing, key=lambda one: -one.distance)[:MOST_DIFFERENCES])


def _groups(cells: pd.Series, summary: TableSummary) -> dict[str, Ints]:
    declared = Declaration(
        type="category", decimal=summary.decimal, reading_version=summary.reading_version
    )
    column = learn_column("", cells, declared)
    codes = column.read_all(cells)
    groups: dict[str, Ints] = {
        level: np.flatnonzero(codes == code) for code, level in enumerate(column.levels)
    }
    if np.isnan(codes).any():
        groups[MISSING_GROUP] = np.flatnonzero(np.isnan(codes))
    return groups
