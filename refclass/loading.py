"""Opening a saved estimator, a service's version, or a pickle of the first release."""

import json
from os import PathLike
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from joblib.numpy_pickle import NumpyUnpickler, _validate_fileobject_and_memmap

from refclass.app.schemas.descriptions import DESCRIPTION, FINDINGS, ROW_WEIGHTS, SUBGROUPS
from refclass.app.schemas.errors import Damaged, Unavailable
from refclass.app.store.folders import MANIFEST, Folder
from refclass.app.store.model_files import STRUCTURE, kind_of, load_model
from refclass.core.data.cells import read_number
from refclass.core.notices import InputError
from refclass.estimators import PersonalizedClassifier, RobustHalfspaceClassifier
from refclass.saving import ESTIMATOR, read_state, restore_reports

ESTIMATORS = (PersonalizedClassifier, RobustHalfspaceClassifier)


def load(path: str | PathLike[str]) -> Any:
    """Return the estimator in a folder, or whatever a pickle holds.

    A folder is one that `save` wrote, or a version's in a service's data. Opening it runs no code.
    A file is read as a pickle, of this release or the first. A pickle runs code: trust its maker.
    """
    path = Path(path).expanduser()
    if not path.is_dir():
        return _unpickle(path)
    if not any((path / name).exists() for name in (STRUCTURE, ESTIMATOR, DESCRIPTION)):
        message = f"{path} holds no model. Name the folder that has {STRUCTURE} and {MANIFEST}."
        raise InputError("not_a_model", message)
    try:
        return _open(Folder(path, f"the model in {path}"))
    except Damaged as error:
        raise InputError(error.code, error.message) from None
    except Unavailable as error:
        raise InputError(error.code, error.message.replace("this service", "refclass")) from None


def _open(folder: Folder) -> PersonalizedClassifier | RobustHalfspaceClassifier:
    model = load_model(folder)
    estimator = next(kind for kind in ESTIMATORS if kind._kind == kind_of(model))()
    if folder.has(ESTIMATOR):
        state = read_state(folder)
    else:
        state = _version_state(folder, list(estimator.get_params()))
    for name, value in (state | restore_reports(state) | {"_model": model}).items():
        setattr(estimator, name, value)
    return estimator


def _version_state(folder: Folder, parameters: list[str]) -> dict[str, Any]:
    """Return the attributes that `fit` would have set, from what the service wrote of a version."""
    files = {"subgroups_": SUBGROUPS, "findings_": FINDINGS}
    reports = {name: _json(folder, file) for name, file in files.items() if folder.has(file)}
    description = _json(folder, DESCRIPTION)
    card, options = description["card"], description["options"]
    names = [column["name"] for column in description["columns"]]
    labels = _labels(description["negative_label"], description["positive_label"])
    options |= {"random_state": options["seed"], "positive_label": labels[1]}
    options["columns"] = {name: said for name, said in options["columns"].items() if name in names}
    return {
        **{name: options[name] for name in parameters if name in options},
        "classes_": np.array(sorted(labels)),
        "_positive": sorted(labels).index(labels[1]),
        "feature_names_in_": np.array(names, dtype=object),
        "n_features_in_": len(names),
        "card_": card,
        "warnings_": card["warnings"],
        "screening_": card["screening"] and card["screening"] | _row_weights(folder),
        **reports,
    }


def _json(folder: Folder, name: str) -> Any:
    return json.loads(folder.verified(name).read_bytes())


def _labels(*labels: str) -> list[Any]:
    """The service keeps labels as text. Whole numbers are read back as pandas would read them."""
    numbers = [read_number(label) for label in labels]
    whole = [int(number) for number in numbers if number is not None and number.is_integer()]
    return whole if tuple(map(str, whole)) == labels else list(labels)


def _row_weights(folder: Folder) -> dict[str, Any]:
    rows = pd.read_csv(folder.verified(ROW_WEIGHTS), dtype=str, keep_default_na=False)
    weights, suspicion = rows[["weight", "suspicion"]].to_numpy(float).T
    return {"weights": weights, "suspicion": suspicion, "reasons": tuple(rows["reason"])}


class _Record(SimpleNamespace):
    """The fields of one of the first release's private objects, with none of its code."""


class _Unpickler(NumpyUnpickler):
    """joblib's reader, which takes plain pickles too. It imports nothing from the old `core`."""

    def find_class(self, module: str, name: str) -> Any:
        if module.startswith("core."):
            return next((kind for kind in ESTIMATORS if kind.__name__ == name), _Record)
        return super().find_class(module, name)


def _unpickle(path: Path) -> Any:
    # `joblib.load` does just this, but takes no unpickler of ours.
    with path.open("rb") as file, _validate_fileobject_and_memmap(file, str(path)) as (stream, _):
        try:
            return _Unpickler(str(path), stream, ensure_native_byte_order=True).load()
        except (InputError, ImportError, MemoryError):
            raise
        except Exception as error:  # bytes that are no pickle can raise nearly anything
            message = f"{path} is no folder that `save` wrote, and cannot be read as a pickle."
            raise InputError("not_a_model", message) from error
