"""A model's input columns: what the user declared, what training saw, and how to read a value."""

import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self, get_args

import numpy as np
import pandas as pd

from refclass.core.arrays import Floats
from refclass.core.data.cells import DecimalMark, count_levels, is_missing, level_key, read_number
from refclass.core.notices import InputError, Notice

ColumnType = Literal["number", "category"]
Direction = Literal["increasing", "decreasing"]

UNSEEN = -1.0  # the code of a level that training never saw
SELDOM_MISSING = 0.05  # under this share, training says little about patients who lack the value
FAR_OUTSIDE = 0.25  # of the training range's width; new patients often pass its ends by less
MANY_LEVELS = 20  # so few different texts are no sign of identifiers, however short the table

_TRUTH_KEYS = {True: ("true", "yes", "y", "t", "1"), False: ("false", "no", "n", "f", "0")}


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """What the user says about a column."""

    type: ColumnType | None = None
    label: str | None = None
    """The column's name in rules and forms."""
    unit: str | None = None
    min: float | None = None
    """Lower values are refused."""
    max: float | None = None
    """Higher values are refused."""
    required: bool = False
    """A patient who lacks this value is refused."""
    direction: Direction | None = None
    """The risk may move only this way as the number rises."""
    missing_values: tuple[str | float, ...] = ()
    """Values that stand for "not measured", beyond the usual marks."""
    decimal: DecimalMark = "."
    """The decimal mark of numbers that are given as text."""


@dataclass(frozen=True, kw_only=True)
class Column(Declaration):
    """One input of a model."""

    name: str
    type: ColumnType
    levels: tuple[str, ...] = ()
    """A category's levels, in the training table's spelling."""
    low: float | None = None
    """The least value in training, among the rows that any screen trusted."""
    high: float | None = None
    """The greatest such value."""
    missing_share: float = 0.0
    """The share of training rows that lacked a value."""

    @property
    def title(self) -> str:
        return self.label or self.name

    def read(self, cell: Any) -> float:
        """Return a patient's value: a number, a level's index, `UNSEEN`, or NaN if it is missing.

        A table writes `NaN` for an empty cell. As a patient's number it is a failed calculation.
        """
        value = self._read(cell)
        if self.type == "number":
            if isinstance(cell, str) and math.isnan(value) and self._key(cell) == "nan":
                raise self._not_a_number()
            if isinstance(cell, bool | np.bool_) and not self._is_flag:
                raise self._not_a_number()
        return value

    def read_all(self, cells: pd.Series) -> Floats:
        """Return the values of a table's column, as `read` gives them, (n_rows,)."""
        if self.type == "number" and _is_numeric(cells):
            values = cells.to_numpy(dtype=float, na_value=np.nan)
            if np.isinf(values).any():
                raise self._not_a_number()
            marks = [read_number(mark, self.decimal) for mark in self.missing_values]
            return np.where(np.isin(values, [m for m in marks if m is not None]), np.nan, values)
        codes, distinct = pd.factorize(cells)
        return np.array([*map(self._read, distinct), math.nan])[codes]

    def check(self, value: float) -> None:
        """Refuse a patient's value, as `read` gave it, that the declaration forbids."""
        if self.required and math.isnan(value):
            raise InputError("required_value", f"'{self.name}' is required: give it.", self.name)
        if self.min is not None and value < self.min:
            raise self._outside(f"at least {self.min:g}")
        if self.max is not None and value > self.max:
            raise self._outside(f"at most {self.max:g}")

    def notice(self, value: float) -> Notice | None:
        """Return the warning that a patient's value earns, if any. A blank earns none here."""
        if math.isnan(value):
            return None
        if self.type == "category" and value == UNSEEN:
            text = "has a level that training never saw, so it earns no points."
            return Notice("unseen_level", f"{self.title} {text}", self.name)
        if self.low is not None and self.high is not None:
            slack = FAR_OUTSIDE * self.high - FAR_OUTSIDE * self.low
            if not self.low - slack <= value <= self.high + slack:
                text = "is far outside the training range. Check the value and its unit."
                return Notice("out_of_range", f"{self.title} {text}", self.name)
        return None

    def ranging_over(self, values: Floats) -> Self:
        """Return this column with the training range of these values, (n_rows,)."""
        if self.type == "category" or np.isnan(values).all():
            return self
        return replace(self, low=float(np.nanmin(values)), high=float(np.nanmax(values)))

    def _read(self, cell: Any) -> float:
        if is_missing(cell) or (self._missing_keys and self._key(cell) in self._missing_keys):
            return math.nan
        if self.type == "category":
            truth = isinstance(cell, bool | np.bool_)
            keys = _TRUTH_KEYS[bool(cell)] if truth else [self._key(cell)]
            return next((self._codes[key] for key in keys if key in self._codes), UNSEEN)
        number = read_number(cell, self.decimal)
        if number is None:
            raise self._not_a_number()
        return number

    @property
    def _is_flag(self) -> bool:
        return {self.low, self.high} <= {0, 1}

    def _key(self, cell: Any) -> str:
        return level_key(cell, self.decimal)

    @cached_property
    def _codes(self) -> dict[str, float]:
        codes = {self._key(level): float(code) for code, level in enumerate(self.levels)}
        if codes.keys() <= {"true", "false"}:
            return {
                k: codes[keys[0]] for keys in _TRUTH_KEYS.values() if keys[0] in codes for k in keys
            }
        return codes

    @cached_property
    def _missing_keys(self) -> frozenset[str]:
        return frozenset(map(self._key, self.missing_values))

    def _not_a_number(self) -> InputError:
        example = f"12{self.decimal}5"
        message = f"'{self.name}' takes a finite number, such as {example}, or null if unknown."
        return InputError("not_a_number", message, self.name)

    def _outside(self, limit: str) -> InputError:
        message = f"'{self.name}' must be {limit}. Check the value and its unit."
        return InputError("outside_limits", message, self.name)


