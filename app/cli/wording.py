"""The service names its fields and routes. The same things have other names here."""

import re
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
    "mapping": "--map",
    "dataset_id": "the file",
    "file": "the file",
}
COMMANDS = {
    "GET /models": "refclass models",
    "GET /jobs": "refclass jobs",
    "GET /datasets": "refclass datasets",
    "POST /datasets": "refclass datasets upload",
    "GET /models/{name}/row-weights": "refclass models row-weights",
    "POST /models/{name}/score": "refclass score",
    "POST /models/{name}/evaluate": "refclass evaluate",
    "POST /models/{name}/outcomes": "refclass outcomes",
    "PUT /models/{name}/live": "refclass models promote",
    "PUT /models/{name}/hook": "refclass hook set",
    "POST /train": "refclass train",
    "POST /robust-train": "refclass robust-train",
    "POST /models/{name}/revise": "refclass revise",
    "PUT /models/{name}/ledger": "refclass ledger on",
}


def in_terminal(notice: Mapping[str, Any]) -> str:
    """Return a warning, a refusal or a problem, with flags for options and commands for routes."""
    return worded(notice, _word)


def flag(option: str) -> str:
    return FLAGS.get(option, f"--{option.replace('_', '-')}")


def _word(part: Part) -> str:
    if part.kind == "option" and part.name:
        return flag(part.name) + ("" if part.value is None else f" {part.value:g}")
    if part.kind == "route" and part.name in COMMANDS:
        return f"`{COMMANDS[part.name]}`"
    return part.text


_PHRASES = {
    "features or exclude, not both: features": "--feature or --exclude, not both: --feature",
    "declare the column exact": "name it with --exact",
    "its type in columns": "its type in --columns",
    "the column's missing_values": "--missing",
    "its missing_values": "--missing",
    "missing_values": "--missing",
    "or null if unknown": "or nothing if unknown",
    "GET /models": "`refclass models`",
    "PUT /models/{name}/ledger": "`refclass ledger on`",
    "GET /jobs": "`refclass jobs`",
    "POST /train": "`refclass train`",
    "the id that POST /datasets returned": "an id that `refclass datasets` lists",
}
# Only fields that are no ordinary words; a name in quotes is a user's column.
_FIELDS = (
    "class_terms|decision_threshold|failure_probability|group_column|header_row|id_column|"
    "keep_ragged|list_rows|max_noise_rate|min_sensitivity|positive_label|report_by|shortlist|"
    "label_column|reference_column|step_size|validate_by|compare_with"
)
_AT_FAULT = (
    r"(?:^|(?<=\. ))"
    "(?:decimal|encoding|margin|radius|seed|separator|sheet|sparsity|steps|version)(?=: )"
)
_SPOKEN_OF = re.compile(
    rf"(?<!\w)'[^']*'|\b(?P<field>{_AT_FAULT}|{_FIELDS})\b|(?<!\.)(?:{'|'.join(_PHRASES)})"
)
_REVISE = re.compile(r"POST /models/([\w.-]+)/revise")


def for_the_command_line(message: str) -> str:
    def rename(found: re.Match[str]) -> str:
        if found["field"]:
            return f"--{found['field'].replace('_', '-')}"
        return _PHRASES.get(found[0], found[0])

    return _SPOKEN_OF.sub(rename, _REVISE.sub(r"`refclass revise \1 FILE`", message))
