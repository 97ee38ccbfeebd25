"""What a prediction worker runs. It hands back JSON, so the event loop has nothing left to do."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from refclass.app.monitoring.entries import Gist, gist_of
from refclass.app.prediction.loaded import Loaded, load
from refclass.app.schemas.base import ModelVersion
from refclass.app.schemas.errors import FieldError, Invalid, NotFound
from refclass.app.schemas.predictions import ClassPicture, Prediction
from refclass.app.store.folders import Folder, adapter
from refclass.app.workers.process import TURN_SECONDS
from refclass.core.data.arrays import Floats
from refclass.core.explain.answer import Answer
from refclass.core.explain.picture import draw
from refclass.core.notices import InputError, Notice

Patient = Mapping[str, Any]


@dataclass(frozen=True)
class Reply:
    json: bytes
    warning_codes: tuple[str, ...]
    gist: Gist | None
    """Only for a ledger."""


@dataclass(frozen=True)
class Reading:
    """A patient as the model reads it."""

    cells: Floats
    warnings: tuple[Notice, ...]
    """Those earned by how the values are written, as by `<0.01`."""


def warm_up() -> None:
    """Do what would otherwise slow the first answer."""
    adapter(Prediction)


def answer(folder: Folder, version: ModelVersion, patient: Patient, for_ledger: bool) -> Reply:
    loaded = load(folder)
    reading = read_patient(loaded, patient, "patient")
    return _reply(loaded, version, for_ledger, reading, loaded.model.explain(reading.cells))


def read_patient(loaded: Loaded, patient: Patient, field: str) -> Reading:
    """Read a patient, or refuse each bad value under the request's `field`."""
    features = loaded.model.features
    try:
        cells = features.read_patient(patient, loaded.ignored_columns)
    except InputError as error:
        errors = tuple(
            FieldError(f"{field}.{fault.field}" if fault.field else field, fault.message)
            for fault in error.faults
        )
        raise Invalid(error.code, error.message, errors) from None
    return Reading(cells, features.reading_notices(patient))


def read_some(folder: Folder, patients: Sequence[Patient], start: int) -> list[Reading | Invalid]:
    """Read a batch's patients from index `start`, up to any with a name that is no column's.

    Each such name costs a search for the nearest known one, and the next patient will have it too.
    """
    loaded = load(folder)
    found: list[Reading | Invalid] = []
    for index, patient in enumerate(patients, start):
        try:
            found.append(read_patient(loaded, patient, f"patients.{index}"))
        except Invalid as refusal:
            found.append(refusal)
            if refusal.code == "unknown_column":
                break
    return found


def answer_some(
    folder: Folder, version: ModelVersion, rows: Sequence[Reading], for_ledger: bool
) -> list[Reply]:
    """Answer the first rows: at least one, and as many as fit in a turn.

    The blocks start small, since one answer may take seconds by the `paper` method.
    """
    loaded, ends = load(folder), time.monotonic() + TURN_SECONDS
    replies: list[Reply] = []
    while block := rows[len(replies) : 4 * len(replies) + 1]:
        answers = loaded.model.explain_all(np.array([row.cells for row in block]))
        replies += map(partial(_reply, loaded, version, for_ledger), block, answers)
        if time.monotonic() > ends:
            break
    return replies


def _reply(
    loaded: Loaded, version: ModelVersion, for_ledger: bool, patient: Reading, found: Answer
) -> Reply:
    warnings = found.warnings + patient.warnings
    fields: dict[str, Any] = vars(found) | {"warnings": warnings}
    json = adapter(Prediction).dump_json(Prediction(model=version, **fields))
    gist = gist_of(loaded.folder, found, patient.cells) if for_ledger else None
    return Reply(json, tuple(warning.code for warning in warnings), gist)


def picture(folder: Folder, version: ModelVersion, patient: Patient, with_points: bool) -> bytes:
    loaded = load(folder)
    if (rows := loaded.model.training_rows()) is None:
        message = (
            "A robust model has no reference class to picture. "
            "Its answer gives each term's contribution."
        )
        raise NotFound("no_reference_class", message)
    answer = loaded.model.explain(read_patient(loaded, patient, "patient").cells)
    drawn = draw(loaded.model.features, *rows, answer, with_points)
    return adapter(ClassPicture).dump_json(ClassPicture(model=version, **vars(drawn)))
