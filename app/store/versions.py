"""A version as the files of a folder, for the service and a saved estimator alike."""

from dataclasses import replace
from typing import Any

import numpy as np

from refclass.app.store.folders import (
    BINS,
    CHART,
    COHORT,
    CURVES,
    DESCRIPTION,
    FINDINGS,
    STRATA,
    SUBGROUPS,
    TRAINED,
    Folder,
)
from refclass.app.store.model_files import load_model, save_model
from refclass.core.additive.curves import Curve
from refclass.core.data.characteristics import Stratum, TrainingTable
from refclass.core.data.outcome import FollowUp, Horizon, Outcome
from refclass.core.drift.bins import Bins
from refclass.core.explain.chart import Chart
from refclass.core.explain.subgroups import Subgroup
from refclass.core.metrics.existing import ScoreColumn
from refclass.core.metrics.held_out import HeldOut, Scored
from refclass.core.screening.findings import Findings
from refclass.core.training.description import Description
from refclass.core.training.version import Version

SEEN_ROWS = "seen-rows.npz"
HELD_OUT = "held-out.npz"  # it holds outcomes, so no route gives it out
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
        description = folder.description()
        return replace(Version.from_model(model, description), held_out=held_out, **parts)
    with folder.open(SEEN_ROWS) as file, np.load(file, allow_pickle=False) as hashes:
        return Version(model, held_out=held_out, seen_rows=dict(hashes), **parts)


def save_held_out(folder: Folder, held_out: HeldOut) -> None:
    """Part 0 is the card's own rows, and the others are its validation's groups."""
    arrays: dict[str, Any] = {"trusted": held_out.trusted, "refits": held_out.refits}
    for index, part in enumerate((held_out.scored, *held_out.validation)):
        arrays |= {f"{name}.{index}": values for name, values in _arrays(part).items()}
    arrays |= {f"baseline.{name}": risks for name, risks in held_out.baselines.items()}
    if held_out.score is not None:
        arrays |= {"score": held_out.score.values, "score_name": held_out.score.name}
    given = {name: values for name, values in arrays.items() if values is not None}
    np.savez(folder.path / HELD_OUT, allow_pickle=False, **given)


def load_held_out(folder: Folder) -> HeldOut | None:
    """A version in format 1 has none."""
    if not folder.has(HELD_OUT):
        return None
    with folder.open(HELD_OUT) as file, np.load(file, allow_pickle=False) as stored:
        arrays = dict(stored)
    names = [name.partition(".")[::2] for name in arrays]
    baselines = {own: arrays[f"{kind}.{own}"] for kind, own in names if kind == "baseline"}
    scored, *validation = (
        _scored({kind: arrays[f"{kind}.{own}"] for kind, own in names if own == index})
        for index in (own for kind, own in names if kind == "rows")
    )
    score = ScoreColumn(str(arrays["score_name"]), arrays["score"]) if "score" in arrays else None
    trusted, refits = arrays["trusted"], arrays.get("refits")
    return HeldOut(scored, trusted, baselines, tuple(validation), refits, score)


def _arrays(part: Scored) -> dict[str, Any]:
    outcome = part.outcome
    arrays: dict[str, Any] = {"rows": part.rows, "risks": part.risks, "outcome": outcome.positive}
    arrays |= {"weights": outcome.weights, "groups": outcome.patients}
    if (follow_up := outcome.follow_up) is not None:
        arrays |= {"times": follow_up.times, "ends": follow_up.ends}
        arrays |= {"horizon": follow_up.horizon.time, "unit": follow_up.horizon.unit}
    return arrays


def _scored(arrays: dict[str, Any]) -> Scored:
    seen = arrays["outcome"]
    if "times" in arrays:
        unit = arrays["unit"].item() if "unit" in arrays else None
        seen = FollowUp(arrays["times"], arrays["ends"], Horizon(float(arrays["horizon"]), unit))
    outcome = replace(Outcome.of(seen, arrays.get("weights")), patients=arrays.get("groups"))
    return Scored(arrays["rows"], outcome, arrays["risks"])
