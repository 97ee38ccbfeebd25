"""A column read as measurements, whose cells may carry a bound or a unit."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from refclass.core.data.arrays import Bools
from refclass.core.data.declarations import about
from refclass.core.data.quantities import (
    QUANTITY,
    is_common_unit,
    read_unit,
    unit_in_name,
    unit_key,
)
from refclass.core.data.values import Values, read_numbers, read_values
from refclass.core.notices import InputError, Message

LISTED_UNITS = 5


@dataclass(frozen=True)
class Measures:
    values: Values
    """Its `numbers` include those written with a bound or with one of the `units`."""
    is_bound: Bools
    """(n_texts,)"""
    is_bare: Bools
    """(n_texts,), true for a number that has no unit."""
    units: tuple[str, ...] = ()
    """The commonest first."""

    @property
    def unit(self) -> str | None:
        return self.units[0] if len(self.units) == 1 else None


def measure(values: Values, name: str, declared_unit: str | None = None) -> Measures:
    """Read the bounds and units among a column's words."""
    nothing = np.zeros(len(values.counts), dtype=bool)
    worded = values.is_word if values.reading.version > 1 else nothing
    found = values.matching(QUANTITY, worded)
    if not found.any():
        return Measures(values, nothing, values.is_number)
    digits, suffixes, bounds = split_quantities(values.texts.filter(found))
    numbers = read_numbers(digits, values.reading.decimal)
    encoded = suffixes.dictionary_encode()
    written = [read_unit(suffix) for suffix in encoded.dictionary.to_pylist()]
    which = encoded.indices.to_numpy()
    cells = np.bincount(which, values.counts[found] * np.isfinite(numbers))
    counted = [(unit, int(n)) for unit, n in zip(written, cells, strict=True) if unit and n]
    units = _choose_units(counted, values.cells, declared_unit or unit_in_name(name))
    taken = np.array([unit is not None and unit_key(unit) in ("", *units) for unit in written])
    readable = taken[which] & np.isfinite(numbers)
    all_numbers, is_bound, is_bare = values.numbers.copy(), nothing.copy(), values.is_number.copy()
    all_numbers[found] = np.where(readable, numbers, np.nan)
    is_bound[found] = readable & bounds
    is_bare[found] = readable & np.array([unit == "" for unit in written])[which]
    listed = tuple(units.values())[:LISTED_UNITS]
    return Measures(replace(values, numbers=all_numbers), is_bound, is_bare, listed)


def in_own_decimal(values: Values, name: str) -> Values:
    """Return the column as the other decimal mark reads it, if only that reads it whole.

    `36,2 °C` and `<0,01` are text to the program that wrote the file, and keep their own mark.
    """
    if not values.matching(r".*\d[.,]\d.*", values.is_word).any():
        return values
    reading = replace(values.reading, decimal="," if values.reading.decimal == "." else ".")
    other = replace(values, numbers=read_values(values.texts, reading).numbers, reading=reading)
    usual, rival = measure(values, name), measure(other, name)
    typed_in = rival.units or rival.is_bound.any()
    better = typed_in and usual.values.is_word.any() and not rival.values.is_word.any()
    return other if better else values


def split_quantities(texts: pa.Array) -> tuple[pa.Array, pa.Array, Bools]:
    """Return the number, the unit and whether there is a bound, of texts that match `QUANTITY`."""
    part = pc.extract_regex(texts, f"^{QUANTITY}$").field
    nothing = pa.scalar("", texts.type)
    return (
        pc.binary_join_element_wise(part("sign"), part("number"), nothing),
        pc.binary_join_element_wise(part("currency"), part("unit"), nothing),
        pc.binary_length(part("bound")).to_numpy() > 0,
    )


def describe_mixed_units(name: str, units: tuple[str, ...]) -> Message:
    text = "{name} has values in {units}. Convert them to one unit, or leave it out with {exclude}."
    return about(name, text, units=f"{', '.join(units[:-1])} and {units[-1]}")


def settle_unit(name: str, written: tuple[str, ...], declared: str | None) -> str | None:
    """Return the unit of a column of numbers, or refuse cells and a declaration that disagree."""
    if len(written) > 1:
        raise InputError("mixed_units", describe_mixed_units(name, written), name)
    if written and declared and unit_key(written[0]) != unit_key(declared):
        text = (
            "{name} is declared in {declared}, but its values are written in {written}. "
            "Declare that unit or none, or convert the values."
        )
        message = about(name, text, declared=declared[:80], written=written[0])
        raise InputError("mixed_units", message, name)
    return declared or next(iter(written), None)


def _choose_units(counted: list[tuple[str, int]], cells: int, named: str | None) -> dict[str, str]:
    """Return the column's units by their keys. counted: each spelling, with its cells."""
    totals: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for unit, count in sorted(counted, key=lambda pair: -pair[1]):
        totals[unit_key(unit)] += count
        spellings.setdefault(unit_key(unit), unit)
    units = {key: spellings[key] for key, _ in totals.most_common()}
    own = unit_key(named or "")
    common = {key: unit for key, unit in units.items() if is_common_unit(unit) or key == own}
    if len(common) > 1:
        return common
    # A few cells of `154 lb` among bare numbers say that the others are in something else.
    candidates = common or (units if len(units) == 1 else {})
    return {key: unit for key, unit in candidates.items() if 2 * totals[key] > cells or key == own}
