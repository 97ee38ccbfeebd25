"""A model as JSON beside numpy arrays. Never pickle: opening a file must not run code."""

import json
from dataclasses import fields
from typing import Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from refclass.app.store.folders import DESCRIPTION, Folder
from refclass.core.explain.model import Model
from refclass.core.explain.recalibrated import RecalibratedModel, as_trained
from refclass.core.explain.tuned import TunedModel
from refclass.core.format1 import personalized as personalized_1
from refclass.core.format1 import robust as robust_1
from refclass.core.notices import Notice
from refclass.core.paper.model import PaperModel
from refclass.core.robust.model import RobustModel

STRUCTURE, ARRAYS = "model.json", "arrays.npz"
# What each stored format's fields are read into. Format 2 is read as 3.
SHAPES: dict[int, dict[str, Any]] = {
    1: {"personalized": personalized_1.PersonalizedModel, "robust": robust_1.RobustModel},
    3: {"personalized": TunedModel | PaperModel, "robust": RobustModel},
}
WEIGHTS_LOST = Notice(
    "weighted_rows",
    "An earlier release saved this model without its rows' weights, so the records of past "
    "patients ignore them. The risk does not. Fit it again to weigh the records too.",
)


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
    stored = document["model"]
    if "target" not in stored and folder.has(DESCRIPTION):  # before format 3, only that names it
        stored["target"] = json.loads(folder.verified(DESCRIPTION).read_bytes())["target"]
    return restore_model(document["kind"], stored, document.get("format", folder.format))


def restore_model(kind: str, stored: dict[str, Any], format: int) -> Model:
    """Return the model whose fields these are, as nested plain values and arrays."""
    shape = SHAPES[1 if format == 1 else 3][kind]
    if "trained" in stored:
        trained = {"target": stored.get("target", "outcome")} | stored["trained"]
        stored = stored | {"trained": restore_model(kind, trained, format)}
        shape = RecalibratedModel
    elif format < 3 and kind == "personalized":
        stored = _from_earlier_format(stored)
    # A bare dataclass takes no config, so it is checked as an optional one.
    checker: TypeAdapter[Model] = TypeAdapter(
        shape | None, config=ConfigDict(arbitrary_types_allowed=True)
    )
    return checker.validate_python(stored)


def _from_earlier_format(stored: dict[str, Any]) -> dict[str, Any]:
    """Keep the risk and the rows. The candidate list is made from those when it is first needed."""
    if isinstance(positive := stored["outcome"], np.ndarray):
        stored = stored | {"outcome": {"positive": positive, "weights": np.ones(len(positive))}}
    if stored.get("weighted"):
        stored["notices"] = (WEIGHTS_LOST,)
    if stored.get("method") == "tuned":
        options = stored["search"] | {"sparsity": stored["candidates"]["sparsity"]}
        stored |= {"options": options, "candidates": None}
    return stored
