"""All that commands print. Results go to standard output, and everything else to standard error.

Names and levels come from users' files, so nothing here reads markup or passes a control character.
"""

import json
import re
import sys
from collections.abc import Collection, Iterable, Sequence

import typer
from rich.console import Console
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from refclass.app.cli.failure import Failure
from refclass.app.cli.wording import in_terminal, word
from refclass.core.present import blocks, layout
from refclass.core.present.figures import Json
from refclass.core.present.markup import spelt_out

_ASCII_SIGNS = str.maketrans(
    {"≥": ">=", "×": "*", "–": "-", "−": "-", "’": "'", "±": "+/-", "●": "#", "○": ".", "█": "#"}
)
_STYLES: dict[type, str] = {
    blocks.Heading: "bold",
    blocks.Caution: "bold yellow",
    blocks.Note: "dim",
}
UNLIMITED_WIDTH = 10_000  # a pipe's reader, such as grep, wants each line whole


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


def say(text: str = "", style: str = "", indent: int = 0) -> None:
    line = Text(inert(text), style)
    if indent and sys.stdout.isatty():
        console().print(Padding.indent(line, indent))
    else:
        console().print(Text(" " * indent) + line, soft_wrap=not sys.stdout.isatty())


def say_unbroken(text: str) -> None:
    """Print a line that is meant to be copied."""
    console().print(Text(inert(text)), soft_wrap=True)


def heading(text: str) -> None:
    say()
    say(text, "bold")


def note(text: str, style: str = "") -> None:
    console(stderr=True).print(Text(inert(text), style), soft_wrap=True)


def warn(message: str) -> None:
    note(f"WARNING: {message}", "bold yellow")


def warn_of(notices: Iterable[Json]) -> None:
    for notice in notices:
        warn(in_terminal(notice))


def say_warning(message: str, indent: int = 0) -> None:
    """Print a warning that belongs to the result."""
    say(f"WARNING: {message}", "bold yellow", indent)


def table(
    header: Sequence[str], rows: Iterable[Sequence[object]], numbers: Collection[int] = ()
) -> None:
    """numbers: the columns to align right. A narrow terminal folds cells, and never cuts them."""
    columns = (
        Column(Text(inert(title)), justify="right" if at in numbers else "left", overflow="fold")
        for at, title in enumerate(header)
    )
    grid = Table(*columns, box=None, header_style="dim", padding=(0, 0, 0, 2))
    for row in rows:
        grid.add_row(*(Text(inert(cell)) for cell in row))
    screen = console()
    with screen.capture() as drawn:
        screen.print(grid)
    print(re.sub(r" +$", "", drawn.get(), flags=re.MULTILINE), end="", flush=True)


def show(presentation: Iterable[blocks.Block], whole: bool = False) -> None:
    """Print blocks, with flags for the options that they name. whole: the folded sections too."""
    for place, block in enumerate(layout.unfolded(presentation, whole)):
        if isinstance(block, blocks.Table):
            header, *rows = layout.cells_of(block, word)
            table(header, rows, block.numbers)
            continue
        style = _STYLES.get(type(block), "")
        for line in layout.lines_of(block, word):
            if line or place:
                say(line.lstrip(), style, len(line) - len(line.lstrip()))


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2), flush=True)


def conclude(document: Json, as_json: bool, sentence: str) -> None:
    """Say what a command did, to a program or to a person."""
    if as_json:
        return print_json(document)
    say(sentence)


def confirm(question: str, yes: bool) -> None:
    """Go on only if the user said --yes, or says so now."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise Failure(f"{question} Add --yes to confirm.")
    if not typer.confirm(inert(question), err=True):
        raise Failure("Nothing was deleted.")
