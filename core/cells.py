"""How one cell is read, in a training table and in a patient alike."""

import math
import numbers
import re
import unicodedata
from decimal import Decimal
from typing import Any, Literal

import numpy as np
import pandas as pd

DecimalMark = Literal[".", ","]

# "None" and "-" are absent on purpose: both are real findings in clinical columns.
MISSING_MARKS = frozenset({"", "?", ".", "na", "n/a", "#n/a", "null"})

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,4})?", re.ASCII)
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", re.ASCII),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?", re.ASCII),
}


def is_missing(cell: Any) -> bool:
    """Return whether the cell is empty, or one of the usual marks for "not known"."""
    if isinstance(cell, str):
        return cell.strip().casefold() in MISSING_MARKS
    return cell is None or pd.isna(cell) is True


def read_number(cell: Any, decimal: DecimalMark = ".") -> float | None:
    """Return the cell's finite number, or None if it holds anything else."""
    if isinstance(cell, str):
        text = cell.strip().replace("−", "-")
        if _GROUPED[decimal].fullmatch(text):
            text = text.replace("," if decimal == "." else ".", "")
        text = text.replace(decimal, ".")
        if not _NUMBER.fullmatch(text):
            return None
        cell = text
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
    return " ".join(str(cell).split())


def level_key(cell: Any, decimal: DecimalMark = ".") -> str:
    """Return what the spellings of one level share: `1`, `1.0` and `"1"`, or `Yes` and `yes`."""
    number = None if isinstance(cell, bool | np.bool_) else read_number(cell, decimal)
    # Past 2**53, different codes would round to one float.
    if number is not None and abs(number) < 2**53:
        return spelling(number + 0.0)
    return unicodedata.normalize("NFC", spelling(cell)).casefold()


def count_levels(cells: pd.Series, decimal: DecimalMark = ".") -> dict[str, int]:
    """Return each level's commonest spelling with its count, in the order of their keys."""
    spellings: dict[str, list[tuple[int, str]]] = {}
    for cell, count in cells.value_counts().items():
        if count and not is_missing(cell):
            spellings.setdefault(level_key(cell, decimal), []).append((-count, spelling(cell)))
    return {
        min(found)[1]: -sum(count for count, _ in found) for _, found in sorted(spellings.items())
    }
