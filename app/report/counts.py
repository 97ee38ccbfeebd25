"""Counts as the report may show them: none from 1 to 4, in a table or in a sentence."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from refclass.core.explain.picture import LEAST_COUNT, blur
from refclass.core.present.figures import percent

HIDDEN, FEW = f"<{LEAST_COUNT}", f"fewer than {LEAST_COUNT}"
_QUOTED = re.compile(r"((?<!\w)'.*?'(?!\w))")
_FIRST_ROW = re.compile(r" The first: .*", re.DOTALL)
_LINE = re.compile(r",? \(?first on line [\d,]*\d\)?")
_LINES = re.compile(r"\b([Ll])ines? [\d,]*\d(?: and [\d,]*\d)?")
_COUNTED = r"(?:of|rows?|cells?|values?|patients?|cases?|positives?|negatives?|outcomes?)\b"
_SMALL = re.compile(rf"(?:\b[Oo]nly )?(?<![\w.,])[1-4](?= {_COUNTED})|(?<=: )[1-4](?=\.(?!\d))")
_PLURALS = {"row has": "rows have", "and was left": "and were left", "5 row)": "5 rows)"}


@dataclass(frozen=True)
class Count:
    value: int | None
    """None if it is hidden."""
    exact: bool = True

    def __str__(self) -> str:
        return HIDDEN if self.value is None else f"{'' if self.exact else '≈'}{self.value:,}"

    def __add__(self, other: "Count") -> "Count":
        """A sum of what is shown, so that it tells nothing more."""
        if Count(0) in (self, other):
            return other if self == Count(0) else self
        total = (self.value or 0) + (other.value or 0)
        if self.exact and other.exact:
            return Count(total)
        return Count(math.ceil(total / LEAST_COUNT) * LEAST_COUNT, False)

    def of(self, total: int) -> str:
        if not self.exact and not self.value:
            return HIDDEN if self.value is None else f"<{2 * LEAST_COUNT}"
        has_share = self.value and self.exact
        return f"{self} ({percent((self.value or 0) / total, 0)})" if has_share else str(self)


def is_small(count: int) -> bool:
    return 0 < count < LEAST_COUNT


def alone(count: int) -> Count:
    return Count(None, False) if is_small(count) else Count(count)


def parts(counts: Sequence[int]) -> list[Count]:
    """Return counts whose total is known. If one is hidden, the others are rounded."""
    if not any(map(is_small, counts)):
        return list(map(Count, counts))
    return [Count(shown, False) for shown in blur(np.array(counts))]


def with_more(shown: int, more: int) -> str:
    """Return a total, of which one part is shown beside it."""
    if is_small(more):
        return f"{shown + 1:,} to {shown + LEAST_COUNT - 1:,}"
    return f"{shown + more:,}"


def discreet(message: str) -> str:
    """Return one of the service's messages without its small counts, or its pointers to rows."""
    pieces = _QUOTED.split(_FIRST_ROW.sub("", message))
    pieces[::2] = map(_reworded, pieces[::2])
    text = "".join(pieces)
    return text[:1].upper() + text[1:] if text.startswith(FEW) else text


def _reworded(text: str) -> str:
    text = _LINES.sub(
        lambda found: "Some rows" if found[1] == "L" else "a row", _LINE.sub("", text)
    )
    text, hidden = _SMALL.subn(FEW, text)
    for one, many in _PLURALS.items() if hidden else ():
        text = text.replace(one, many)
    return text
