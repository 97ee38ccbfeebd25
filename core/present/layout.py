"""Blocks laid out: as plain text, as HTML, as a tree for the page, and as data frames."""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from refclass.core.present.blocks import (
    Aside,
    Badge,
    Block,
    Bullets,
    Caution,
    Drawn,
    Estimate,
    Facts,
    Group,
    Heading,
    Line,
    Note,
    Number,
    Picture,
    Section,
    Slot,
    Strong,
    Table,
    Text,
    walk,
)
from refclass.core.present.figures import ABSENT, interval
from refclass.core.present.markup import Element, Reader, el, html_of, json_of, read_out

if TYPE_CHECKING:
    import pandas as pd

INDENT = "  "


def as_text(blocks: Iterable[Block], reader: Reader | None = None, whole: bool = False) -> str:
    """whole: with the folded sections too."""
    shown = unfolded(blocks, whole)
    return "\n".join(line for block in shown for line in lines_of(block, reader)).lstrip("\n")


def as_html(blocks: Iterable[Block], reader: Reader | None = None) -> str:
    """Return HTML that brings its own style, for a notebook."""
    # Notebooks would typeset what stands between two dollar signs.
    tree = el("div.presented.tex2jax_ignore.mathjax_ignore", elements(blocks, 4))
    return f"<style>{stylesheet()}</style>{html_of(tree, reader)}"


def as_tree(blocks: Iterable[Block], level: int = 2) -> Any:
    """Return JSON for the page's `shown`. level: that of the outermost headings."""
    return json_of(el("div.presented", elements(blocks, level)))


def as_frames(blocks: Iterable[Block]) -> dict[str, "pd.DataFrame"]:
    """Return each named table. Figures are numbers, and an interval is two further columns."""
    import pandas as pd

    return {
        table.name: pd.DataFrame([dict(_values(table, row)) for row in table.rows])
        for table in walk(blocks)
        if isinstance(table, Table) and table.name
    }


@cache
def stylesheet(name: str = "presented") -> str:
    return files("refclass.core.present").joinpath(f"static/css/{name}.css").read_text("utf-8")


def unfolded(blocks: Iterable[Block], whole: bool = False) -> Iterator[Block]:
    """Yield the blocks in one run, for a reader that cannot nest. A title becomes a heading."""
    for block in blocks:
        if isinstance(block, Group):
            yield from unfolded(block.blocks, whole)
        elif not isinstance(block, Section):
            yield block
        elif whole or not block.folded:
            yield Heading(block.title)
            yield from unfolded(block.blocks, whole)


def words(text: Text, reader: Reader | None = None) -> str:
    match text:
        case tuple():
            return "".join(words(piece, reader) for piece in text)
        case Estimate(figure, write):
            return interval(figure, write)
        case Aside(inside):
            return f"({read_out(inside, reader)})"
        case Badge(inside):
            return f"[{read_out(inside, reader)}]"
    return read_out(text if isinstance(text, str) else text.text, reader)


def cells_of(table: Table, reader: Reader | None = None) -> list[list[str]]:
    """Return the header and the rows as plain text."""
    return [[words(cell, reader) for cell in row] for row in (table.header, *table.rows)]


def lines_of(block: Block, reader: Reader | None = None) -> Iterator[str]:
    """Yield the plain text of one of `unfolded`'s blocks."""
    match block:
        case Heading(text):
            yield from ("", words(text, reader))
        case Line(text) | Note(text):
            yield INDENT + words(text, reader)
        case Picture(alternative=text, repeats=False) if text:
            yield INDENT + words(text, reader)
        case Caution(text):
            yield f"{INDENT}WARNING: {words(text, reader)}"
        case Bullets(items, ordered):
            for place, item in enumerate(items, 1):
                yield f"{INDENT}{f'{place}.' if ordered else '-'} {words(item, reader)}"
        case Facts(pairs):
            yield from (f"{INDENT}{words(name)}: {words(value, reader)}" for name, value in pairs)
        case Table(numbers=numbers):
            cells = cells_of(block, reader)
            widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
            for row in cells:
                padded = (
                    cell.rjust(width) if at in numbers else cell.ljust(width)
                    for at, (cell, width) in enumerate(zip(row, widths, strict=True))
                    if width
                )
                yield (INDENT + INDENT.join(padded)).rstrip()


