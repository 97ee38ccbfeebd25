"""Choosing the columns by which a report divides the card's rows, learnt from or not."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from refclass.app.schemas.cohort import STRATA, Stratum
from refclass.app.schemas.descriptions import Description
from refclass.app.schemas.summary import TableSummary
from refclass.app.store.datasets import CELLS
from refclass.app.store.folders import Folder
from refclass.app.tables.select.dates import read_days
from refclass.app.tables.select.typed import MISSING_GROUP
from refclass.app.tables.stored import StoredTable
from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.values import Values, read_values
from refclass.core.present.figures import number

MOST_STRATA, MOST_LEVELS = 6, 20  # what a reader will go through
FEW_LEVELS = 6  # a number with no more values is taken for codes
_AGE = re.compile(r"(?:patient )?(?:age|alter|edad|âge|leeftijd)(?: (?:at|in|years?|yrs?|y)\b.*)?")
_GROUPS = re.compile(
    r"\b(?:sex[eo]?|gender|geschlecht|geslacht|female|male|race|ethnic\w*|site|cent(?:er|re)"
    r"|age (?:group|band))\b|^(?:hospital|clinic|region|country)(?: (?:id|name|code))?$"
)


def save_strata(
    output: Folder, table: Folder, summary: TableSummary, description: Description, rows: Ints
) -> None:
    """rows: the card's, by their places in the upload."""
    options, strata = description.options, []
    declared: Mapping[str, Any] = options["columns"]
    with StoredTable(table.verified(CELLS)) as stored:
        for name in dict.fromkeys(_candidates(summary, description)):
            cells = stored.column(summary.position(name)).take(rows)
            marks = tuple(declared.get(name, {}).get("missing_values", ()))
            kind = summary.column(name).type
            values = read_values(cells, summary.reading(name)).without(marks, kind == "number")
            if (levels := _levels(name, kind, values)) is not None and levels.nunique() > 1:
                strata.append(_stratum(name, levels))
    output.write(STRATA, tuple(strata[:MOST_STRATA]), tuple[Stratum, ...])


def _candidates(summary: TableSummary, description: Description) -> Iterator[str]:
    """Yield `report_by`, and what is named like sex, age, ethnicity or site. Else any category."""
    options = description.options
    barred = {description.target, options.get("id_column"), options.get("group_column")}
    names = [name for name in summary.names if name not in barred]
    chosen = [name for name in names if name == options.get("report_by")]
    chosen += [name for name in names if _GROUPS.search(_words(name)) or _is_age(name)]
    few = [one.name for one in description.columns if 1 < len(one.levels) <= FEW_LEVELS]
    yield from chosen or few[: MOST_STRATA // 2]


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _is_age(name: str) -> bool:
    return _AGE.fullmatch(_words(name)) is not None


def _levels(name: str, kind: str, values: Values) -> pd.Series | None:
    """Return each row's level, as a categorical: a year, a band of age, or the cell itself."""
    if kind == "date":
        days = read_days(values)
        years = None if days is None else pd.Series(days).dt.year.astype("Int64")
        return None if years is None else years.astype("category")
    if kind == "number" and _is_age(name) and len(values.different_numbers) > FEW_LEVELS:
        return _bands(values.numbers[values.codes])
    return None if kind in ("text", "empty") else pd.Series(values.levels(values.present))


def _bands(ages: Floats) -> pd.Series:
    edges = sorted({float(number(edge, 2)) for edge in np.nanquantile(ages, (1 / 3, 2 / 3))})
    first, last = number(edges[0]), number(edges[-1])
    names = [f"under {first}", *[f"{first} to under {last}"][: len(edges) - 1], f"{last} and over"]
    return pd.cut(pd.Series(ages), [-np.inf, *edges, np.inf], right=False, labels=names)


def _stratum(name: str, levels: pd.Series) -> Stratum:
    commonest = set(levels.value_counts().index[:MOST_LEVELS])
    kept = [level for level in levels.cat.categories if level in commonest]
    codes = levels.cat.set_categories(kept).cat.codes.to_numpy(int)
    codes = np.where(codes >= 0, codes, len(kept) + levels.isna().to_numpy())
    return Stratum(name, (*map(str, kept), "(others)", MISSING_GROUP), tuple(codes.tolist()))
