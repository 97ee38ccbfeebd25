"""A model's input columns: what the user declared, what training saw, and how to read a value."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from refclass.core.data.arrays import Floats
from refclass.core.data.cells import WORDS_ALONE, count_levels, is_missing, level_key, read_number
from refclass.core.data.declarations import ColumnType, Declaration, about, check_declaration
from refclass.core.data.kinds import is_headed_as_code, kind_of, kind_of_levels
from refclass.core.data.measures import measure, settle_unit
from refclass.core.data.pressures import part
from refclass.core.data.quantities import Quantity, read_quantity, unit_in_name, unit_key
from refclass.core.data.ranges import clearly_outside, round_outward
from refclass.core.data.values import values_of
from refclass.core.notices import InputError, Notice

UNSEEN = -1.0  # the code of a level that training never saw, or saw in too few patients to keep
SELDOM_MISSING = 0.05  # under this share, training says little about patients who lack the value
MANY_LEVELS = 20  # past this, a column with slips or no use is refused, if it seldom repeats
LONGEST_CELL = 10_000  # characters; reading a far longer one would hold up other patients

_TRUTH_KEYS = {True: ("true", "yes", "y", "t", "1"), False: ("false", "no", "n", "f", "0")}


@dataclass(frozen=True, kw_only=True)
class Column(Declaration):
    """One input of a model."""

    name: str
    type: ColumnType
    reading_version: int = 1
    """1 reads no bounds or units, ignores leading zeros, and knows only English missing marks."""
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

    @property
    def spans_0_to_1(self) -> bool:
        return self.low == 0 and self.high == 1

    def cell_of(self, patient: Mapping[str, Any]) -> Any:
        """Return what a patient gives for this column, by its name or within a blood pressure."""
        cell = patient.get(self.name)
        for given in (cell, patient.get(self.part_of or self.name)):
            if isinstance(given, str) and len(given) > LONGEST_CELL:
                text = "{name} has over {most:,} characters, which no value has. Check it."
                raise InputError(
                    "text_too_long", about(self.name, text, most=LONGEST_CELL), self.name
                )
        if self.part_of and is_missing(cell):
            return part(patient.get(self.part_of), self.name)
        return cell

    def cells_of(self, table: pd.DataFrame) -> pd.Series:
        """Return the same of a table."""
        if self.part_of and self.name not in table:
            return table[self.part_of].astype(object).map(lambda cell: part(cell, self.name))
        return table[self.name]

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
            return np.where(self._is_code(values), np.nan, values)
        codes, distinct = pd.factorize(cells)
        return np.array([*map(self._read, distinct), math.nan])[codes]

    def check(self, value: float) -> None:
        """Refuse a patient's value, as `read` gave it, that the declaration forbids."""
        if self.required and math.isnan(value):
            raise InputError("required_value", about(self.name, "{name} is required."), self.name)
        for limit, outside in self.outside(value).items():
            if outside:
                bound = f"at least {self.min:g}" if limit == "min" else f"at most {self.max:g}"
                text = "{name} must be {bound}. Check the value and its unit."
                raise InputError("outside_limits", about(self.name, text, bound=bound), self.name)

    def notice(self, value: float) -> Notice | None:
        """Return the warning that a patient's value earns, if any. A blank earns none here."""
        if math.isnan(value):
            return None
        if self.type == "category" and value == UNSEEN:
            text = "has a level that training never saw, or saw too seldom, so it earns no points."
            return Notice("unseen_level", f"{self.title} {text}", self.name)
        if self.low is None or self.high is None or not clearly_outside(value, self.low, self.high):
            return None
        text = "is clearly outside the training range. Check the value and its unit."
        return Notice("out_of_range", f"{self.title} {text}", self.name)

    def reading_notice(self, cell: Any) -> Notice | None:
        """Return the warning that the way a cell is written earns, if any."""
        if (
            self._is_word(cell)
            and not is_missing(cell)
            and self._key(cell) not in self._missing_keys
        ):
            text = "is given in words, and was read as not measured."
            return Notice("read_as_missing", f"{self.title} {text}", self.name)
        quantity = self._quantity(cell) if self.type == "number" else None
        if quantity is None or not quantity.is_bound or math.isnan(self._read(cell)):
            return None
        text = "is given with < or >, and was read as that bound. The true value lies beyond it."
        return Notice("read_as_bound", f"{self.title} {text}", self.name)

    def rounded(self) -> Self:
        """Return this column with its range rounded outward: each end was one patient's value."""
        if self.low is None or self.high is None:
            return self
        low, high = round_outward(self.low, self.high)
        low = low if self.min is None else max(low, min(self.min, self.low))
        high = high if self.max is None else min(high, max(self.max, self.high))
        return replace(self, low=low, high=high)

    def ranging_over(self, values: Floats) -> Self:
        """Return this column with the training range of these values, (n_rows,)."""
        if self.type == "category" or np.isnan(values).all():
            return self
        return replace(self, low=float(np.nanmin(values)), high=float(np.nanmax(values)))

    def with_levels(self, levels: tuple[str, ...]) -> Self:
        """Return this column with these levels, and with no code of another."""
        keys = set(map(self._key, levels))
        codes = tuple(pair for pair in self.codes if self._key(pair[1]) in keys)
        return replace(self, levels=levels, codes=codes)

    def _read(self, cell: Any) -> float:
        if is_missing(cell, self.reading) or self._is_word(cell):
            return math.nan
        if self._missing_keys and self._key(cell) in self._missing_keys:
            return math.nan
        if self.type == "category":
            code = self._read_level(cell)
            number = read_number(cell) if code == UNSEEN and self.missing_ranges else None
            return math.nan if number is not None and self._is_code(number) else code
        number = read_number(cell, self.decimal)
        if number is None:
            quantity = self._quantity(cell)
            if quantity is None:
                raise self._not_a_number()
            number = quantity.number
            if quantity.unit == "%" and self._holds_fractions:
                number /= 100
            elif quantity.unit and unit_key(quantity.unit) != unit_key(self._unit or ""):
                raise self._other_unit()
        return math.nan if self._is_code(number) else number

    def _is_code(self, numbers: Any) -> Any:
        """Return whether a number, or each of an array, stands for "not measured"."""
        found = False
        for low, high in self._missing_spans:
            found |= (numbers >= low) & (numbers <= high)
        return found

    def _is_word(self, cell: Any) -> bool:
        return (
            self.words_missing and isinstance(cell, str) and bool(re.fullmatch(WORDS_ALONE, cell))
        )

    def _read_level(self, cell: Any) -> float:
        if not self.levels and self.reading_version > 1:
            return math.nan  # The column was left out.
        if not isinstance(cell, bool | np.bool_):
            code = self._codes.get(self._key(cell), UNSEEN)
            if code == UNSEEN and not isinstance(cell, str):
                return self._codes_by_number.get(read_number(cell), UNSEEN)
            return code
        codes = replace(self, exact=False)._codes if self.exact else self._codes
        return next((codes[key] for key in _TRUTH_KEYS[bool(cell)] if key in codes), UNSEEN)

    def _quantity(self, cell: Any) -> Quantity | None:
        readable = isinstance(cell, str) and self.reading_version > 1
        return read_quantity(cell, self.decimal) if readable else None

    @property
    def _is_flag(self) -> bool:
        return {self.low, self.high} <= {0, 1}

    @property
    def _holds_fractions(self) -> bool:
        """Whether 35% is its 0.35, as in a model that learnt a workbook's unformatted values."""
        return not self._unit and 0 < (self.high or 0) <= 1 and not self.spans_0_to_1

    def _key(self, cell: Any) -> str:
        return level_key(cell, self.reading)

    @cached_property
    def takes_any_number(self) -> bool:
        """Whether it is a column of numbers in which none stands for "not measured"."""
        return self.type == "number" and not self._missing_spans

    @cached_property
    def _codes(self) -> dict[str, float]:
        codes = {self._key(level): float(code) for code, level in enumerate(self.levels)}
        if self.codes:
            coded = ((self._key(code), self._key(level)) for code, level in self.codes)
            return {code: codes[level] for code, level in coded if level in codes} | codes
        if codes.keys() <= {"true", "false"}:
            return {
                k: codes[keys[0]] for keys in _TRUTH_KEYS.values() if keys[0] in codes for k in keys
            }
        return codes

    @cached_property
    def _codes_by_number(self) -> dict[float | None, float]:
        """A true number has no spelling, so 7 finds the level `07` if no other level is 7."""
        numbers = [read_number(level, self.decimal) for level in self.levels]
        once = {number for number, count in Counter(numbers).items() if count == 1} - {None}
        found = {number: float(code) for code, number in enumerate(numbers) if number in once}
        return found if self.reading_version > 1 else {}

    @cached_property
    def _missing_keys(self) -> frozenset[str]:
        return frozenset(map(self._key, self.missing_values))

    @cached_property
    def _missing_spans(self) -> tuple[tuple[float, float], ...]:
        numbers = (read_number(mark, self.decimal) for mark in self.missing_values)
        return *self.missing_ranges, *((one, one) for one in numbers if one is not None)

    @cached_property
    def _unit(self) -> str | None:
        return self.unit or unit_in_name(self.name) or unit_in_name(self.title)

    def _other_unit(self) -> InputError:
        wanted = f"in {self._unit}" if self._unit else "with no unit, as training had none"
        text = "{name} takes a number {wanted}. Check the unit, and convert the value."
        return InputError("not_a_number", about(self.name, text, wanted=wanted), self.name)

    def _not_a_number(self) -> InputError:
        text = "{name} takes a finite number, such as 12{mark}5. Leave it out if it is unknown."
        return InputError("not_a_number", about(self.name, text, mark=self.decimal), self.name)


