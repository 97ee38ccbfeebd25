"""A column of text: the rules of `cells`, applied to all of its rows at once."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.cells import (
    EXACT_INTEGERS,
    FULL_WIDTH,
    GROUP_MARKS,
    MISSING_MARKS,
    NUMBER_PATTERNS,
    WORDS_ALONE,
    DecimalMark,
    Reading,
    level_key,
    name_levels,
    read_number,
    spelling,
)

_MISSING = {
    version: pa.array(sorted(marks), pa.large_string()) for version, marks in MISSING_MARKS.items()
}


@dataclass(frozen=True)
class Values:
    """A column, as the different texts in it."""

    texts: pa.Array
    """(n_texts,), in the order of their first rows."""
    codes: Ints
    """Each row's text, (n_rows,)."""
    counts: Ints
    """(n_texts,)"""
    present: Bools
    """(n_texts,), false for a mark of a missing value."""
    numbers: Floats
    """(n_texts,), NaN for what is missing or no finite number."""
    reading: Reading

    @cached_property
    def is_number(self) -> Bools:
        return ~np.isnan(self.numbers)

    @cached_property
    def is_word(self) -> Bools:
        return self.present & ~self.is_number

    @cached_property
    def is_long_code(self) -> Bools:
        """Which texts are runs of more digits than a float can tell apart."""
        return self.matching(r"\d+", abs(self.numbers) >= EXACT_INTEGERS)

    @cached_property
    def has_leading_zeros(self) -> Bools:
        starts, ends, data = bytes_of(self.texts)
        found = self.is_number & (data.take(starts, mode="clip") == ord("0")) & (ends > starts + 1)
        found[found] = data[starts[found] + 1] - ord("0") < 10  # bytes below the digits wrap round
        return found

    @cached_property
    def cells(self) -> int:
        """How many cells are present."""
        return self.count(self.present)

    @cached_property
    def different_numbers(self) -> Floats:
        """In rising order, with 0 for -0."""
        return np.unique(self.numbers[self.is_number]) + 0.0

    def count(self, chosen: Bools) -> int:
        """Return how many cells have one of the chosen texts."""
        unrepeated = len(self.counts) == len(self.codes)
        return int(np.count_nonzero(chosen) if unrepeated else self.counts[chosen].sum())

    def first_row(self, chosen: Bools) -> int:
        """Return the first row that has one of the chosen texts."""
        return int(np.argmax(self.codes == chosen.argmax()))

    def matching(self, pattern: str, among: Bools) -> Bools:
        """Return which of some texts match the pattern."""
        found = np.zeros(len(among), dtype=bool)
        if among.any():
            found[among] = matches(self.texts.filter(among), pattern)
        return found

    def share(self, pattern: str) -> float:
        """Return the share of the present cells that match the pattern."""
        return self.count(self.matching(pattern, self.present)) / self.cells

    def distinct(self, most_merged: int = 10_000) -> int:
        """Return the number of levels. Past `most_merged` words, each spelling counts as one."""
        codes = self.is_long_code | (self.has_leading_zeros & (self.reading.version > 1))
        words = self.is_word | codes
        spellings = int(words.sum())
        levels = len(self.levels(words).categories) if 0 < spellings <= most_merged else spellings
        plain = np.unique(self.numbers[self.is_number & ~codes]) if codes.any() else None
        return levels + len(self.different_numbers if plain is None else plain)

    def levels(self, chosen: Bools) -> pd.Categorical:
        """Return each row's level in its commonest spelling, or NaN if its text is not chosen."""
        texts = self.texts.filter(chosen).to_pylist()
        names = name_levels(zip(texts, self.counts[chosen].tolist(), strict=True), self.reading)
        positions = {key: position for position, key in enumerate(names)}
        codes = np.full(len(chosen), -1)
        codes[chosen] = [positions[level_key(text, self.reading)] for text in texts]
        categories = pd.Index(list(names.values()), dtype=object)
        return pd.Categorical.from_codes(codes[self.codes], categories)

    def without(self, marks: Collection[str | float], as_numbers: bool) -> Self:
        """Return these values with more marks of a missing one.

        as_numbers: whether a mark stands for its number however that is written.
        """
        if not marks:
            return self
        numbers = [read_number(mark, self.reading.decimal) for mark in marks]
        marked = np.isin(self.numbers, [number for number in numbers if number is not None])
        spelt = self.is_word if as_numbers else self.is_word | marked
        keys = {level_key(mark, self.reading) for mark in marks}
        texts = self.texts.filter(spelt).to_pylist()
        marked[spelt] = [level_key(text, self.reading) in keys for text in texts]
        numbers_left = np.where(marked, np.nan, self.numbers)
        return replace(self, present=self.present & ~marked, numbers=numbers_left)

    def without_words(self) -> Self:
        """Return these values with each text that has no digit marked as missing."""
        return replace(self, present=self.present & ~self.matching(WORDS_ALONE, self.is_word))


