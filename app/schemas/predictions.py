"""Questions about patients, and their answers."""

import math
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    Field,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
)

from refclass.app.schemas.base import ModelVersion, Name, Reference, Reply, Strict, Version
from refclass.app.schemas.limits import MAX_COLUMNS
from refclass.core.explain.answer import Answer
from refclass.core.explain.picture import Picture

MAX_BATCH = 2_000  # a reply is held whole in memory; larger tables are scored as a job


def _plain(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("A number must be finite. Send null for a value that is not known")
    if isinstance(value, (list, dict)):
        raise ValueError("A value must be a number, a string, a boolean or null")
    return value


def _uncopied(given: Any, read: ValidatorFunctionWrapHandler) -> Any:
    """Pass a sound patient as it is: copies of a batch's would double its memory."""
    if type(given) is dict and len(given) <= MAX_COLUMNS:
        numbers = [value for value in given.values() if type(value) is float]
        if math.isfinite(sum(numbers)) and {list, dict}.isdisjoint(map(type, given.values())):
            return given
    return read(given)


Value = Annotated[
    Any,
    AfterValidator(_plain),
    WithJsonSchema({"anyOf": [{"type": kind} for kind in ("number", "string", "boolean", "null")]}),
]
Patient = Annotated[
    dict[str, Value], Field(max_length=MAX_COLUMNS, title="Patient"), WrapValidator(_uncopied)
]


class Question(Strict):
    model: Name
    version: Version | None = None
    """Without it, the live version."""


class PredictRequest(Question):
    patient: Patient
    """A value for each column. Null or absent means missing."""
    reference: Reference | None = None
    """Your own name for the encounter, for its outcome to be linked. A ledger keeps its hash."""


class BatchRequest(Question):
    patients: Annotated[list[Patient], Field(max_length=MAX_BATCH)]
    references: Annotated[list[Reference | None], Field(max_length=MAX_BATCH)] | None = None
    """Each patient's `reference`, in the same order."""


@dataclass(frozen=True)
class _Attributed:
    model: ModelVersion


@dataclass(frozen=True)
class Prediction(Answer, _Attributed):
    """A prediction with its explanation, and the version that gave it."""


class Batch(Reply):
    predictions: list[Prediction]
    """In the order of the patients."""


@dataclass(frozen=True)
class ClassPicture(Picture):
    """Where a patient stands among the members of the reference class."""

    model: ModelVersion
