"""The column that says where each row came from, when nobody has named one.

Only a heading can tell sites from kinds of patient: men and women differ in testosterone as two
laboratories might, and so do wards, and the sites of a tumour, in their outcomes.
"""

import re
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from refclass.core.data.cohort import Cohort
from refclass.core.data.kinds import heading_words
from refclass.core.screening.grouping import LEAST_GROUP

_PLACE = (
    "site|hospital|hosp|hopital|centre|center|centro|zentrum|clinic|klinik|krankenhaus|"
    "ziekenhuis|ospedale|standort|facility|institution|institute|inst|practice|campus|lab|"
    "laboratory|registry|cohort|study|trial|dataset|database|country|region|organi[sz]ation|"
    "data access group|dag|data source|trust"
)
_QUALIFIER = (
    "care|recruiting|recruitment|enrolling|enrolment|enrollment|treating|participating|medical|"
    "clinical|research|source|data|of|gp|nhs|redcap|id|code|name|no|nr|num|number|key|source value"
)
_SITE_HEADING = re.compile(rf"(({_QUALIFIER}) ?)*(({_PLACE})s? ?)+(({_QUALIFIER}) ?)*")
# These also head kinds of admission, so they count only if their levels' names can show otherwise.
_VAGUE_HEADING = re.compile(r"(location|source|origin|provider|city|place)( name)?")
_KIND_OF_CARE = re.compile(
    r"(?i)\b(\d+|emergency|e[dr]|\w?icu|ward|floor|theatre|home|elective|transfer|referral|gp|"
    r"(in|out)patient|community|hospital|urban|rural|other|unknown|hispanic|white|asian)\b"
)
_PLACE_NAME = re.compile(
    r"(?i)\b(hospital|infirmary|klinik\w*|h[oô]pital|cent(re|er)|clinic|site)\b"
)
_PART_OF_THE_BODY = re.compile(
    r"(?i)\b(lung|colon|rect(um|al)|breast|liver|skin|head|neck|trunk|limb|arm|leg|hip|knee|brain|"
    r"bone|blood|urin\w+|abdom\w+|stomach|pancrea\w+|left|right|upper|lower|anterior|inferior|"
    r"proximal|distal|femoral|radial|cases?|controls?|healthy|yes|true)\b"
)


def find_sites(cohort: Cohort, others: Mapping[str, ArrayLike]) -> pd.Series | None:
    """Return the column with the most sites, (n_rows,), if there is one.

    others: the columns that are not learnt from.
    """
    found = [(_count_sites(values), values) for values in _candidates(cohort, others)]
    count, values = max(found, key=lambda pair: (pair[0], pair[1].name), default=(0, None))
    return values if count > 1 else None


def _candidates(cohort: Cohort, others: Mapping[str, ArrayLike]) -> Iterator[pd.Series]:
    for column, cells in zip(cohort.features.columns, cohort.cells.T, strict=True):
        named = column.levels and all(map(_PLACE_NAME.search, column.levels))
        if column.levels and _VAGUE_HEADING.fullmatch(heading_words(column.name)):
            named = named or not any(map(_KIND_OF_CARE.search, column.levels))
        if not (named or is_site_heading(column.name) or is_site_heading(column.title)):
            continue
        if column.type == "category":
            codes = np.nan_to_num(cells, nan=-1).astype(int)
            yield pd.Series(
                pd.Categorical.from_codes(codes, pd.Index(column.levels)), name=column.name
            )
        elif not np.nan_to_num(cells % 1).any() and np.nanmax(abs(cells), initial=0) < 2**53:
            yield pd.Series(cells, name=column.name).astype("Int64")
    for name in filter(is_site_heading, others):
        yield pd.Series(np.asarray(others[name], object), name=name)


def is_site_heading(name: str) -> bool:
    return bool(_SITE_HEADING.fullmatch(heading_words(name)))


def _count_sites(values: pd.Series) -> int:
    """Return 0 for parts of the body, for a yes or no, and if most rows are in tiny groups."""
    sizes = values.value_counts()
    sizes = sizes[sizes >= LEAST_GROUP]
    anatomical = sum(bool(_PART_OF_THE_BODY.search(str(level))) for level in sizes.index)
    return len(sizes) if anatomical < len(sizes) / 3 and sizes.sum() > len(values) / 2 else 0
