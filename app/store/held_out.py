"""A version's held-out risks, as arrays. They hold outcomes, so no route gives them out."""

from dataclasses import replace
from typing import Any

import numpy as np

from refclass.app.store.folders import Folder
from refclass.core.data.outcome import FollowUp, Horizon, Outcome
from refclass.core.metrics.existing import ScoreColumn
from refclass.core.metrics.held_out import HeldOut, Scored

HELD_OUT = "held-out.npz"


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
