"""A printout as GitHub Flavored Markdown, in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from refclass.core.present.blocks import Block, Caution, Heading, Line, Table, spelt_out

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
    return "\n\n".join(map(_markdown, blocks))


def escaped(text: str) -> str:
    """Return text that can stand alone as a paragraph."""
    return _OPENS_A_BLOCK.sub(r"\1\\\2", _inline(text))


def _inline(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", spelt_out(text).strip()).replace("@", f"{WORD_JOINER}@")


def _markdown(block: Block) -> str:
    match block:
        case Heading(text):
            return f"#### {_inline(text)}"
        case Line(text):
            return escaped(text)
        case Caution(text):
            return f"**Warning:** {_inline(text)}"
        case Table(header, rows, numbers):
            rule = "|".join("--:" if at in numbers else "---" for at in range(len(header)))
            return "\n".join([_row(header), f"|{rule}|", *map(_row, rows)])


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(_inline, cells))} |"
