"""Another hospital's names, levels and units, turned into a model's."""

import difflib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import ConfigDict, Field, with_config

from refclass.core.data.cells import is_missing, level_key, read_number
from refclass.core.data.columns import UNSEEN, Column
from refclass.core.data.declarations import Text
from refclass.core.notices import InputError, option, quoted, say, unknown_column

LEAST_LIKENESS = 0.6  # of two names, by difflib, for one to be suggested as the other
SYNONYMS = ({"1", "yes", "y", "true", "t", "present"}, {"0", "no", "n", "false", "f", "absent"})


@with_config(ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True))
@dataclass(frozen=True, kw_only=True)
class ColumnMapping:
    """How a table holds one of the model's columns."""

    column: Text | None = None
    """Its name in the table, if that is not the model's."""
    levels: Annotated[dict[Text, Text], Field(max_length=1000)] = field(default_factory=dict)
    """From the table's level to the model's level, or to its number."""
    factor: Annotated[float, Field(gt=0)] | None = None
    """Multiplies the table's numbers into the model's unit. 1 vouches that they are in it."""
    absent: bool = False
    """The table does not have it, so every row's is blank."""

    def apply(self, cells: np.ndarray) -> np.ndarray:
        """Return a column's cells, floats or objects, as the model knows them."""
        if self.levels:
            ours = {level_key(theirs): own for theirs, own in self.levels.items()}
            codes, distinct = pd.factorize(cells)
            renamed = [*(ours.get(level_key(cell), cell) for cell in distinct), None]
            cells = np.array(renamed, dtype=object)[codes]
        if self.factor is None or self.factor == 1:
            return cells
        if cells.dtype != object:
            return cells * self.factor
        return np.array([_scaled(cell, self.factor) for cell in cells], dtype=object)


Mappings = Mapping[str, ColumnMapping]


def sources(
    columns: Sequence[Column], mappings: Mappings, present: Sequence[str]
) -> dict[str, str | None]:
    """Return the table's name for each of the model's columns, or refuse the mapping."""
    known = {column.name: column for column in columns}
    for name, mapping in mappings.items():
        if name not in known:
            raise unknown_column(name, known, "columns")
        if mapping.column is not None and mapping.column not in present:
            raise unknown_column(mapping.column, present, f"columns.{name}.column")
        _check(known[name], mapping)
    given = ((name, mappings.get(name, ColumnMapping())) for name in known)
    found = {name: None if one.absent else one.column or name for name, one in given}
    if lacking := [name for name in filter(None, found.values()) if name not in present]:
        message = say(
            "The table lacks {number} of the model's columns, such as {names}. Say with {columns} "
            "what it calls each, or that it was not measured.",
            number=len(lacking),
            names=", ".join(f"'{name}'" for name in lacking[:5]),
            columns=option("columns"),
        )
        raise InputError("missing_columns", message, "dataset_id")
    return found


def suggest(columns: Sequence[Column], table: Mapping[str, Sequence[str]]) -> Mappings:
    """Return a guess for each column that a table holds in another way. A person must check it.

    table: each column's levels, or none if it has many.
    """
    free = [name for name in table if name not in {column.name for column in columns}]
    lacking = [column for column in columns if column.name not in table]
    names = {column.name: column.name for column in columns if column.name in table}
    scores = [
        (max(_likeness(own, theirs) for own in (column.name, column.title)), column.name, theirs)
        for column in lacking
        for theirs in free
    ]
    for score, own, theirs in sorted(scores, reverse=True):
        if score >= LEAST_LIKENESS and own not in names and theirs not in names.values():
            names[own] = theirs
    found = {}
    for column in columns:
        source = names.get(column.name)
        levels = {} if source is None else suggest_levels(column, table[source])
        if levels or source != column.name:
            found[column.name] = ColumnMapping(column=source, levels=levels)
    return found


def suggest_levels(column: Column, theirs: Sequence[str]) -> dict[str, str]:
    """Return the model's likeliest level for each of these that it cannot read."""
    ours = column.levels or (("0", "1") if column.spans_0_to_1 else ())
    found = {}
    if not set(filter(str.isdigit, [*theirs, *ours])) <= {
        "0",
        "1",
    }:  # of 1 and 2, either may be yes
        theirs = [level for level in theirs if not level.isdigit()]
        ours = tuple(level for level in ours if not level.isdigit())
    for level in theirs:
        ranked = sorted(((_likeness(level, own), own) for own in ours), reverse=True)
        clear = ranked and ranked[0][0] >= LEAST_LIKENESS
        if clear and not _reads(column, level) and all(s < ranked[0][0] for s, _ in ranked[1:]):
            found[level] = ranked[0][1]
    return found


def _check(column: Column, mapping: ColumnMapping) -> None:
    name = quoted(column.name)
    if mapping.factor is not None and column.type != "number":
        message = say("{name} is a category, so it takes no factor.", name=name)
        raise InputError("invalid_option", message, f"columns.{column.name}.factor")
    for level in mapping.levels.values():
        if not _reads(column, level):
            message = say("The model's {name} has no level '{level}'.", name=name, level=level[:80])
            raise InputError("unknown_level", message, f"columns.{column.name}.levels")


def _reads(column: Column, level: str) -> bool:
    try:
        return column.type == "number" if column.read(level) == UNSEEN else True
    except InputError:
        return False


def _scaled(cell: object, factor: float) -> object:
    """A cell that is no bare number cannot be converted, so it becomes one that is refused."""
    if is_missing(cell):
        return None
    number = read_number(cell)
    return math.inf if number is None else number * factor


def _likeness(one: str, other: str) -> float:
    """From 0 to 1. An abbreviation or a name with a unit after it counts as much alike."""
    short, long = sorted((re.sub(r"[\W_]+", "", name.casefold()) for name in (one, other)), key=len)
    if short == long:
        return 1.0
    if short and long.startswith(short):
        return 0.9 if len(short) > 2 else 0.7
    if any({short, long} <= words for words in SYNONYMS):
        return 0.65
    return 0.85 * difflib.SequenceMatcher(None, short, long).ratio()
