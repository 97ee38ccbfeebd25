"""What a prediction worker runs to picture a patient's reference class."""

from refclass.app.prediction.answering import Patient, read_patient
from refclass.app.prediction.loaded import load
from refclass.app.schemas.base import ModelVersion
from refclass.app.schemas.errors import NotFound
from refclass.app.schemas.predictions import ClassPicture
from refclass.app.store.folders import Folder, adapter
from refclass.core.explain.picture import draw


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
