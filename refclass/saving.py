"""A fitted estimator as plain values, and as a sealed folder. Neither names a private module."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from refclass.app.store.folders import FORMAT, MANIFEST, Folder
from refclass.app.store.model_files import ARRAYS, STRUCTURE, format_of, save_model
from refclass.core.explain.subgroups import Subgroup
from refclass.core.metrics.card import Card
from refclass.core.notices import InputError, Notice
from refclass.core.screening.findings import Findings
from refclass.core.screening.weights import Screening
from refclass.core.training.estimator import TableClassifier

ESTIMATOR = "estimator.json"
# What `fit` leaves beside the model: values that are plain already, and reports with their shapes.
PLAIN = ("classes_", "n_features_in_", "feature_names_in_", "_positive", "_headings")
REPORTS: dict[str, Any] = {
    "card_": Card,
    "warnings_": tuple[Notice, ...],
    "screening_": Screening,
    "subgroups_": tuple[Subgroup, ...],
    "findings_": Findings,
}


def plain(value: Any) -> Any:
    """Return dataclasses, and records of the first release's, as dicts of their fields."""
    if isinstance(value, SimpleNamespace):
        return {name: plain(field) for name, field in vars(value).items() if name[0] != "_"}
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, tuple | list):
        return tuple(map(plain, value))
    return value.item() if isinstance(value, np.generic) else value


def plain_reports(state: Mapping[str, Any]) -> dict[str, Any]:
    return {name: plain(state[name]) for name in REPORTS if name in state}


def restore_reports(state: Mapping[str, Any]) -> dict[str, Any]:
    """The first release audited nothing, so its findings are None."""
    found = {name: _checker(name).validate_python(v) for name, v in plain_reports(state).items()}
    return {"findings_": None} | found


def check_format(format: int) -> None:
    if format > FORMAT:
        raise InputError("format_too_new", "A newer release saved this model. Upgrade refclass.")


def save_estimator(estimator: TableClassifier, path: Path) -> None:
    """Write the folder whole or not at all. It replaces nothing but an earlier one."""
    path = path.expanduser().resolve()
    ours = {MANIFEST, STRUCTURE, ARRAYS, ESTIMATOR}
    if path.exists() and not (path.is_dir() and {p.name for p in path.iterdir()} in (set(), ours)):
        raise FileExistsError(f"{path} exists, and is no saved estimator. Choose another path.")
    state, model = vars(estimator), estimator._model
    kept = {name: state[name] for name in PLAIN if name in state}
    document = _encode(estimator.get_params() | kept | plain_reports(state))
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".refclass-", dir=path.parent) as scratch:
        draft, earlier = Folder(Path(scratch, "new"), str(path)), Path(scratch, "old")
        draft.create()
        save_model(draft, model)
        (draft.path / ESTIMATOR).write_text(json.dumps(document))
        draft.seal(format_of(model))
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


@cache
def _checker(name: str) -> TypeAdapter[Any]:
    return TypeAdapter(REPORTS[name] | None, config=ConfigDict(arbitrary_types_allowed=True))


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