def check_declaration(name: str, declared: Declaration) -> None:
    """Refuse a declaration that contradicts itself."""
    limits = [limit for limit in (declared.min, declared.max) if limit is not None]
    if declared.type not in (None, "number", "category"):
        message = f"The type of '{name}' must be 'number' or 'category'."
    elif declared.type == "category" and limits:
        message = f"'{name}' is a category, so it cannot have a min or a max. Remove them."
    elif declared.direction not in (None, *get_args(Direction)):
        message = f"The direction of '{name}' must be 'increasing' or 'decreasing'."
    elif declared.type == "category" and declared.direction:
        message = f"'{name}' is a category, so it has no direction. Remove that, or use numbers."
    elif not all(map(math.isfinite, limits)) or limits != sorted(limits):
        message = f"The min and max of '{name}' must be finite, and the min not above the max."
    else:
        return
    raise InputError("invalid_declaration", message, name)


def learn_column(name: str, cells: pd.Series, declared: Declaration) -> Column:
    """Return the column that these training cells and this declaration describe."""
    kind = declared.type or _infer_type(name, cells, declared)
    column = _declared_column(name, kind, declared)
    check_declaration(name, column)
    if kind == "category":
        found = count_levels(cells, declared.decimal)
        levels = tuple(level for level in found if not math.isnan(column.read(level)))
        column = replace(column, levels=levels)
    values = column.read_all(cells)
    present = np.count_nonzero(~np.isnan(values))
    return replace(column.ranging_over(values), missing_share=1 - int(present) / len(values))


def _declared_column(name: str, kind: ColumnType, declared: Declaration) -> Column:
    return Column(name=name, **asdict(replace(declared, type=kind)))


def _is_numeric(cells: pd.Series) -> bool:
    return cells.dtype.kind in "fiu"


def _infer_type(name: str, cells: pd.Series, declared: Declaration) -> ColumnType:
    if _is_numeric(cells):
        return "number"
    if cells.dtype.kind in "mM":
        message = f"'{name}' holds dates or durations. Drop it, or make it a number, such as days."
        raise InputError("unusable_column", message, name)
    if isinstance(cells.dtype, pd.CategoricalDtype) or pd.api.types.infer_dtype(cells) == "boolean":
        return "category"
    try:
        _declared_column("", "number", declared).read_all(cells)
    except InputError:
        if cells.nunique() > max(MANY_LEVELS, cells.count() / 2):
            message = (
                f"'{name}' is text that differs in most rows, like an identifier, a date or "
                "numbers with a slip among them. Drop or repair it, or declare its type."
            )
            raise InputError("unusable_column", message, name) from None
        return "category"
    return "number"
