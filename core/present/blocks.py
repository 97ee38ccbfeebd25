"""The parts of a printout, and their plain text and HTML. Users' names and levels stay text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape

# Control characters, line separators, and the marks that reorder the text around them.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
INDENT = "  "


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Line:
    text: str


@dataclass(frozen=True)
class Caution:
    text: str


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numbers: range
    """The columns to align right."""


Block = Heading | Line | Caution | Table


def spelt_out(text: str) -> str:
    """Return text whose control characters cannot act on a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def as_text(blocks: Iterable[Block]) -> str:
    return "\n".join(line for block in blocks for line in _lines(block)).lstrip("\n")


def as_html(blocks: Iterable[Block]) -> str:
    # Notebooks would typeset what stands between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_html, blocks))}</div>'


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Heading(text):
            yield from ("", spelt_out(text))
        case Line(text):
            yield INDENT + spelt_out(text)
        case Caution(text):
            yield f"{INDENT}WARNING: {spelt_out(text)}"
        case Table(header, rows, numbers):
            cells = [[spelt_out(cell) for cell in row] for row in (header, *rows)]
            widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
            for row in cells:
                padded = (
                    cell.rjust(width) if at in numbers else cell.ljust(width)
                    for at, (cell, width) in enumerate(zip(row, widths, strict=True))
                )
                yield (INDENT + INDENT.join(padded)).rstrip()


def _html(block: Block) -> str:
    match block:
        case Heading(text):
            return f"<h4>{_escaped(text)}</h4>"
        case Line(text):
            return f"<p>{_escaped(text)}</p>"
        case Caution(text):
            return f"<p><strong>Warning:</strong> {_escaped(text)}</p>"
        case Table(header, rows, numbers):
            body = "".join(_html_row("td", row, numbers) for row in rows)
            return f"<table>{_html_row('th', header, numbers)}{body}</table>"


def _html_row(tag: str, cells: Sequence[str], numbers: range) -> str:
    shown = (
        f'<{tag} style="text-align:{"right" if at in numbers else "left"}">{_escaped(cell)}</{tag}>'
        for at, cell in enumerate(cells)
    )
    return f"<tr>{''.join(shown)}</tr>"


def _escaped(text: str) -> str:
    return escape(spelt_out(text))
