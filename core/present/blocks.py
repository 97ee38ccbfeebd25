"""What a presentation is made of. `layout` sets these out for a terminal, a notebook or the page.

A `kind` is a CSS class, for whoever styles a block further. Plain text ignores it.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from refclass.core.notices import Message, Part
from refclass.core.present.figures import Json, percent
from refclass.core.present.markup import Element


@dataclass(frozen=True)
class Strong:
    text: str


@dataclass(frozen=True)
class Aside:
    """Quieter words. Plain text has them in brackets."""

    text: str


@dataclass(frozen=True)
class Badge:
    """A short warning, beside its cause."""

    text: str


@dataclass(frozen=True)
class Number:
    """A figure as it is written, and its value for a data frame."""

    text: str
    value: float | None


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval: `{estimate, low, high}`, or None if there is none."""

    figure: Json | None
    write: Callable[[float], str] = percent


@dataclass(frozen=True)
class Drawn:
    """A small drawing in a line or a cell, and what plain text has in its place."""

    svg: Element
    text: str = ""


Text = str | Strong | Aside | Badge | Number | Estimate | Drawn | tuple["Text", ...]
"""A string that was made with `notices.say` is worded for its reader when it is laid out."""


@dataclass(frozen=True)
class Heading:
    text: Text


@dataclass(frozen=True)
class Line:
    text: Text
    kind: str = ""


@dataclass(frozen=True)
class Note:
    """Small print."""

    text: Text


@dataclass(frozen=True)
class Caution:
    text: Text


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Text]
    ordered: bool = False


@dataclass(frozen=True)
class Facts:
    """Named values. The kind `tiles` sets them large."""

    pairs: Sequence[tuple[str, Text]]
    kind: str = ""


@dataclass(frozen=True)
class Table:
    """Each row starts with its own heading."""

    header: Sequence[Text]
    rows: Sequence[Sequence[Text]]
    numbers: Collection[int] = ()
    """The columns to align right."""
    name: str = ""
    """For screen readers, and to find the table among data frames."""
    kind: str = ""
    """`summed` sets the last row apart."""


@dataclass(frozen=True)
class Picture:
    svg: Element
    alternative: str
    """What it shows, in words: for screen readers, and in its place in plain text."""
    title: str = ""
    legend: Sequence[tuple[Element, str]] = ()
    caption: Text = ""
    kind: str = ""
    repeats: bool = False
    """Whether a table says the same, so that plain text needs nothing in its place."""


@dataclass(frozen=True)
class Slot:
    """A place for the page's own controls. No other reader has anything there."""

    name: str


@dataclass(frozen=True)
class Group:
    """Blocks that belong together. The kinds `beside` and `multiples` set them side by side."""

    blocks: Sequence["Block"]
    kind: str = ""


@dataclass(frozen=True)
class Section:
    title: Text
    blocks: Sequence["Block"]
    folded: bool = False
    """Detail that a reader opens. Plain text leaves it out, unless it is asked for the whole."""
    kind: str = ""


Block = Heading | Line | Note | Caution | Bullets | Facts | Table | Picture | Slot | Group | Section


def said(notice: Json) -> str:
    """Return the message of a warning or a finding, as the API gives it, with its facts."""
    return Message.of(Part(**part) for part in notice.get("parts") or ()) or str(notice["message"])


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield every block, and after each the blocks inside it."""
    for block in blocks:
        yield block
        if isinstance(block, Group | Section):
            yield from walk(block.blocks)
