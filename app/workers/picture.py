"""What a prediction worker runs to picture a patient's reference class."""

from dataclasses import dataclass

from app.errors import NotFound
from app.store.folders import Folder, adapter
from app.workers.answering import ModelVersion, Patient, read_patient
from app.workers.loaded import load
from core.personalized.model import PersonalizedModel
from core.personalized.picture import Picture, draw


@dataclass(frozen=True)
class ClassPicture(Picture):
    """Where a patient stands among the members of the reference class."""

    model: ModelVersion


def picture(folder: Folder, version: ModelVersion, patient: Patient, with_points: bool) -> bytes:
    loaded = load(folder)
    if not isinstance(model := loaded.model, PersonalizedModel):
        message = (
            "A robust model has no reference class to picture. "
            "Its answer gives each term's contribution."
        )
        raise NotFound("no_reference_class", message)
    drawn = draw(model, model.explain(read_patient(loaded, patient, "patient")), with_points)
    return adapter(ClassPicture).dump_json(ClassPicture(model=version, **vars(drawn)))