def elements(blocks: Iterable[Block], level: int) -> list[Element]:
    return [_element(block, level) for block in blocks]


def _element(block: Block, level: int) -> Element:
    heading = f"h{min(level, 6)}"
    match block:
        case Heading(text):
            return el(heading, _inline(text))
        case Line(text, kind):
            return el(f"p.{kind}", _inline(text))
        case Note(text):
            return el("p.hint", _inline(text))
        case Caution(text):
            return el("p.notice", el("span.unseen", "Warning: "), _inline(text))
        case Bullets(items, ordered):
            return el("ol" if ordered else "ul", (el("li", _inline(item)) for item in items))
        case Facts(pairs, kind):
            named = (el("div", el("dt", name), el("dd", _inline(value))) for name, value in pairs)
            return el(f"dl.facts.{kind}", named)
        case Table():
            return _table(block)
        case Picture():
            return _figure(block)
        case Slot(name):
            return el("div", data_slot=name)
        case Group(blocks, kind):
            return el(f"div.{kind}", elements(blocks, level))
        case Section(title, blocks, True, kind):
            return el(f"details.{kind}", el("summary", _inline(title)), elements(blocks, level))
    inside = elements(block.blocks, level + 1)
    return el(f"section.{block.kind}", el(heading, _inline(block.title)), inside)


def _inline(text: Text) -> Any:
    match text:
        case tuple():
            return list(map(_inline, text))
        case Strong(inside):
            return el("strong", inside)
        case Aside(inside):
            return el("span.hint", inside)
        case Badge(inside):
            return el("span.badge.assumed", inside)
        case Drawn(svg):
            return svg
        case Estimate(None):
            return el("span.hint", ABSENT)
        case Estimate(dict() as figure, write):
            span = el("span.hint.range", f"{write(figure['low'])} to {write(figure['high'])}")
            return [el("strong", write(figure["estimate"])), " ", span]
    return text.text if isinstance(text, Number) else text


def _table(table: Table) -> Element:
    def cell(tag: str, at: int, text: Text, scope: str | None) -> Element:
        aligned = ".figure" * (at in table.numbers)
        # A heading cell with nothing in it would leave a screen reader with nothing to say.
        if scope is None or not words(text):
            return el(f"td{aligned}", _inline(text))
        return el(tag + aligned, _inline(text), scope=scope)

    header = el("tr", (cell("th", at, text, "col") for at, text in enumerate(table.header)))
    rows = (
        el("tr", (cell("th", at, text, None if at else "row") for at, text in enumerate(row)))
        for row in table.rows
    )
    name = table.name or ", ".join(filter(None, map(words, table.header)))
    whole = el("table", el("thead", header), el("tbody", rows))
    return el(f"div.scroll.{table.kind}", whole, role="group", aria_label=name, tabindex="0")


def _figure(picture: Picture) -> Element:
    named = el("svg", role="img", aria_label=picture.alternative or picture.title).attributes
    keys = [el("li", swatch, name) for swatch, name in picture.legend]
    return el(
        f"figure.{picture.kind}",
        picture.title and el("p.title", picture.title),
        Element("svg", {**picture.svg.attributes, **named}, picture.svg.children),
        keys and el("ul.legend", keys),
        picture.caption and el("figcaption", _inline(picture.caption)),
    )


def _values(table: Table, row: Iterable[Text]) -> Iterator[tuple[str, Any]]:
    for title, cell in zip(table.header, row, strict=True):
        name, pieces = words(title), cell if isinstance(cell, tuple) else (cell,)
        match next((one for one in pieces if isinstance(one, Number | Estimate)), None):
            case Number(_, value):
                yield name, value
            case Estimate(figure):
                for part, suffix in (("estimate", ""), ("low", ", low"), ("high", ", high")):
                    yield name + suffix, figure and figure[part]
            case _ if name:
                yield (
                    name,
                    words(tuple(one for one in pieces if not isinstance(one, Aside))).strip(),
                )
