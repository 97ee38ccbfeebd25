"""Asking about patients."""

import json

from fastapi import Response
from fastapi.responses import JSONResponse

from refclass.app.api.calls import Call, guarded_router
from refclass.app.api.problems import problems
from refclass.app.monitoring.entries import Encounter
from refclass.app.schemas.errors import FieldError, Invalid
from refclass.app.schemas.predictions import (
    Batch,
    BatchRequest,
    ClassPicture,
    Prediction,
    PredictRequest,
)
from refclass.core.present.answer import answer_blocks
from refclass.core.present.layout import as_tree

router = guarded_router("predictions")

ASKS = problems(404, 429)


@router.post("/predict", response_model=Prediction, responses=ASKS)
async def predict(call: Call, question: PredictRequest) -> Response:
    """Give one patient's prediction and risk, the rule, and the class on which it holds."""
    record = await call.answering(question.model, question.version)
    encounter = Encounter(call.trace.key, question.reference)
    answering = call.service.predictions.one(record, question.patient, encounter)
    answer = await call.while_connected(answering)
    return Response(answer, media_type="application/json")


@router.post("/predict/batch", response_model=Batch, responses=ASKS)
async def predict_batch(call: Call, question: BatchRequest) -> Response:
    """Give what `/predict` would for each patient. A bad one is refused by its index."""
    record = await call.answering(question.model, question.version)
    key, references = call.trace.key, question.references
    if references is None:
        references = [None] * len(question.patients)
    elif len(references) != len(question.patients):
        message = "Give one reference, or null, for each patient."
        raise Invalid("invalid_request", message, (FieldError("references", message),))
    encounters = [Encounter(key, reference) for reference in references]
    answering = call.service.predictions.batch(record, question.patients, encounters)
    answers = await call.while_connected(answering)
    return Response(b'{"predictions":[%b]}' % b",".join(answers), media_type="application/json")


@router.post("/predict/picture", response_model=ClassPicture, responses=ASKS)
async def predict_picture(call: Call, question: PredictRequest) -> Response:
    """Lay the class out on the rule's variables: points for an admin key, else only counts."""
    record = await call.answering(question.model, question.version)
    drawing = call.service.predictions.picture(record, question.patient, call.is_admin)
    drawn = await call.while_connected(drawing)
    return Response(drawn, media_type="application/json")


@router.post("/predict/sheet", include_in_schema=False)
async def predict_sheet(call: Call, question: PredictRequest) -> Response:
    """Values that are only tried out have no reference, and do not count as a patient."""
    record = await call.answering(question.model, question.version)
    encounter = Encounter(call.trace.key, question.reference) if question.reference else None
    answering = call.service.predictions.one(record, question.patient, encounter)
    answer = json.loads(await call.while_connected(answering))
    view = as_tree(answer_blocks(answer))
    return JSONResponse(
        {"answer": answer, "view": view, "in_ledger": bool(encounter and record.ledger)}
    )