def learn_column(name: str, cells: pd.Series, declared: Declaration) -> Column:
    """Return the column that these training cells and this declaration describe."""
    kind = declared.type or ("category" if declared.exact else _infer_type(name, cells, declared))
    marks = tuple(float(m) if isinstance(m, Real) else m for m in declared.missing_values)
    declared = replace(declared, missing_values=marks)
    column = Column(name=name, **asdict(replace(declared, type=kind or "category")))
    check_declaration(name, column)
    if kind == "category":
        found = count_levels(cells, declared.reading)
        column = column.with_levels(
            tuple(level for level in found if column._key(level) not in column._missing_keys)
        )
    elif kind == "number" and not _is_numeric(cells):
        texts = values_of(cells, declared.reading).without(declared.missing_values, True)
        units = measure(texts, name, declared.unit).units
        column = replace(column, unit=settle_unit(name, units, declared.unit))
    values = column.read_all(cells)
    present = np.count_nonzero(~np.isnan(values))
    return replace(column.ranging_over(values), missing_share=1 - int(present) / len(values))


def _is_numeric(cells: pd.Series) -> bool:
    return cells.dtype.kind in "fiu"


def _infer_type(name: str, cells: pd.Series, declared: Declaration) -> ColumnType | None:
    """Return None for a column that no model should learn from, by the rule that files follow."""
    if declared.words_missing:
        return "number"
    if _is_numeric(cells):
        if not is_headed_as_code(name):
            return "number"
        values = values_of(cells, declared.reading)
        kind = kind_of(name, values, measure(values, name, declared.unit), values.distinct())
        return None if kind == "identifier" else "category" if kind == "category" else "number"
    if cells.dtype.kind in "mM":
        text = "{name} holds dates or durations. Drop it, or make it a number, such as days."
        raise InputError("unusable_column", about(name, text), name)
    if pd.api.types.infer_dtype(cells) == "boolean":
        return "category"
    values = values_of(cells, declared.reading).without(declared.missing_values, True)
    distinct = values.distinct()
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return None if kind_of_levels(name, values, distinct) == "identifier" else "category"
    if not values.is_word.any() and not is_headed_as_code(name):
        return "number"
    measures = measure(values, name, declared.unit)
    kind = kind_of(name, values, measures, distinct)
    if kind == "number" and not measures.values.is_word.any():
        return "number"
    if (
        kind != "category"
        and values.is_word.any()
        and distinct > max(MANY_LEVELS, values.cells / 2)
    ):
        text = (
            "{name} is text that differs in most rows, like an identifier, a date or "
            "numbers with a slip among them. Drop or repair it, or declare its {type}."
        )
        raise InputError("unusable_column", about(name, text), name)
    return "category" if kind in ("number", "category") else None
