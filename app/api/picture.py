"""The picture of a patient's reference class."""

from fastapi import Request, Response

from refclass.app.api.parameters import Running, Traced, guarded_router
from refclass.app.api.predictions import ASKS, admit
from refclass.app.api.status import caller
from refclass.app.prediction.picture import picture
from refclass.app.schemas.base import ModelVersion
from refclass.app.schemas.predictions import ClassPicture, PredictRequest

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
