"""The work of a training job: from a dataset's folder to a version's."""

from collections.abc import Iterator
from importlib.metadata import version

import numpy as np
import pandas as pd

from refclass.app.jobs.revision import rule_of
from refclass.app.jobs.strata import save_strata
from refclass.app.monitoring.bins import save_bins
from refclass.app.schemas.cohort import COHORT, TrainingTable
from refclass.app.schemas.descriptions import (
    CURVES,
    DESCRIPTION,
    FINDINGS,
    ROW_WEIGHTS,
    SUBGROUPS,
    Description,
    ModelCard,
)
from refclass.app.schemas.summary import TableSummary
from refclass.app.schemas.training import RobustTrainRequest, Training, TrainRequest
from refclass.app.store.datasets import CELLS, SUMMARY
from refclass.app.store.folders import Folder
from refclass.app.store.held_out import save_held_out
from refclass.app.store.model_files import kind_of, save_model
from refclass.app.tables.export import csv_lines
from refclass.app.tables.select.selection import Selection
from refclass.app.tables.select.training import TrainingSet, training_set
from refclass.core.additive.curves import Curve
from refclass.core.data.characteristics import characterise
from refclass.core.explain.model import Model, Progress
from refclass.core.explain.subgroups import Subgroup
from refclass.core.screening.weights import Screening
from refclass.core.training.personalized_estimator import PersonalizedClassifier

SOFTWARE = ("refclass", "numpy", "scipy", "scikit-learn", "pandas")
READING, FITTING = 0.1, 0.85  # their shares of the progress bar


def train(
    request: TrainRequest | RobustTrainRequest,
    table: Folder,
    fingerprint: str,
    output: Folder,
    progress: Progress,
) -> str:
    """Write a version's files, and return its kind."""
    summary = table.read(SUMMARY, TableSummary)
    rows = training_set(table.verified(CELLS), summary, selection_of(request))
    progress(READING)
    learner = request.learner()
    learner.set_params(positive_label=rows.positive_label, columns=rows.declarations)
    learner.fit(
        rows.features,
        pd.Series(rows.outcome, name=request.target, dtype=object),
        report_by=_named(rows.report_groups, request.report_by),
        groups=rows.groups,
        validate_by=_named(rows.validation_groups, request.validate_by),
        progress=lambda share: progress(READING + FITTING * share),
    )
    model, screening = learner._model, learner.screening_
    card = ModelCard(
        **vars(learner.card_),
        screening=None if screening is None else screening.report(rows.report_groups),
        warnings=(*rows.warnings, *learner.warnings_),
        seed=request.seed,
        software={name: version(name) for name in SOFTWARE},
    )
    description = Description(
        target=request.target,
        positive_label=model.positive_label,
        negative_label=model.negative_label,
        decision_threshold=model.decision_threshold,
        columns=model.features.columns,
        ignored_columns=rows.ignored,
        options=request.model_dump(mode="json", exclude={"reason"}),
        fingerprint=fingerprint,
        card=card,
        rule=rule_of(model),
    )
    save_model(output, model)
    save_held_out(output, learner._held_out.in_table(rows.rows))
    save_bins(output, model, rows.features, rows.groups)
    output.write(DESCRIPTION, description)
    output.write(COHORT, _training_table(model, rows, summary))
    save_strata(output, table, summary, description, rows.rows[learner._held_out.scored.rows])
    output.write(FINDINGS, learner.findings_)
    if isinstance(learner, PersonalizedClassifier):
        output.write(SUBGROUPS, learner.subgroups_, tuple[Subgroup, ...])
    if (curves := model.curves()) is not None:
        output.write(CURVES, curves, tuple[Curve, ...])
    if screening is not None:
        output.write_lines(ROW_WEIGHTS, _row_weights(rows, screening))
    return kind_of(model)


def selection_of(request: Training) -> Selection:
    return Selection(
        target=request.target,
        positive_label=request.positive_label,
        features=request.features,
        exclude=request.exclude,
        id_column=request.id_column,
        group_column=request.group_column,
        report_by=request.report_by,
        validate_by=request.validate_by,
        columns=request.columns,
    )


def _named(values: np.ndarray | None, name: str | None) -> pd.Series | None:
    return None if values is None else pd.Series(values, name=name)


def _training_table(model: Model, rows: TrainingSet, summary: TableSummary) -> TrainingTable:
    features, outcome = model.features, rows.outcome == rows.positive_label
    cohort = characterise(features.columns, features.read_table(rows.features), outcome)
    patients = None if rows.groups is None else len(set(rows.groups.tolist()))
    return TrainingTable(cohort, summary.rows - len(outcome), patients)


def _row_weights(rows: TrainingSet, screening: Screening) -> Iterator[str]:
    columns = {
        "row": rows.rows.tolist(),
        "id": rows.ids,
        "weight": screening.weights.tolist(),
        "suspicion": screening.suspicion.tolist(),
        "reason": screening.reasons,
        "line": rows.lines.tolist(),
    }
    given = {name: cells for name, cells in columns.items() if cells is not None}
    return csv_lines(list(given), zip(*given.values(), strict=True))
