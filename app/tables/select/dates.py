"""The days in a column of dates."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from refclass.core.data.kinds import PACKED_DATE, RECENT_DAYS, STRAY_SHARE, TIME
from refclass.core.data.values import Values

_SPREADSHEET_EPOCH = np.datetime64("1899-12-30")
_YEAR_LAST = r"^(\d\d?)([-/.])(\d\d?)[-/.](?:\d\d|\d{4})$"
_GERMAN_MONTHS = {"mär": "mar", "mai": "may", "okt": "oct", "dez": "dec"}


def read_days(values: Values) -> np.ndarray | None:
    """Return each row's day or NaT, (n_rows,), or None if the column leaves them in doubt."""
    numbers = values.different_numbers
    if not values.is_word.any() and len(numbers) and numbers.max() < 2 * RECENT_DAYS.stop:
        days = _SPREADSHEET_EPOCH + np.floor(values.numbers).astype("timedelta64[D]")
        return days[values.codes]
    timeless = pc.replace_substring_regex(values.texts, f"(?i)(^|[t ,:]+){TIME}$", "")
    codes, texts = pd.factorize(pc.utf8_lower(timeless).to_pandas())
    if (found := _parse(pd.Series(texts, dtype=object))) is None:
        return None
    days = np.where(values.present, found[codes], np.datetime64("NaT", "D"))
    unread = values.count(values.present & np.isnat(days))
    return days[values.codes] if unread < STRAY_SHARE * values.cells else None


def _parse(texts: pd.Series) -> np.ndarray | None:
    parts = texts.str.extract(_YEAR_LAST)
    year_last = parts[0].notna()
    day_first, month_first = (bool((parts[at].astype(float) > 12).any()) for at in (0, 2))
    day_first = day_first or (not month_first and bool((parts[1] == ".").any()))
    if year_last.any() and day_first == month_first:
        return None
    texts = texts.replace(_GERMAN_MONTHS, regex=True)
    # In Jan-24 the number is a year, as a spreadsheet shows it.
    texts = texts.str.replace(r"^([a-z]+)[-. ]+(\d\d)$", r"1 \1 \2", regex=True)
    others = ~year_last & (~texts.str.isdigit() | texts.str.fullmatch(PACKED_DATE))
    days = np.full(len(texts), np.datetime64("NaT", "D"))
    for chosen, order in (year_last, day_first), (others, False):
        days[chosen] = pd.to_datetime(
            texts[chosen], format="mixed", dayfirst=order, errors="coerce"
        )
    return days
