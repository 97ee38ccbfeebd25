"""Which column tells apart the patients of a table that has several rows for some of them."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from refclass.core.data.cells import USUAL
from refclass.core.data.kinds import heading_words, is_headed_as_code, kind_of
from refclass.core.data.measures import measure
from refclass.core.data.people import FEW, names_others, names_patients
from refclass.core.data.values import values_of

MOST_ROWS_EACH = 20  # on average; with more, an id that is not headed as a patient's is a site's


@dataclass(frozen=True)
class Identifier:
    name: str
    distinct: int
    cells: int


def choose_patient_column(identifiers: Iterable[Identifier]) -> str | None:
    """Return the identifier whose values repeat and are patients', if there is one.

    A column that is headed as the patients' settles it, even if it does not repeat. Among several,
    the one with fewest values is the patient's, and the others are those of admissions or samples.
    """
    headed = [(one, heading_words(one.name)) for one in identifiers]
    found = [one for one, words in headed if names_patients(words) and one.distinct > 2] or [
        one
        for one, words in headed
        if not names_others(words) and one.distinct >= max(FEW, one.cells / MOST_ROWS_EACH)
    ]
    repeated = [one for one in found if one.distinct < one.cells]
    return min(repeated, key=lambda one: one.distinct / one.cells).name if repeated else None


def patient_column(table: pd.DataFrame) -> str | None:
    """Return the name of a data frame's column of repeated patient ids, if it has one."""
    identifiers = []
    for name, cells in ((str(name), cells) for name, cells in table.items()):
        if cells.dtype.kind == "O" or is_headed_as_code(name):
            values = values_of(cells, USUAL)
            distinct = values.distinct()
            if kind_of(name, values, measure(values, name), distinct) == "identifier":
                identifiers.append(Identifier(name, distinct, values.cells))
    return choose_patient_column(identifiers)
