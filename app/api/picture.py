"""The picture of a patient's reference class."""

from fastapi import Request, Response

from refclass.app.api.callers import while_connected
from refclass.app.api.parameters import Running, Traced, guarded_router
from refclass.app.api.predictions import ASKS, answering_version
from refclass.app.api.status import caller
from refclass.app.schemas.predictions import ClassPicture, PredictRequest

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
