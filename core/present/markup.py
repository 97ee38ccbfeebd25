"""HTML and SVG as a tree. Users' text enters only as text and as attributes' values."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from html import escape
from typing import Any

from refclass.core.notices import Part, parts_of

# Control characters, line separators, and the marks that reorder the text around them.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")

Reader = Callable[[Part], str]
"""Words one fact of a message for its reader: an option as a flag, say."""


@dataclass(frozen=True)
class Element:
    tag: str
    attributes: Mapping[str, str]
    children: tuple["Element | str", ...]


def el(selector: str, *children: Any, **attributes: str | float | bool | None) -> Element:
    """Return `el("p.note", "text", aria_label="x")`. Children may nest, and may be None or False.

    There is no `style` attribute: the page's content security policy would refuse it.
    """
    tag, *classes = filter(None, selector.split("."))
    given = {"class": " ".join(classes) or None} | attributes
    named = {
        name.replace("_", "-"): _value(value)
        for name, value in given.items()
        if value is not None and value is not False
    }
    return Element(tag, named, tuple(_flat(children)))


def spelt_out(text: str) -> str:
    """Return text whose control characters cannot act on a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def read_out(text: str, reader: Reader | None = None) -> str:
    """Return text in a reader's words, if it is a message that was made from facts."""
    parts = parts_of(text)
    return spelt_out("".join(map(reader, parts)) if reader and parts else text)


def html_of(node: Element | str, reader: Reader | None = None) -> str:
    if isinstance(node, str):
        return escape(read_out(node, reader))
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in node.attributes.items())
    inside = "".join(html_of(child, reader) for child in node.children)
    return f"<{node.tag}{attributes}>{inside}</{node.tag}>"


def json_of(node: Element | str) -> Any:
    """Return `[tag, attributes, *children]`. A message that names an option keeps its parts."""
    if isinstance(node, Element):
        return [node.tag, node.attributes, *map(json_of, node.children)]
    parts = parts_of(node)
    if any(part.kind in ("option", "route") for part in parts):
        return {"parts": [asdict(part) | {"text": spelt_out(part.text)} for part in parts]}
    return spelt_out(node)


def _value(value: str | float) -> str:
    if isinstance(value, str):
        return spelt_out(value)
    return "" if value is True else f"{round(value, 2):zg}"


def _flat(children: Any) -> Iterator[Element | str]:
    for child in children:
        if isinstance(child, Element | str):
            yield from [child] if child else []
        elif child:
            yield from _flat(child)
