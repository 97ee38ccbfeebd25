"""How one cell is read, in a training table and in a patient alike."""

import math
import numbers
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

import numpy as np
import pandas as pd

DecimalMark = Literal[".", ","]

# Stored datasets and models name the version that read them, and are read by it for good.
READING_VERSION = 2

# "None" and "-" are absent on purpose: both are real findings in clinical columns.
_FIRST_MARKS = frozenset(
    {"", "?", ".", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "(null)", "#null!", "\\n"}
)
# #N/A and #NULL! as spreadsheets write them in other languages.
_TRANSLATED_MARKS = (
    "#nv #n/v #n/d #n/d! #nd #n/b #nb #i/t #saknas! #puuttuu! #puuttuu #yok #hiányzik #н/д "
    "#δ/\u03c5 #není_k_dispozici #nedostupný #nul! #nulo! #¡nulo! #nullo! #leeg! #пусто!"
)
MISSING_MARKS = {1: _FIRST_MARKS, 2: _FIRST_MARKS | set(_TRANSLATED_MARKS.split())}

# White space, and what fixed-width exports, web pages and joined files leave around a cell.
PADDING = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\0\x1a\u200b\ufeff"

EXACT_INTEGERS = 2**53  # from here on, different codes would round to one float
GROUP_MARKS = " \u00a0\u2009\u202f'’"  # between thousands, under either decimal mark
# A number's characters as East Asian keyboards type them, each with its usual form.
FULL_WIDTH = {chr(ord(narrow) + 0xFEE0): narrow for narrow in "0123456789.,+-"}


def _number_pattern(decimal: str, thousands: str) -> str:
    plain = rf"(\d+([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?"
    grouped = rf"[1-9]\d{{0,2}}([{thousands}{GROUP_MARKS}]\d{{3}})+([{decimal}]\d*)?"
    return rf"[-+−]?({plain}|{grouped})"


# Kept to the syntax that Arrow shares with `re`, so that files are read by the same patterns.
NUMBER_PATTERNS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
WORDS_ALONE = r"\D*"

_NUMBERS = {mark: re.compile(pattern, re.ASCII) for mark, pattern in NUMBER_PATTERNS.items()}
_TO_PLAIN = {
    ".": str.maketrans("−", "-", "," + GROUP_MARKS),
    ",": str.maketrans("−,", "-.", "." + GROUP_MARKS),
}
_LEADING_ZEROS = re.compile(r"0+(?=\d)")
_NARROWED = str.maketrans(FULL_WIDTH)
# Word processors and phones put these in place of what was typed.
_TO_TYPED = str.maketrans("\u2018’“”\u2010–—−", "''\"\"----")


@dataclass(frozen=True)
class Reading:
    """How a column's texts are read."""

    decimal: DecimalMark = "."
    version: int = READING_VERSION
    exact: bool = False
    """Whether every spelling is a level of its own."""


USUAL = Reading()


def is_missing(cell: Any, reading: Reading = USUAL) -> bool:
    """Return whether the cell is empty, or one of the usual marks for "not known"."""
    if isinstance(cell, str):
        return cell.strip(PADDING).lower() in MISSING_MARKS[reading.version]
    return cell is None or pd.isna(cell) is True


def read_number(cell: Any, decimal: DecimalMark = ".") -> float | None:
    """Return the cell's finite number, or None if it holds anything else."""
    if isinstance(cell, str):
        text = cell.strip(PADDING)
        text = text if text.isascii() else text.translate(_NARROWED)
        # A form sends 1.5 whatever the training file's mark was, and it can mean nothing else.
        mark = next((mark for mark in (decimal, ".") if _NUMBERS[mark].fullmatch(text)), None)
        if mark is None:
            return None
        cell = text.translate(_TO_PLAIN[mark])
    elif not isinstance(cell, numbers.Real | Decimal | np.bool_):
        return None
    try:
        number = float(cell)
    except OverflowError:
        return None
    return number if math.isfinite(number) else None


def spelling(cell: Any) -> str:
    """Return the cell as a label or level is shown."""
    if isinstance(cell, float | np.floating):
        return repr(float(cell)).removesuffix(".0")
    return unicodedata.normalize("NFC", " ".join(str(cell).strip(PADDING).split()))


def level_key(cell: Any, reading: Reading = USUAL) -> str:
    """Return what the spellings of one level share: `1`, `1.0` and `"1"`, or `Yes` and `yes`.

    Leading zeros count: `0389` and `389` are different diagnoses.
    """
    if reading.exact:
        return spelling(cell)
    number = None if isinstance(cell, bool | np.bool_) else read_number(cell, reading.decimal)
    if number is not None and (abs(number) < EXACT_INTEGERS or not spelling(cell).isdigit()):
        zeros = _LEADING_ZEROS.match(spelling(cell)) if reading.version > 1 else None
        return (zeros[0] if zeros else "") + spelling(number + 0.0)
    return unicodedata.normalize("NFKC", spelling(cell)).casefold().translate(_TO_TYPED)


def name_levels(counts: Iterable[tuple[Any, int]], reading: Reading = USUAL) -> dict[str, str]:
    """Return each level's key with its commonest spelling, in the order of the keys.

    counts: cells, each with how often it occurs.
    """
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for cell, count in counts:
        spellings[level_key(cell, reading)][spelling(cell)] += count
    return {
        key: max(sorted(found), key=found.__getitem__) for key, found in sorted(spellings.items())
    }


def count_levels(cells: pd.Series, reading: Reading = USUAL) -> dict[str, int]:
    """Return each level's commonest spelling with its count, in the order of their keys."""
    found = cells.value_counts().items()
    counts = [(cell, n) for cell, n in found if n and not is_missing(cell, reading)]
    names = name_levels(counts, reading)
    totals = dict.fromkeys(names.values(), 0)
    for cell, count in counts:
        totals[names[level_key(cell, reading)]] += count
    return totals
