"""All that commands print. Results go to standard output, and everything else to standard error.

Names and levels come from users' files, so nothing here reads markup or passes a control character.
"""

import json
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import rich.table
import typer
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from refclass.app.cli.wording import in_terminal, word
from refclass.core.present import layout
from refclass.core.present.blocks import Block, Caution, Heading, Note, Table
from refclass.core.present.figures import Json
from refclass.core.present.markup import spelt_out

_ASCII_SIGNS = str.maketrans(
    {"≥": ">=", "×": "*", "–": "-", "−": "-", "’": "'", "±": "+/-", "●": "#", "○": ".", "█": "#"}
)
_STYLES: dict[type, str] = {Heading: "bold", Caution: "bold yellow", Note: "dim"}
UNLIMITED_WIDTH = 10_000  # a pipe's reader, such as grep, wants each line whole


class Failure(Exception):
    """Ends the command with one line: the cause and the remedy."""


class Misuse(Failure):
    """The command was typed wrongly, and nothing was sent."""


@dataclass(frozen=True)
class Result:
    """What a command found or did, for a program and for a person."""

    document: object
    shown: str | Iterable[Block | str]
    """A generator here does its work only if it is shown."""

    def print(self, as_json: bool) -> None:
        if as_json:
            print(json.dumps(self.document, indent=2), flush=True)
        else:
            show([self.shown] if isinstance(self.shown, str) else self.shown)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Let the error unwind the command, which then cleans up and exits quietly."""
        raise


def console(stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else UNLIMITED_WIDTH
    return _Console(file=stream, width=width, markup=False, emoji=False, highlight=False)


def inert(text: object) -> str:
    """Return text with its control characters spelt out, in signs that the output can encode."""
    shown = spelt_out(str(text))
    encoding = sys.stdout.encoding
    if not encoding.lower().startswith("utf"):
        shown = shown.translate(_ASCII_SIGNS)
    return shown.encode(encoding, "backslashreplace").decode(encoding)


def note(text: str, style: str = "") -> None:
    console(stderr=True).print(Text(inert(text), style), soft_wrap=True)


def warn(message: str) -> None:
    note(f"WARNING: {message}", "bold yellow")


def warn_of(notices: Iterable[Json]) -> None:
    for notice in notices:
        warn(in_terminal(notice))


def table(rows: Iterable[Mapping[str, str | int | None]]) -> Table:
    """rows: each with its cells under their headings. Whole numbers are set flush right."""
    given = list(rows)
    first = given[0] if given else {}
    cells = [
        [f"{cell:,}" if isinstance(cell, int) else cell or "" for cell in row.values()]
        for row in given
    ]
    numbers = [at for at, cell in enumerate(first.values()) if isinstance(cell, int)]
    return Table(list(first), cells, numbers)


def listed(items: list[Json], row: Callable[[Json], Json], if_none: str) -> Result:
    if not items:
        note(if_none)
    return Result(items, [table(map(row, items))] if items else [])


def show(presentation: Iterable[Block | str]) -> None:
    """Print blocks, with flags for the options that they name. A string is a line to be copied."""
    for place, part in enumerate(presentation):
        if isinstance(part, str):
            console().print(Text(inert(part)), soft_wrap=True)
            continue
        for block in layout.unfolded([part]):
            if isinstance(block, Table):
                _print_table(block)
            else:
                for line in filter(lambda line: line or place, layout.lines_of(block, word)):
                    _print_line(line, _STYLES.get(type(block), ""))


def _print_line(line: str, style: str) -> None:
    if sys.stdout.isatty():  # what wraps is indented too
        text = Text(inert(line.lstrip()), style)
        console().print(Padding.indent(text, len(line) - len(line.lstrip())))
    else:
        console().print(Text(inert(line), style), soft_wrap=True)


def _print_table(block: Table) -> None:
    """A narrow terminal folds cells, and never cuts them."""
    header, *rows = ([Text(inert(cell)) for cell in row] for row in layout.cells_of(block, word))
    grid = rich.table.Table(box=None, header_style="dim", padding=(0, 0, 0, 2))
    for at, title in enumerate(header):
        grid.add_column(title, justify="right" if at in block.numbers else "left", overflow="fold")
    for row in rows:
        grid.add_row(*row)
    screen = console()
    with screen.capture() as drawn:
        screen.print(grid)
    print(re.sub(r" +$", "", drawn.get(), flags=re.MULTILINE), end="", flush=True)


def confirm(question: str, yes: bool) -> None:
    """Go on only if the user said --yes, or says so now."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise Failure(f"{question} Add --yes to confirm.")
    if not typer.confirm(inert(question), err=True):
        raise Failure("Nothing was deleted.")