def read_values(cells: pa.Array, reading: Reading, merge_repeats: bool = True) -> Values:
    """Read a column of text. Merging its repeats is slow, and plain numbers do not need it."""
    texts, codes = cells, np.arange(len(cells))
    if merge_repeats:
        encoded = cells.dictionary_encode()
        texts, codes = encoded.dictionary, encoded.indices.to_numpy()
    present = ~_is_missing(texts, reading)
    numbers = np.full(len(texts), np.nan)
    if present.all():
        numbers[:] = read_numbers(texts, reading.decimal)
    else:
        numbers[present] = read_numbers(texts.filter(present), reading.decimal)
    numbers[np.isinf(numbers)] = np.nan
    counts = np.bincount(codes, minlength=len(texts)) if merge_repeats else np.ones_like(codes)
    return Values(texts, codes, counts, present, numbers, reading)


def values_of(cells: pd.Series, reading: Reading) -> Values:
    """Read a data frame's column, whose cells may be of any type."""
    codes, distinct = pd.factorize(cells)
    texts = [
        spelling(cell).replace(".", reading.decimal) if isinstance(cell, float) else spelling(cell)
        for cell in distinct
    ]
    encoded = [text.encode(errors="replace") for text in (*texts, "")]
    return read_values(pa.array(encoded, pa.large_string()).take(codes % len(encoded)), reading)


def matches(texts: pa.Array, pattern: str) -> Bools:
    """Return which texts match the pattern from end to end."""
    return pc.match_substring_regex(texts, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


def read_numbers(texts: pa.Array, decimal: DecimalMark) -> Floats:
    """Return each text's number, or NaN."""
    # Most columns of numbers are plain ones, which Arrow reads in a quarter of the time.
    if decimal == ".":
        with suppress(pa.ArrowInvalid):
            return texts.cast(pa.float64()).to_numpy()
    if matches(texts, f".*[{''.join(FULL_WIDTH)}].*").any():
        for wide, narrow in FULL_WIDTH.items():
            texts = pc.replace_substring(texts, wide, narrow)
    readable = matches(texts, NUMBER_PATTERNS[decimal])
    numbers = np.full(len(texts), np.nan)
    if readable.any():
        thousands = "," if decimal == "." else "."
        plain = pc.replace_substring_regex(
            texts.filter(readable), f"[{thousands}{GROUP_MARKS}]", ""
        )
        plain = pc.replace_substring(pc.replace_substring(plain, ",", "."), "−", "-")
        numbers[readable] = plain.cast(pa.float64()).to_numpy()
    return numbers


def joined_bytes(texts: pa.Array) -> np.ndarray:
    """Return the UTF-8 of all the texts, end to end and without a copy."""
    starts, ends, data = bytes_of(texts)
    return data[starts[0] : ends[-1]] if len(texts) else data[:0]


def _is_missing(texts: pa.Array, reading: Reading) -> Bools:
    # No mark ends in a digit, so numbers are spared the search.
    starts, ends, data = bytes_of(texts)
    last = data.take(ends - 1, mode="clip")
    missing = (starts == ends) | (last < ord("0")) | (last > ord("9"))
    if missing.any():
        lower = pc.utf8_lower(texts.filter(missing))
        missing[missing] = pc.is_in(lower, _MISSING[reading.version]).to_numpy(zero_copy_only=False)
    return missing


def bytes_of(texts: pa.Array) -> tuple[Ints, Ints, np.ndarray]:
    """Return where each of Arrow's large strings starts and ends, and the bytes: at least one."""
    _, offsets, data = texts.buffers()
    edges = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
    return edges[:-1], edges[1:], np.frombuffer(data or b"\0", np.uint8)
