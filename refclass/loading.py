"""Opening a saved estimator, a service's version, or a pickle of the first release."""

from os import PathLike
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from joblib.numpy_pickle import NumpyUnpickler, _validate_fileobject_and_memmap

from refclass.app.schemas.errors import Damaged, Unavailable
from refclass.app.store.folders import DESCRIPTION, MANIFEST, ROW_WEIGHTS, Folder
from refclass.app.store.model_files import STRUCTURE, kind_of, load_model
from refclass.app.store.versions import load_version
from refclass.base import Estimator
from refclass.core.data.cells import read_number
from refclass.core.notices import InputError
from refclass.core.training.version import Version
from refclass.estimators import (
    PersonalizedClassifier,
    PersonalizedSurvival,
    RobustHalfspaceClassifier,
)
from refclass.saving import ESTIMATOR, FITTED, plain, read_state, with_version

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


def _open(folder: Folder) -> Estimator:
    if not folder.has(DESCRIPTION):
        model = load_model(folder)
        state = with_version(read_state(folder), model)
    else:
        version = load_version(folder)
        model = version.model
        state = read_state(folder) if folder.has(ESTIMATOR) else _version_state(folder, version)
        state = with_version(state | {"_version": version}, model)
    kind = next(kind for kind in ESTIMATORS if kind._kind == kind_of(model))
    estimator: Estimator = PersonalizedSurvival() if model.horizon else kind()
    known = {*estimator.get_params(), *FITTED, "_version"}
    for name in known & state.keys():
        setattr(estimator, name, state[name])
    return estimator


def _version_state(folder: Folder, version: Version) -> dict[str, Any]:
    """Return the attributes that `fit` would have set, from what the service wrote of a version."""
    described, options = version.description, version.description.options
    names = [column.name for column in described.columns]
    labels, report = (
        _labels(described.negative_label, described.positive_label),
        described.card.screening,
    )
    return options | {
        "random_state": options["seed"],
        "positive_label": labels[1],
        "columns": {name: said for name, said in options["columns"].items() if name in names},
        "classes_": np.array(sorted(labels)),
        "_positive": sorted(labels).index(labels[1]),
        "feature_names_in_": np.array(names, dtype=object),
        "n_features_in_": len(names),
        "screening_": report and plain(report) | _row_weights(folder),
    }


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
