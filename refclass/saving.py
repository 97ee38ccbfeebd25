"""A fitted estimator as plain values, and as a sealed folder. Neither names a private module."""

import json
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from refclass.app.schemas.errors import ServiceError
from refclass.app.store.folders import FORMAT, MANIFEST, Folder
from refclass.app.store.model_files import format_of, restore_model
from refclass.app.store.versions import save_version
from refclass.core.explain.model import Model
from refclass.core.notices import InputError
from refclass.core.screening.weights import Screening
from refclass.core.training.description import Description, ModelCard
from refclass.core.training.version import Version

ESTIMATOR = "estimator.json"
# What `fit` leaves beside the version.
FITTED = ("classes_", "n_features_in_", "feature_names_in_", "_positive", "_headings", "screening_")


def plain(value: Any) -> Any:
    """Return dataclasses, and records of the first release's, as dicts of their fields."""
    if isinstance(value, SimpleNamespace):
        return {name: plain(field) for name, field in vars(value).items() if name[0] != "_"}
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, tuple | list):
        return tuple(map(plain, value))
    if isinstance(value, str):
        return str(value)
    return value.item() if isinstance(value, np.generic) else value


def plain_state(state: dict[str, Any]) -> dict[str, Any]:
    """Return an estimator's attributes for a pickle."""
    if (version := state.get("_version")) is None:
        return dict(state)
    parts = plain(version)
    found = {"_model": parts.pop("model"), "_format": format_of(version.model), "_version": parts}
    return state | found | {"screening_": plain(state["screening_"]), "_release": FORMAT}


def restore_state(kind: str, state: dict[str, Any]) -> dict[str, Any]:
    """Return the attributes that `plain_state` was given, or that an earlier release had."""
    if "_model" not in state:
        return state
    format = state.pop("_format", 1)  # the first release's pickles name none
    if max(format, state.pop("_release", format)) > FORMAT:
        raise InputError("format_too_new", "A newer release saved this model. Upgrade refclass.")
    model = restore_model(kind, plain(state.pop("_model")), format)
    if "_version" in state:
        state["_version"] = _checked(Version, state["_version"] | {"model": model})
    return with_version(state, model)


def with_version(state: dict[str, Any], model: Model) -> dict[str, Any]:
    """Restore the screening. Formats 1 and 2 kept reports in place of a version: join those."""
    state["screening_"] = screening = _checked(Screening, plain(state["screening_"]))
    if "_version" in state:
        return state
    old = {name: plain(state.pop(f"{name}_", None)) for name in ("findings", "subgroups")}
    made = {"screening": None, "seed": 0, "software": {}, "warnings": plain(state.pop("warnings_"))}
    card = _checked(ModelCard, plain(state.pop("card_")) | made)
    card = replace(card, screening=screening and screening.summary(None))
    options = {"columns": {}, "method": state["method"]}
    version = Version.from_model(model, Description.of(model, card, options=options))
    return state | {"_version": _checked(Version, vars(version) | old)}


def save_estimator(
    version: Version, state: Mapping[str, Any], parameters: dict[str, Any], path: Path
) -> None:
    """Write the folder whole or not at all. It replaces nothing but an earlier one."""
    path = path.expanduser().resolve()
    if path.exists() and not (path.is_dir() and _is_empty_or_ours(path)):
        raise FileExistsError(f"{path} exists, and is no saved estimator. Choose another path.")
    document = _encode(parameters | {name: plain(state[name]) for name in FITTED if name in state})
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".refclass-", dir=path.parent) as scratch:
        draft, earlier = Folder(Path(scratch, "new"), str(path)), Path(scratch, "old")
        draft.create()
        save_version(draft, version)
        (draft.path / ESTIMATOR).write_text(json.dumps(document))
        draft.seal()
        try:
            if path.exists():
                path.rename(earlier)
            draft.path.rename(path)
        finally:
            if earlier.exists() and not path.exists():
                earlier.rename(path)


def read_state(folder: Folder) -> dict[str, Any]:
    """Return the parameters and fitted attributes that `save_estimator` wrote, as plain values."""
    state: dict[str, Any] = json.loads(folder.verified(ESTIMATOR).read_bytes(), object_hook=_decode)
    return state


def _is_empty_or_ours(path: Path) -> bool:
    names = {file.name for file in path.iterdir()}
    if not names >= {MANIFEST, ESTIMATOR}:
        return not names
    with suppress(ServiceError):
        return all(map(Folder(path, str(path)).has, names - {MANIFEST}))
    return False


def _checked(shape: Any, value: Any) -> Any:
    return _checker(shape).validate_python(value)


@cache
def _checker(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape | None, config=ConfigDict(arbitrary_types_allowed=True))


def _encode(value: Any) -> Any:
    """Return JSON that keeps what `json` would lose: dtypes, tuples, and keys that are numbers."""
    match value:
        case np.ndarray():
            return {"$array": _encode(value.tolist()), "dtype": value.dtype.str}
        case np.generic():
            return _encode(value.item())
        case None | str() | int() | float():
            return value
        case list():
            return [_encode(item) for item in value]
        case tuple() | set() | frozenset() | range():
            return {"$tuple": _encode(list(value))}
        case Mapping() if all(isinstance(key, str) and key[:1] != "$" for key in value):
            return {key: _encode(item) for key, item in value.items()}
        case Mapping():
            return {"$items": _encode([list(pair) for pair in value.items()])}
        case np.random.RandomState():  # it has moved on since `fit`, so it repeats nothing
            return None
    message = f"A {type(value).__name__} cannot be saved. Use numbers, text or booleans as labels."
    raise InputError("cannot_save", message)


def _decode(found: dict[str, Any]) -> Any:
    if "$array" in found:
        return np.array(found["$array"], dtype=found["dtype"])
    if "$tuple" in found:
        return tuple(found["$tuple"])
    return dict(found["$items"]) if "$items" in found else found
