"""What a user says of each column: a file of everything, and flags for the commonest."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from refclass.app.cli.options import read_object
from refclass.app.cli.terminal import Failure, Misuse
from refclass.core.present.figures import Json

Texts = list[str] | None


def _option(text: str, metavar: str = "COLUMN") -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Of a column; may be repeated")


@dataclass(frozen=True)
class Declarations:
    """What is known of the training table."""

    increasing: Annotated[Texts, _option("The risk may only rise with it.")] = None
    decreasing: Annotated[Texts, _option("The risk may only fall with it.")] = None
    exact: Annotated[Texts, _option("Each spelling is a level of its own.")] = None
    known_in_advance: Annotated[Texts, _option("It looks like a leak, but is known early.")] = None
    words_missing: Annotated[Texts, _option("Words among its numbers are blanks.")] = None
    missing: Annotated[Texts, _option("A code for a blank: glucose=999.", "COLUMN=VALUE")] = None
    columns: Annotated[Path | None, _option("JSON: all that the API takes.", "FILE")] = None

    def merged(self) -> Json:
        """Return the request's `columns`. Flags override the file, and add to its codes."""
        if both := set(self.increasing or ()) & set(self.decreasing or ()):
            raise Misuse(f"'{min(both)}' cannot be both --increasing and --decreasing.")
        found = _from_file(self.columns, '{"unit": "mg", "missing_values": [999]}')
        for direction in ("increasing", "decreasing"):
            for name in getattr(self, direction) or ():
                found[name]["direction"] = direction
        for flag in ("exact", "known_in_advance", "words_missing"):
            for name in getattr(self, flag) or ():
                found[name][flag] = True
        for name, code in _pairs(self.missing, "--missing takes COLUMN=VALUE, as glucose=999."):
            found[name].setdefault("missing_values", []).append(code)
        return found


@dataclass(frozen=True)
class Mappings:
    """How another hospital's file differs from the training table."""

    map: Annotated[Texts, _option("FILE's name for it.", "OURS=THEIRS")] = None
    level: Annotated[Texts, _option("As in sex:female=F.", "COLUMN:OURS=THEIRS")] = None
    factor: Annotated[Texts, _option("Converts to the model's unit.", "COLUMN=NUMBER")] = None
    absent: Annotated[Texts, _option("FILE lacks it, so it is blank.")] = None
    columns: Annotated[Path | None, _option("JSON: all that the API takes.", "FILE")] = None

    def merged(self) -> Json:
        """Return the request's `columns`. Flags override the file."""
        found = _from_file(self.columns, '{"column": "x"}')
        for ours, theirs in _pairs(self.map, "--map takes OURS=THEIRS, as age=AGE."):
            found[ours]["column"] = theirs
        for ours, theirs in _pairs(self.level, "--level takes COLUMN:OURS=THEIRS."):
            name, _, level = ours.partition(":")
            found[name].setdefault("levels", {})[theirs] = level
        for name, factor in _pairs(self.factor, "--factor takes COLUMN=NUMBER."):
            found[name]["factor"] = factor
        for name in self.absent or ():
            found[name]["absent"] = True
        return found


def _from_file(path: Path | None, example: str) -> Json:
    found = defaultdict(dict, read_object(path) if path else {})
    for name, said in found.items():
        if not (isinstance(said, dict) and isinstance(said.get("missing_values", []), list)):
            raise Failure(f"In {path}, '{name}' must be an object such as {example}.")
    return found


def _pairs(given: Texts, usage: str) -> Iterator[tuple[str, str]]:
    for left, _, right in (one.partition("=") for one in given or ()):
        if not (left and right):
            raise Misuse(usage)
        yield left.strip(), right
