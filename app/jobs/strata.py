"""Reading the columns by which a report divides the card's rows."""

from typing import Any

import pandas as pd

from refclass.app.schemas.descriptions import Description
from refclass.app.schemas.summary import TableSummary
from refclass.app.store.datasets import CELLS
from refclass.app.store.folders import Folder
from refclass.app.tables.select.dates import read_days
from refclass.app.tables.stored import StoredTable
from refclass.core.data.arrays import Ints
from refclass.core.data.characteristics import Stratum
from refclass.core.data.values import read_values
from refclass.core.training.strata import find_strata, stratum_names


def strata_of(
    table: Folder, summary: TableSummary, description: Description, rows: Ints
) -> tuple[Stratum, ...]:
    """rows: the card's, by their places in the upload."""
    options = description.options
    columns: dict[str, Any] = {}
    with StoredTable(table.verified(CELLS)) as stored:
        for name in stratum_names(summary.names, description.columns, options):
            cells, kind = (
                stored.column(summary.position(name)).take(rows),
                summary.column(name).type,
            )
            marks = tuple(options["columns"].get(name, {}).get("missing_values", ()))
            values = read_values(cells, summary.reading(name)).without(marks, kind == "number")
            if kind == "number":
                columns[name] = values.numbers[values.codes]
            elif kind == "date":
                columns[name] = read_days(values)
            elif kind not in ("text", "empty"):
                columns[name] = values.levels(values.present)
    return find_strata(pd.DataFrame(columns))
