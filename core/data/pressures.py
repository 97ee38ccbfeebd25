"""A blood pressure such as `120/80` is two numbers, in a table and in a patient."""

import re
from typing import Any

import numpy as np

from refclass.core.data.cells import is_missing
from refclass.core.data.values import Values

UNIT = "mmHg"
_SUFFIX = r"(?: ?\(\d{2,3}\))? ?(?i:mm ?hg)?"  # a monitor adds the mean: 120/80 (93)
_PAIR = r"\d{2,3}(?:\.\d)? ?[/\\] ?\d{2,3}(?:\.\d)?" + _SUFFIX
_SAMPLE = 1_000


def part_names(name: str) -> tuple[str, str]:
    return f"{name} systolic", f"{name} diastolic"


def holds_pressures(values: Values) -> bool:
    """Dates, visual acuities and the doses of two drugs have this form, but not these sizes."""
    pairs = values.matching(_PAIR, values.is_word)
    if 2 * values.count(pairs) <= values.cells:
        return False
    texts = values.texts.filter(pairs)[:_SAMPLE].to_pylist()
    upper, lower = np.array([re.findall(r"[\d.]+", text)[:2] for text in texts], dtype=float).T
    usual = (upper > lower) & (upper >= 50) & (upper < 250) & (lower >= 30) & (lower <= 140)
    return bool(usual.mean() > 0.75)


def part(cell: Any, name: str) -> Any:
    """Return the side of the stroke that belongs in the column `name`, one of `part_names`."""
    sides = [cell]
    if isinstance(cell, str) and not is_missing(cell):
        pair = re.sub(f"{_SUFFIX}$", "", cell.strip())
        sides = [side.strip() for side in re.split(r"[/\\]", pair, maxsplit=1)]
    return [*sides, None][name.endswith("diastolic")]
