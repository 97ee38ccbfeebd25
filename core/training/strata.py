"""Choosing the columns by which a report divides the card's rows, learnt from or not."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from refclass.core.data.characteristics import Stratum
from refclass.core.data.columns import Column
from refclass.core.present.figures import number
from refclass.core.screening.grouping import MISSING_GROUP

MOST_STRATA, MOST_LEVELS = 6, 20  # what a reader will go through
FEW_LEVELS = 6  # a number with no more values is taken for codes
_AGE = re.compile(r"(?:patient )?(?:age|alter|edad|âge|leeftijd)(?: (?:at|in|years?|yrs?|y)\b.*)?")
_GROUPS = re.compile(
    r"\b(?:sex[eo]?|gender|geschlecht|geslacht|female|male|race|ethnic\w*|site|cent(?:er|re)"
    r"|age (?:group|band))\b|^(?:hospital|clinic|region|country)(?: (?:id|name|code))?$"
)


def stratum_names(
    names: Iterable[str], columns: Sequence[Column], options: Mapping[str, Any]
) -> list[str]:
    """Return `report_by`, and what is named like sex, age, ethnicity or site. Else any category.

    names: the table's columns. columns, options: the model's.
    """
    barred = {options.get(name) for name in ("target", "id_column", "group_column")}
    names = [name for name in names if name not in barred]
    chosen = [name for name in names if name == options.get("report_by")]
    chosen += [name for name in names if _GROUPS.search(_words(name)) or _is_age(name)]
    few = [one.name for one in columns if 1 < len(one.levels) <= FEW_LEVELS and one.name in names]
    return list(dict.fromkeys(chosen or few[: MOST_STRATA // 2]))


def find_strata(table: pd.DataFrame) -> tuple[Stratum, ...]:
    """table: the card's rows, in its order, and the columns that `stratum_names` gave."""
    found = ((str(name), _levels(str(name), cells)) for name, cells in table.items())
    return tuple(_stratum(*one) for one in found if one[1].nunique() > 1)[:MOST_STRATA]


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _is_age(name: str) -> bool:
    return _AGE.fullmatch(_words(name)) is not None


def _levels(name: str, cells: pd.Series) -> pd.Series:
    """Return each row's level, as a categorical: a year, a band of age, or the cell itself."""
    if cells.dtype.kind == "M":
        return cells.dt.year.astype("Int64").astype("category")
    if cells.dtype.kind not in "fiu" or not _is_age(name) or cells.nunique() <= FEW_LEVELS:
        return cells.astype("category")
    edges = sorted({float(number(edge, 2)) for edge in cells.quantile([1 / 3, 2 / 3])})
    first, last = number(edges[0]), number(edges[-1])
    names = [f"under {first}", *[f"{first} to under {last}"][: len(edges) - 1], f"{last} and over"]
    return pd.cut(cells, [-np.inf, *edges, np.inf], right=False, labels=names)


def _stratum(name: str, levels: pd.Series) -> Stratum:
    commonest = set(levels.value_counts().index[:MOST_LEVELS])
    kept = [level for level in levels.cat.categories if level in commonest]
    codes = levels.cat.set_categories(kept).cat.codes.to_numpy(int)
    codes = np.where(codes >= 0, codes, len(kept) + levels.isna().to_numpy())
    names = (number(level, 12) if isinstance(level, float) else str(level) for level in kept)
    return Stratum(name, (*names, "(others)", MISSING_GROUP), tuple(codes.tolist()))
