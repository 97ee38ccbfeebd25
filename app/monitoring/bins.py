"""The training bins of a stored version."""

from functools import lru_cache

import numpy as np
import pandas as pd

from refclass.app.schemas.descriptions import DESCRIPTION, Description
from refclass.app.store.folders import Folder
from refclass.app.store.model_files import kind_of, load_model
from refclass.core.data.arrays import Ints
from refclass.core.drift.bins import Bins, Risks, bins_without_rows, learn_bins
from refclass.core.explain.model import Model

BINS = "bins.json"
CACHED_VERSIONS = 256  # bins hold counts, and no patient's value


def save_bins(folder: Folder, model: Model, table: pd.DataFrame, groups: Ints | None) -> None:
    """Store the bins of the table as it came. groups: each row's patient, (n_rows,)."""
    patients = None if groups is None else len(np.unique(groups))
    cells = model.features.read_table(table)
    folder.write(BINS, learn_bins(model.features, cells, _quick_risks(model), patients))


@lru_cache(CACHED_VERSIONS)
def load_bins(folder: Folder) -> Bins:
    """Return a version's bins. One in format 1 has none stored, and gets what its model holds."""
    if folder.has(BINS):
        return folder.read(BINS, Bins)
    model = load_model(folder)
    if (cells := getattr(model, "cells", None)) is not None:
        return learn_bins(model.features, cells, _quick_risks(model))
    rows = folder.read(DESCRIPTION, Description).card.performance.rows
    return bins_without_rows(model.features, rows, model.risks)


def _quick_risks(model: Model) -> Risks:
    """A model that searches for each patient's risk is stood in for by its logistic baseline."""
    if kind_of(model) == "robust" or model.curves() is not None:
        return model.risks
    return lambda cells: model.baseline_risks(cells)["logistic_regression"]
