"""A model as JSON beside numpy arrays. Never pickle: opening a file must not run code."""

import json
from dataclasses import fields
from typing import Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from app.store.folders import Folder
from core.model import Model
from core.personalized.model import PersonalizedModel
from core.robust.model import RobustModel

STRUCTURE, ARRAYS = "model.json", "arrays.npz"
KINDS: dict[str, Any] = {"personalized": PersonalizedModel, "robust": RobustModel}


def kind_of(model: Model) -> str:
    return next(kind for kind, shape in KINDS.items() if isinstance(model, shape))


def save_model(folder: Folder, model: Model) -> None:
    arrays: dict[str, Any] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            name = str(len(arrays))
            arrays[name] = value
            return {"$array": name}
        if isinstance(value, np.generic):
            return value.item()
        return {field.name: getattr(value, field.name) for field in fields(value)}

    document = json.dumps({"kind": kind_of(model), "model": model}, default=encode, allow_nan=False)
    (folder.path / STRUCTURE).write_text(document)
    np.savez(folder.path / ARRAYS, allow_pickle=False, **arrays)


def load_model(folder: Folder) -> Model:
    try:
        with np.load(folder.verified(ARRAYS), allow_pickle=False) as arrays:
            document = json.loads(
                folder.verified(STRUCTURE).read_bytes(),
                object_hook=lambda found: arrays[found["$array"]] if "$array" in found else found,
            )
    except FileNotFoundError:
        raise folder.damaged() from None
    # A bare dataclass takes no config, so it is checked as an optional one.
    shape = KINDS[document["kind"]] | None
    checker: TypeAdapter[Model] = TypeAdapter(
        shape, config=ConfigDict(arbitrary_types_allowed=True)
    )
    return checker.validate_python(document["model"])
