"""Where each number of a rule would alone change the prediction."""

import math
from collections.abc import Collection, Iterator, Mapping

from refclass.core.answer import TippingPoint
from refclass.core.data.columns import Column
from refclass.core.linear.halfspace import LEAST_DIGITS, Halfspace
from refclass.core.printout.figures import number


def tipping_points(
    rule: Halfspace, holds: bool, columns: Mapping[str, Column], whole: Collection[str]
) -> Iterator[TippingPoint]:
    """Yield those within the columns' ranges. whole: the columns that hold only whole numbers."""
    excess = sum(term.weight * term.value for term in rule.terms) - rule.threshold
    for term in rule.terms:
        column = columns[term.feature]
        if not term.weight or column.low is None or column.high is None or term.kind != "number":
            continue
        cut, falls = term.value - excess / term.weight, (term.weight > 0) == holds
        if not column.low <= cut <= column.high:
            continue
        unit = "%" if column.unit == "%" else f" {column.unit}" if column.unit else ""
        words = f"{'below' if falls else 'above'} {_rounded(cut, term.value)}{unit}"
        if term.feature in whole and term.value.is_integer():
            first = math.floor(cut) if falls else math.ceil(cut)
            if holds and first == cut:  # on its line, a rule still holds
                first += -1 if falls else 1
            if not column.low <= first <= column.high:
                continue
            is_flag = (column.low, column.high) == (0, 1) and 0 <= term.value <= 1
            words = f"{first}{unit}" + ("" if is_flag else " or less" if falls else " or more")
        yield TippingPoint(term.feature, cut, f"{column.title} {words}")


def _rounded(cut: float, value: float) -> str:
    """Never onto the patient's value or past it, and never to tens."""
    for digits in range(LEAST_DIGITS, 18):
        text = number(cut, digits)
        if (float(text) - value) * (cut - value) > 0 and abs(cut) < 10**digits:
            break
    return text
