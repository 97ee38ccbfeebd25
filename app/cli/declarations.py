"""What the user declares about columns: a file of everything, and flags for the commonest."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from refclass.app.cli.failure import Failure, Misuse
from refclass.app.cli.options import read_object
from refclass.app.cli.terminal import Json


def _option(text: str, metavar: str = "COLUMN") -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="What you know of a column")


@dataclass(frozen=True)
class Declarations:
    increasing: Annotated[
        list[str] | None, _option("The risk may only rise with it. Each flag may be repeated.")
    ] = None
    decreasing: Annotated[list[str] | None, _option("The risk may only fall with it.")] = None
    exact: Annotated[list[str] | None, _option("Each spelling is a level of its own.")] = None
    known_in_advance: Annotated[
        list[str] | None, _option("It looks like a leak, but is known at the time of prediction.")
    ] = None
    words_missing: Annotated[
        list[str] | None, _option("Words among its numbers, such as haemolysed, are blanks.")
    ] = None
    missing: Annotated[
        list[str] | None, _option("A code for a blank, as in glucose=999.", "COLUMN=VALUE")
    ] = None
    columns: Annotated[
        Path | None,
        _option("JSON: these, and each column's type, label, unit, min, max, required.", "FILE"),
    ] = None

    def merged(self) -> Json:
        """Return the request's `columns`. Flags override the file, and add to its codes."""
        if both := set(self.increasing or ()) & set(self.decreasing or ()):
            raise Misuse(f"'{min(both)}' cannot be both --increasing and --decreasing.")
        found = read_object(self.columns) if self.columns else {}

        def of(name: str) -> Json:
            said = found.setdefault(name, {})
            if not (isinstance(said, dict) and isinstance(said.get("missing_values", []), list)):
                example = '{"unit": "mg", "missing_values": [999]}'
                raise Failure(f"In {self.columns}, '{name}' must be an object such as {example}.")
            return said

        for name in self.increasing or ():
            of(name)["direction"] = "increasing"
        for name in self.decreasing or ():
            of(name)["direction"] = "decreasing"
        for flag in ("exact", "known_in_advance", "words_missing"):
            for name in getattr(self, flag) or ():
                of(name)[flag] = True
        for name, sign, code in (pair.partition("=") for pair in self.missing or ()):
            if not (name and sign):
                raise Misuse("--missing takes COLUMN=VALUE, such as glucose=999.")
            of(name.strip()).setdefault("missing_values", []).append(code)
        return found
