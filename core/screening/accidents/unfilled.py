"""A column that a group never fills."""

import math
from collections.abc import Iterator

import numpy as np

from refclass.core.notices import say
from refclass.core.screening.accidents.table import (
    FALSE_ALARMS,
    Accident,
    Table,
    count,
    paired_bars,
)
from refclass.core.screening.findings import NO_REMEDY, Finding
from refclass.core.screening.grouping import Grouping

SPARING = 3  # an honest group may order a test this many times less often than the others


def never_filled(table: Table, grouping: Grouping) -> Iterator[Accident]:
    """Judge the cells as they were given, since other accidents' cells are blanked by now."""
    needed = math.log(len(table.columns) * grouping.comparisons / FALSE_ALARMS)
    for index in np.flatnonzero([0 < column.missing_share < 1 for column in table.columns]):
        column, blank = table.columns[index], np.isnan(table.cohort.cells[:, index])
        evidence = np.where(blank, 1.0 * table.kept, -len(blank))
        while evidence[(part := grouping.best(evidence)).rows].sum() > 0:
            filled = 1 - blank[~part.rows].mean()
            if evidence[part.rows].sum() * -math.log1p(-filled / SPARING) < needed:
                break
            evidence[part.rows] = -len(blank)
            shares = np.array([0.0, 1.0]), np.array([filled, 1 - filled])
            picture = paired_bars("Share of rows", "Cell", ("filled", "blank"), part, *shares)
            message = say(
                "{opening}, {column} is never filled ({rows}), though {filled:.0%} of the other "
                "rows have it. The export may have left it out.",
                opening=part.opening,
                column=column.title,
                rows=count(part.rows),
                filled=filled,
            )
            size = int(part.rows.sum())
            finding = Finding(
                "never_filled", column.name, part.name, size, message, picture, NO_REMEDY
            )
            yield Accident(finding, part.rows, int(index))
