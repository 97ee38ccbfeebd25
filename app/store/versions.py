"""A version as the files of a folder, for the service and a saved estimator alike."""

from dataclasses import replace
from typing import Any

import numpy as np

from refclass.app.schemas.descriptions import (
    BINS,
    CHART,
    COHORT,
    CURVES,
    DESCRIPTION,
    FINDINGS,
    STRATA,
    SUBGROUPS,
    TRAINED,
)
from refclass.app.store.folders import Folder
from refclass.app.store.held_out import load_held_out, save_held_out
from refclass.app.store.model_files import load_model, save_model
from refclass.core.additive.curves import Curve
from refclass.core.data.characteristics import Stratum, TrainingTable
from refclass.core.drift.bins import Bins
from refclass.core.explain.chart import Chart
from refclass.core.explain.subgroups import Subgroup
from refclass.core.screening.findings import Findings
from refclass.core.training.description import Description
from refclass.core.training.version import Version

SEEN_ROWS = "seen-rows.npz"
# The parts of a version that are JSON, each with its file and its shape.
PARTS: dict[str, tuple[str, Any]] = {
    "description": (DESCRIPTION, Description),
    "trained": (TRAINED, Description),
    "bins": (BINS, Bins),
    "strata": (STRATA, tuple[Stratum, ...]),
    "table": (COHORT, TrainingTable),
    "chart": (CHART, Chart),
    "findings": (FINDINGS, Findings),
    "subgroups": (SUBGROUPS, tuple[Subgroup, ...]),
}


def save_version(folder: Folder, version: Version) -> None:
    save_model(folder, version.model)
    for part, (name, shape) in PARTS.items():
        if (value := getattr(version, part)) is not None:
            folder.write(name, value, shape)
    if (curves := version.model.curves()) is not None:
        folder.write(CURVES, curves, tuple[Curve, ...])
    if version.held_out is not None:
        save_held_out(folder, version.held_out)
    np.savez(folder.path / SEEN_ROWS, allow_pickle=False, **version.seen_rows)


def load_version(folder: Folder) -> Version:
    """What an earlier release did not store is worked out from the model's rows, if it has any."""
    parts = {part: folder.read(*file) for part, file in PARTS.items() if folder.has(file[0])}
    model, held_out = load_model(folder), load_held_out(folder)
    if not folder.has(SEEN_ROWS):
        description = folder.read(DESCRIPTION, Description)
        return replace(Version.from_model(model, description), held_out=held_out, **parts)
    with folder.open(SEEN_ROWS) as file, np.load(file, allow_pickle=False) as hashes:
        return Version(model, held_out=held_out, seen_rows=dict(hashes), **parts)
