"""Asking about patients."""

from fastapi import Request, Response

from refclass.app.api.callers import while_connected
from refclass.app.api.observe import Trace
from refclass.app.api.parameters import WITH_BODY, Running, Traced, guarded_router
from refclass.app.api.problems import problems
from refclass.app.api.service import Service
from refclass.app.api.status import caller
from refclass.app.monitoring.entries import Encounter
from refclass.app.schemas.errors import FieldError, Invalid
from refclass.app.schemas.predictions import (
    Batch,
    BatchRequest,
    Prediction,
    PredictRequest,
    Question,
)
from refclass.app.store.models import VersionRecord

router = guarded_router("predictions")

ASKS = problems(*WITH_BODY, 404, 429)


async def answering_version(question: Question, service: Service, trace: Trace) -> VersionRecord:
    """Return the version that will answer, which the request's log line then names."""
    record = await service.predictions.resolve(question.model, question.version)
    trace.model, trace.version = record.name, record.version
    return record


@router.post("/predict", response_model=Prediction, responses=ASKS)
async def predict(question: PredictRequest, request: Request) -> Response:
    """Give one patient's prediction and risk, the rule, and the class on which it holds."""
    service: Service = request.app.state.service
    record = await answering_version(question, service, request.state.trace)
    encounter = Encounter(caller(request).name, question.reference)
    answering = service.predictions.one(record, question.patient, encounter)
    answer = await while_connected(request, answering)
    return Response(answer, media_type="application/json")


@router.post("/predict/batch", response_model=Batch, responses=ASKS)
async def predict_batch(
    question: BatchRequest, request: Request, service: Running, trace: Traced
) -> Response:
    """Give what `/predict` would for each patient. A bad one is refused by its index."""
    record = await answering_version(question, service, trace)
    key, references = caller(request).name, question.references
    if references is None:
        references = [None] * len(question.patients)
    elif len(references) != len(question.patients):
        message = "Give one reference, or null, for each patient."
        raise Invalid("invalid_request", message, (FieldError("references", message),))
    encounters = [Encounter(key, reference) for reference in references]
    answering = service.predictions.batch(record, question.patients, encounters)
    answers = await while_connected(request, answering)
    return Response(b'{"predictions":[%b]}' % b",".join(answers), media_type="application/json")
