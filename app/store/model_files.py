"""A model as JSON beside numpy arrays. Never pickle: opening a file must not run code."""

import json
from dataclasses import fields
from typing import Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from refclass.app.store.folders import Folder
from refclass.core.explain.model import Model
from refclass.core.explain.recalibrated import RecalibratedModel, as_trained
from refclass.core.explain.tuned import TunedModel
from refclass.core.format1 import personalized as personalized_1
from refclass.core.format1 import robust as robust_1
from refclass.core.paper.model import PaperModel
from refclass.core.robust.model import RobustModel

STRUCTURE, ARRAYS = "model.json", "arrays.npz"
# What each stored format's fields are read into.
SHAPES: dict[int, dict[str, Any]] = {
    1: {"personalized": personalized_1.PersonalizedModel, "robust": robust_1.RobustModel},
    2: {"personalized": TunedModel | PaperModel, "robust": RobustModel},
}


def kind_of(model: Model) -> str:
    return _place(model)[1]


def format_of(model: Model) -> int:
    """Return the format of this model's fields."""
    return _place(model)[0]


def _place(model: Model) -> tuple[int, str]:
    return next(
        (format, kind)
        for format, kinds in SHAPES.items()
        for kind, shape in kinds.items()
        if isinstance(as_trained(model), shape)
    )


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

    # A revised version of format 1 keeps its model's format, in a folder of today's.
    document = {"kind": kind_of(model), "format": format_of(model), "model": model}
    (folder.path / STRUCTURE).write_text(json.dumps(document, default=encode, allow_nan=False))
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
    return restore_model(document["kind"], document["model"], document.get("format", folder.format))


def restore_model(kind: str, stored: dict[str, Any], format: int) -> Model:
    """Return the model whose fields these are, as nested plain values and arrays."""
    shape = SHAPES[format][kind]
    if "trained" in stored:
        stored = stored | {"trained": restore_model(kind, stored["trained"], format)}
        shape = RecalibratedModel
    # A bare dataclass takes no config, so it is checked as an optional one.
    checker: TypeAdapter[Model] = TypeAdapter(
        shape | None, config=ConfigDict(arbitrary_types_allowed=True)
    )
    return checker.validate_python(stored)
