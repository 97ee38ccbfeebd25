"""The picture of a patient's reference class."""

from fastapi import Request, Response

from app.api.parameters import Running, Traced, guarded_router
from app.api.predictions import ASKS, PredictRequest, admit
from app.api.status import caller
from app.workers.answering import ModelVersion
from app.workers.picture import ClassPicture, picture

router = guarded_router("predictions")


@router.post("/predict/picture", response_model=ClassPicture, responses=ASKS)
async def predict_picture(
    question: PredictRequest, request: Request, service: Running, trace: Traced
) -> Response:
    """Lay the class out on the rule's variables: points for an admin key, else only counts."""
    record = await admit(question, service, trace)
    version, is_admin = ModelVersion(record.name, record.version), caller(request).role == "admin"
    drawn = await service.predictions.run(record, picture, version, question.patient, is_admin)
    return Response(drawn, media_type="application/json")
