"""A stored column's values: the rules of `core.data.cells`, applied to a whole column at once."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from refclass.core.arrays import Bools, Floats, Ints
from refclass.core.data.cells import (
    EXACT_INTEGERS,
    FULL_WIDTH,
    GROUP_MARKS,
    MISSING_MARKS,
    NUMBER_PATTERNS,
    DecimalMark,
    Reading,
    level_key,
    name_levels,
)

_MISSING = pa.array(sorted(MISSING_MARKS[1]), pa.large_string())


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
    """(n_texts,), NaN for what is no finite number."""
    decimal: DecimalMark

    @property
    def is_number(self) -> Bools:
        return ~np.isnan(self.numbers)

    @property
    def is_long_code(self) -> Bools:
        """Which texts are runs of more digits than a float can tell apart."""
        long = abs(self.numbers) >= EXACT_INTEGERS
        return long & matches(self.texts, r"\d+") if long.any() else long

    def first_row(self, chosen: Bools) -> int:
        """Return the first row that has one of the chosen texts."""
        return int(chosen[self.codes].argmax())

    def share(self, pattern: str) -> float:
        """Return the share of the present cells that match the pattern."""
        return self.counts[self.present & matches(self.texts, pattern)].sum() / self.cells

    @property
    def cells(self) -> int:
        """How many cells are present."""
        return int(self.counts[self.present].sum())

    def levels(self, chosen: Bools) -> pd.Categorical:
        """Return each row's level in its commonest spelling, or NaN if its text is not chosen."""
        texts = self.texts.filter(chosen).to_pylist()
        names = name_levels(
            zip(texts, self.counts[chosen].tolist(), strict=True), Reading(self.decimal, 1)
        )
        positions = {key: position for position, key in enumerate(names)}
        codes = np.full(len(chosen), -1)
        codes[chosen] = [positions[level_key(text, Reading(self.decimal, 1))] for text in texts]
        categories = pd.Index(list(names.values()), dtype=object)
        return pd.Categorical.from_codes(codes[self.codes], categories)


def read_values(cells: pa.Array, decimal: DecimalMark, merge_repeats: bool = True) -> Values:
    """Read a column of text. Merging its repeats is slow, and plain numbers do not need it."""
    texts, codes = cells, np.arange(len(cells))
    if merge_repeats:
        encoded = cells.dictionary_encode()
        texts, codes = encoded.dictionary, encoded.indices.to_numpy()
    missing = pc.is_in(pc.ascii_lower(texts), _MISSING).to_numpy(zero_copy_only=False)
    numbers = np.full(len(texts), np.nan)
    numbers[~missing] = _read_numbers(texts.filter(~missing), decimal)
    numbers[np.isinf(numbers)] = np.nan
    counts = np.bincount(codes, minlength=len(texts))
    return Values(texts, codes, counts, ~missing, numbers, decimal)


def matches(texts: pa.Array, pattern: str) -> Bools:
    """Return which texts match the pattern from end to end."""
    return pc.match_substring_regex(texts, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


def _read_numbers(texts: pa.Array, decimal: DecimalMark) -> Floats:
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
