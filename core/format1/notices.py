"""The warnings that a patient's values earn from a model of format 1."""

import math
from collections.abc import Collection

from refclass.core.data.arrays import Floats
from refclass.core.data.columns import UNSEEN, Column
from refclass.core.data.features import FeatureMap
from refclass.core.notices import Notice

SELDOM_MISSING = 0.05
FAR_OUTSIDE = 0.25  # of the training range's width


def value_notices(features: FeatureMap, cells: Floats, in_rule: Collection[str]) -> list[Notice]:
    """cells: (n_columns,). in_rule: the rule's columns."""
    found = (
        _notice(column, cell, column.name in in_rule)
        for column, cell in zip(features.columns, cells.tolist(), strict=True)
    )
    return [notice for notice in found if notice]


def _notice(column: Column, value: float, in_rule: bool) -> Notice | None:
    if math.isnan(value):
        if in_rule:
            text = "is missing, and the rule uses it: a typical value was assumed."
        elif column.missing_share < SELDOM_MISSING:
            text = "is missing, which was rare in training: a typical value was assumed."
        else:
            return None
        return Notice("missing_value", f"{column.title} {text}", column.name)
    if column.type == "category" and value == UNSEEN:
        taken = f"'{column.levels[0]}'" if len(column.levels) == 2 else "none of the known ones"
        text = f"has a level that training never saw; it counts as {taken}."
        return Notice("unseen_level", f"{column.title} {text}", column.name)
    if column.low is not None and column.high is not None:
        slack = FAR_OUTSIDE * column.high - FAR_OUTSIDE * column.low
        if not column.low - slack <= value <= column.high + slack:
            text = "is far outside the training range. Check the value and its unit."
            return Notice("out_of_range", f"{column.title} {text}", column.name)
    return None
