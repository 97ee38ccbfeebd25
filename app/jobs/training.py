"""The work of a training job: from a dataset's folder to a version's."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from refclass.app.jobs.tasks import Task
from refclass.app.schemas.summary import TableSummary
from refclass.app.schemas.training import RobustTrainRequest, Training, TrainRequest
from refclass.app.store.folders import CELLS, ROW_WEIGHTS, Folder
from refclass.app.store.model_files import kind_of
from refclass.app.store.versions import save_version
from refclass.app.tables.export import csv_lines
from refclass.app.tables.select.dates import read_days
from refclass.app.tables.select.training import training_set
from refclass.app.tables.stored import StoredTable
from refclass.app.workers.process import report_progress
from refclass.core.data.arrays import Ints
from refclass.core.data.characteristics import Stratum
from refclass.core.data.values import read_values
from refclass.core.notices import InputError, Notice
from refclass.core.screening.leakage import find_leaks
from refclass.core.screening.weights import Screening
from refclass.core.training import pipeline
from refclass.core.training.description import Description
from refclass.core.training.strata import find_strata, stratum_names

READING, FITTING = 0.1, 0.85  # their shares of the progress bar


def train(request: TrainRequest | RobustTrainRequest, task: Task) -> str:
    """Write a version's files, and return its kind."""
    assert task.dataset is not None
    table, output, fingerprint = task.table, task.output, task.dataset.fingerprint
    summary = table.summary()
    rows = training_set(table.verified(CELLS), summary, request)
    study, places, lines, ids = rows.study, rows.rows, rows.lines, rows.ids
    options = request.model_dump(mode="json", exclude={"reason"})
    options["group_column"] = rows.patient_column
    if leaks := find_leaks(study.cohort):
        raise InputError.of_all([InputError(one.code, one.message, one.feature) for one in leaks])
    report_progress(READING)
    study = replace(study, origin={**study.origin, "options": options, "fingerprint": fingerprint})
    made, screening = pipeline.train(
        study, request, lambda done: report_progress(READING + FITTING * done)
    )
    assert made.held_out is not None
    held_out = made.held_out.in_table(places)
    strata = strata_of(table, summary, made.description, held_out.scored.rows)
    save_version(output, replace(made, held_out=held_out, strata=strata))
    output.write_lines(ROW_WEIGHTS, _row_weights(places, lines, ids, screening))
    return kind_of(made.model)


def check_table(table: Folder, request: Training) -> tuple[Notice, ...]:
    """Return what training would say of the table before it fits, the leaks first."""
    study = training_set(table.verified(CELLS), table.summary(), request).study
    return (*find_leaks(study.cohort), *study.warnings)


def _row_weights(rows: Ints, lines: Ints, ids: object, screening: Screening) -> Iterator[str]:
    columns: dict[str, Any] = {
        "row": rows.tolist(),
        "id": ids,
        "weight": screening.weights.tolist(),
        "suspicion": screening.suspicion.tolist(),
        "reason": screening.reasons,
        "line": lines.tolist(),
    }
    given = {name: cells for name, cells in columns.items() if cells is not None}
    return csv_lines(list(given), zip(*given.values(), strict=True))


def strata_of(
    table: Folder, summary: TableSummary, description: Description, rows: Ints
) -> tuple[Stratum, ...]:
    """rows: the card's, by their places in the upload."""
    options = description.options
    columns: dict[str, Any] = {}
    with StoredTable(table.verified(CELLS)) as stored:
        for name in stratum_names(summary.names, description.columns, options):
            cells, kind = (
                stored.column(summary.position(name)).take(rows),
                summary.column(name).type,
            )
            marks = tuple(options["columns"].get(name, {}).get("missing_values", ()))
            values = read_values(cells, summary.reading(name)).without(marks, kind == "number")
            if kind == "number":
                columns[name] = values.numbers[values.codes]
            elif kind == "date":
                columns[name] = read_days(values)
            elif kind not in ("text", "empty"):
                columns[name] = values.levels(values.present)
    return find_strata(pd.DataFrame(columns))
