"""A printout as GitHub Flavored Markdown, in which users' text stays text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from refclass.core.present.blocks import Block, Caution, Heading, Table
from refclass.core.present.layout import cells_of, lines_of, unfolded, words
from refclass.core.present.markup import spelt_out

# Only what could act is escaped, since some systems show the text as it stands.
_ACTIVE = re.compile(
    r"""[\\`*\[\]<>&|~\#$]
    | (?<![^\W_])_ | _(?![^\W_])  # within a word, an underscore does nothing
    | :(?=\S) | (?<=www)\.        # what would make a link or an emoji""",
    re.VERBOSE | re.IGNORECASE,
)
_OPENS_A_BLOCK = re.compile(r"^(\d*)((?<=\d)[.)](?!\d)|(?<!\d)[-+=])")
WORD_JOINER = "\u2060"  # renderers link an address even when its @ is escaped


def as_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_markdown, plain_parts(blocks)))


def plain_parts(blocks: Iterable[Block]) -> Iterator[dict[str, Any]]:
    """Yield what a card can show, as plain text. A column with no heading holds only drawings."""
    for block in unfolded(blocks):
        if isinstance(block, Table):
            kept = [at for at, heading in enumerate(block.header) if words(heading)]
            header, *rows = ([row[at] for at in kept] for row in cells_of(block))
            numbers = [place for place, at in enumerate(kept) if at in block.numbers]
            yield {"kind": "table", "header": header, "rows": rows, "numbers": numbers}
        elif isinstance(block, Heading | Caution):
            yield {"kind": type(block).__name__.lower(), "text": words(block.text)}
        else:
            lines = filter(None, map(str.strip, lines_of(block)))
            yield from ({"kind": "line", "text": line} for line in lines)


def escaped(text: str) -> str:
    """Return text that can stand alone as a paragraph."""
    return _OPENS_A_BLOCK.sub(r"\1\\\2", _inline(text))


def _inline(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", spelt_out(text).strip()).replace("@", f"{WORD_JOINER}@")


def _markdown(part: dict[str, Any]) -> str:
    match part["kind"]:
        case "heading":
            return f"#### {_inline(part['text'])}"
        case "caution":
            return f"**Warning:** {_inline(part['text'])}"
        case "table":
            sides = ("--:" if at in part["numbers"] else "---" for at in range(len(part["header"])))
            return "\n".join(
                [_row(part["header"]), f"|{'|'.join(sides)}|", *map(_row, part["rows"])]
            )
    return escaped(part["text"])


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(_inline, cells))} |"
