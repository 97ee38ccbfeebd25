"""The service names its fields and routes. The same things have other names here."""

from collections.abc import Mapping
from typing import Any

from refclass.core.notices import Part, worded

# Any other option is its name with dashes.
FLAGS = {
    "features": "--feature",
    "missing_values": "--missing",
    "competing_labels": "--competing-label",
    "direction": "--increasing or --decreasing",
    **{name: f"{name} in --columns" for name in ("type", "min", "max", "unit", "label")},
    "dataset_id": "the file",
    "file": "the file",
}
COMMANDS = {
    "GET /models": "refclass models",
    "GET /jobs": "refclass jobs",
    "GET /datasets": "refclass datasets",
    "PUT /models/{name}/hook": "refclass hook set",
    "POST /train": "refclass train",
    "POST /models/{name}/revise": "refclass revise",
    "PUT /models/{name}/ledger": "refclass ledger on",
}


def in_terminal(notice: Mapping[str, Any]) -> str:
    """Return a warning, a refusal or a problem, with flags for options and commands for routes."""
    return worded(notice, word)


def flag(option: str) -> str:
    return FLAGS.get(option, f"--{option.replace('_', '-')}")


def word(part: Part) -> str:
    if (part.kind, part.name) == ("option", "columns"):
        return "the mapping (--map, --level, --factor or --absent)"
    if part.kind == "option" and part.name:
        return flag(part.name) + ("" if part.value is None else f" {part.value:g}")
    if part.kind == "route" and part.name in COMMANDS:
        return f"`{COMMANDS[part.name]}`"
    return part.text
