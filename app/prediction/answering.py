"""What a prediction worker runs. It hands back JSON, so the event loop has nothing left to do."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from refclass.app.monitoring.entries import Gist, gist_of
from refclass.app.prediction.loaded import Loaded, load
from refclass.app.schemas.base import ModelVersion
from refclass.app.schemas.errors import FieldError, Invalid
from refclass.app.schemas.predictions import Prediction
from refclass.app.store.folders import Folder, adapter
from refclass.app.workers.process import TURN_SECONDS
from refclass.core.data.arrays import Floats
from refclass.core.notices import InputError, Notice

Patient = Mapping[str, Any]

MOST_ERRORS = 20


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
    return _reply(loaded, version, read_patient(loaded, patient, "patient"), for_ledger)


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


def read_batch(folder: Folder, patients: Sequence[Patient]) -> list[Reading]:
    """Read every patient, or refuse the batch before any of it is answered."""
    loaded = load(folder)
    rows: list[Reading] = []
    refusals: dict[int, Invalid] = {}
    for index, patient in enumerate(patients):
        try:
            rows.append(read_patient(loaded, patient, f"patients.{index}"))
        except Invalid as refusal:
            refusals[index] = refusal
            if len(refusals) == MOST_ERRORS:
                break
    if refusals:
        index, first = next(iter(refusals.items()))
        errors = tuple(error for refusal in refusals.values() for error in refusal.errors)
        raise Invalid(first.code, f"The patient at index {index}: {first.message}", errors)
    return rows


def answer_some(
    folder: Folder, version: ModelVersion, rows: Sequence[Reading], for_ledger: bool
) -> list[Reply]:
    """Answer the first rows: at least one, and as many as fit in a turn."""
    loaded, replies, ends = load(folder), [], time.monotonic() + TURN_SECONDS
    for row in rows:
        replies.append(_reply(loaded, version, row, for_ledger))
        if time.monotonic() > ends:
            break
    return replies


def _reply(loaded: Loaded, version: ModelVersion, patient: Reading, for_ledger: bool) -> Reply:
    found = loaded.model.explain(patient.cells)
    warnings = found.warnings + patient.warnings
    fields: dict[str, Any] = vars(found) | {"warnings": warnings}
    json = adapter(Prediction).dump_json(Prediction(model=version, **fields))
    gist = gist_of(loaded.folder, found, patient.cells) if for_ledger else None
    return Reply(json, tuple(warning.code for warning in warnings), gist)
