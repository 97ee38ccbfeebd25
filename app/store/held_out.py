"""A version's held-out risks, as arrays. They hold outcomes, so no route gives them out."""

from typing import Any

import numpy as np

from refclass.app.store.folders import Folder
from refclass.core.data.outcome import Outcome
from refclass.core.metrics.held_out import HeldOut, Scored

HELD_OUT = "held-out.npz"


def save_held_out(folder: Folder, held_out: HeldOut) -> None:
    """Part 0 is the card's own rows, and the others are its validation's groups."""
    arrays: dict[str, Any] = {
        f"{name}.{index}": values
        for index, part in enumerate((held_out.scored, *held_out.validation))
        for name, values in _arrays(part).items()
        if values is not None
    }
    arrays |= {f"baseline.{name}": risks for name, risks in held_out.baselines.items()}
    np.savez(folder.path / HELD_OUT, allow_pickle=False, trusted=held_out.trusted, **arrays)


def _arrays(part: Scored) -> dict[str, Any]:
    outcome = part.outcome
    return {
        "rows": part.rows,
        "risks": part.risks,
        "outcome": outcome.positive,
        "weights": outcome.weights,
        "groups": outcome.patients,
    }


def load_held_out(folder: Folder) -> HeldOut | None:
    """A version in format 1 has none."""
    if not folder.has(HELD_OUT):
        return None
    with folder.open(HELD_OUT) as file, np.load(file, allow_pickle=False) as stored:
        arrays = dict(stored)

    def named(kind: str) -> dict[str, Any]:
        return {k.partition(".")[2]: v for k, v in arrays.items() if k.startswith(f"{kind}.")}

    scored, *validation = (
        Scored(
            rows,
            Outcome.of(
                arrays[f"outcome.{at}"], arrays.get(f"weights.{at}"), arrays.get(f"groups.{at}")
            ),
            arrays[f"risks.{at}"],
        )
        for at, rows in named("rows").items()
    )
    return HeldOut(scored, arrays["trusted"], named("baseline"), tuple(validation))
