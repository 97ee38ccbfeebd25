"""An answer to look at: laid out for the page, or as the data of a picture."""

import json

from fastapi import Request, Response
from fastapi.responses import JSONResponse

from refclass.app.api.callers import while_connected
from refclass.app.api.parameters import Running, Traced, guarded_router
from refclass.app.api.predictions import ASKS, answering_version
from refclass.app.api.status import caller
from refclass.app.monitoring.entries import Encounter
from refclass.app.schemas.predictions import ClassPicture, PredictRequest
from refclass.core.present.answer import answer_blocks
from refclass.core.present.layout import as_tree

router = guarded_router("predictions")


@router.post("/predict/picture", response_model=ClassPicture, responses=ASKS)
async def predict_picture(
    question: PredictRequest, request: Request, service: Running, trace: Traced
) -> Response:
    """Lay the class out on the rule's variables: points for an admin key, else only counts."""
    record = await answering_version(question, service, trace)
    drawing = service.predictions.picture(record, question.patient, caller(request).role == "admin")
    drawn = await while_connected(request, drawing)
    return Response(drawn, media_type="application/json")


@router.post("/predict/sheet", include_in_schema=False)
async def predict_sheet(
    question: PredictRequest, request: Request, service: Running, trace: Traced
) -> Response:
    """Values that are only tried out have no reference, and do not count as a patient."""
    record = await answering_version(question, service, trace)
    encounter = Encounter(caller(request).name, question.reference) if question.reference else None
    answering = service.predictions.one(record, question.patient, encounter)
    answer = json.loads(await while_connected(request, answering))
    view = as_tree(answer_blocks(answer))
    return JSONResponse(
        {"answer": answer, "view": view, "in_ledger": bool(encounter and record.ledger)}
    )
