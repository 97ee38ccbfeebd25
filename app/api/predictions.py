"""Asking about patients."""

import math
from typing import Annotated, Any

from fastapi import Response
from pydantic import AfterValidator, Field, WithJsonSchema

from app.api.observe import Trace
from app.api.parameters import WITH_BODY, Running, Traced, guarded_router
from app.api.problems import problems
from app.api.replies import Reply
from app.store.models import VersionRecord
from app.tables.limits import MAX_COLUMNS
from app.workers.answering import Prediction
from app.workers.orders import Name, Strict, Version
from app.workers.service import Service

router = guarded_router("predictions")

MAX_BATCH = 2_000  # a reply is held whole in memory; larger tables are scored as a job
ASKS = problems(*WITH_BODY, 404, 429)


def _plain(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("A number must be finite. Send null for a value that is not known")
    if isinstance(value, list | dict):
        raise ValueError("A value must be a number, a string, a boolean or null")
    return value


Value = Annotated[
    Any,
    AfterValidator(_plain),
    WithJsonSchema({"anyOf": [{"type": kind} for kind in ("number", "string", "boolean", "null")]}),
]
Patient = Annotated[dict[str, Value], Field(max_length=MAX_COLUMNS, title="Patient")]


class Question(Strict):
    model: Name
    version: Version | None = None
    """Without it, the live version."""


class PredictRequest(Question):
    patient: Patient
    """A value for each column. Null or absent means missing."""


class BatchRequest(Question):
    patients: Annotated[list[Patient], Field(max_length=MAX_BATCH)]


class Batch(Reply):
    predictions: list[Prediction]
    """In the order of the patients."""


async def admit(question: Question, service: Service, trace: Trace) -> VersionRecord:
    """Return the version that will answer, which the request's log line then names."""
    record = await service.predictions.resolve(question.model, question.version)
    trace.model, trace.version = record.name, record.version
    service.predictions.pool.admit()
    return record


@router.post("/predict", response_model=Prediction, responses=ASKS)
async def predict(question: PredictRequest, service: Running, trace: Traced) -> Response:
    """Give one patient's prediction and risk, the rule, and the class on which it holds."""
    record = await admit(question, service, trace)
    answer = await service.predictions.one(record, question.patient)
    return Response(answer, media_type="application/json")


@router.post("/predict/batch", response_model=Batch, responses=ASKS)
async def predict_batch(question: BatchRequest, service: Running, trace: Traced) -> Response:
    """Give what `/predict` would for each patient. A bad one is refused by its index."""
    record = await admit(question, service, trace)
    answers = await service.predictions.batch(record, question.patients)
    return Response(b'{"predictions":[%b]}' % b",".join(answers), media_type="application/json")
