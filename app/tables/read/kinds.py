"""What a column holds: numbers, a category, or something that no model should learn from."""

import re

import numpy as np

from refclass.app.tables.values import Values, matches
from refclass.core.arrays import Floats

FEW = 10  # so few different values are no sign of identifiers or prose, however short the table
MANY = 50  # more than a column of codes for wards, sites or kinds of admission tends to have
STRAY_SHARE = 0.05  # texts this rare among numbers are slips, not levels
LARGE = 1_000  # no age or score counts up from here, and no measurement is this often unrepeated
LONG_NUMBER = 10**7  # cell counts have up to seven digits; record numbers often have more
FIRST_SERIAL_DATE = 10_000  # 1927 to a spreadsheet; a count of days stays below it
RECENT_DAYS = range(36_526, 51_136)  # 2000 to 2039 to a spreadsheet; counts spread wider than this

_IDENTIFIER_NAME = re.compile(
    r"\b(id|ids|identifier|mrn|uuid|guid|ssn|eid|seqn|pid|csn|uhid|rownames?"
    r"|index level \d+|unnamed \d+)\b"
    r"|^(row|index|idx|key|no|nr|x|patient|subject|case|record|encounter|(u?subj|pat|pt)id)$"
    r"|\b(patient(en)?|pat|pt|subject|case|fall|record|chart|encounter|visit|adm(ission)?|row"
    r"|serial|account|nhs|hospital|study) ?(id|no|nr|num|nbr|number|nummer|key)$"
)
_PERSONAL_NAME = re.compile(
    r"^name$|\b(sur|fore|first|last|given|family|full|patient|pt|vor|nach) ?name\b"
    r"|\b(address|e ?mail)\b"
)
_NOTE_NAME = re.compile(r"\b(notes?|comments?|remarks?|free ?text|bemerkung(en)?)\b")
_DATE_NAME = re.compile(r"\b(date|datum|fecha|dob|dod|dt|datetime|timestamp)\b")
_MONTH = r"(jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])\pL*\.?"
_TIME = r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m|z|utc|[+-]\d\d(:?\d\d)?)?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})|(19|20)\d\d-(0[1-9]|1[0-2])"
    r"|(0?[1-9]|1[0-2])/(19|20)\d\d"
    rf"|(\d\d?[-./ ]*)?{_MONTH}[-/ ]*\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
)
_DATE = rf"(?i)({_DAY})([t ,:]+{_TIME})?|{_TIME}"
_PACKED_DATE = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
# A number with a limit, a currency, a unit or an accountant's minus, or with the other mark.
_ALMOST_NUMBER = r"[<>≤≥~$€£(]?=? ?[-+−]?\d[\d.,]*( ?[%€)-]| [^\d\s]\S{0,11})?"
_LIMIT = r"[<>≤≥]=? ?[-+−]?[\d.,]+"  # as a laboratory reports what it cannot measure
_PROSE = r"(?s)\S+(\s+\S+){4,}"


def kind_of(name: str, values: Values, distinct: int) -> str:
    """Return the type of a column that has `distinct` different values."""
    if not distinct:
        return "empty"
    words = " ".join(re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    numbers = values.numbers[values.is_number]
    whole = bool((numbers == np.floor(numbers)).all())
    varied = distinct > MANY or distinct > max(FEW, values.cells / 2)
    if varied and whole and _is_named_identifier(name, words, values, distinct):
        return "identifier"
    if 2 * values.counts[values.is_number].sum() < values.cells and _is_written_date(values):
        return "date"
    if _is_numeric(values, distinct):
        if len(numbers) and _is_numeric_date(words, values, numbers, varied and whole):
            return "date"
        counted = varied and whole and _is_serial(values, numbers, distinct)
        return "identifier" if counted else "number"
    return _kind_of_words(words, values, distinct)


def _kind_of_words(words: str, values: Values, distinct: int) -> str:
    """Any key may read a category's levels, so names and notes must not pass for one."""
    many, unrepeated = distinct > FEW, distinct > values.cells / 2
    if many and _PERSONAL_NAME.search(words):
        return "identifier"
    if (many or unrepeated) and _NOTE_NAME.search(words):
        return "text"
    if many and unrepeated:
        return "text" if values.share(r"(?s).*\s.*") > 0.5 else "identifier"
    return "text" if (distinct > MANY or unrepeated) and values.share(_PROSE) > 0.5 else "category"


def _is_numeric(values: Values, distinct: int) -> bool:
    """Return whether the column is meant as numbers, though some of its cells may not be."""
    numbers, others = values.is_number, values.present & ~values.is_number
    if numbers.sum() > others.sum() or values.counts[others].sum() < STRAY_SHARE * values.cells:
        return True
    if numbers.any():
        # A word such as "hemolyzed" may stand beside limits. A band such as 1-2 makes them levels.
        texts = values.texts.filter(others)
        limits, worded = matches(texts, _LIMIT), ~matches(texts, r"(?s).*\d.*")
        few_words = 2 * values.counts[others][worded].sum() < values.cells
        if limits.any() and (limits | worded).all() and few_words:
            return True
    if distinct <= 2 * FEW:
        return False
    return 2 * matches(values.texts, _ALMOST_NUMBER).sum() > values.present.sum()


def _is_named_identifier(name: str, words: str, values: Values, distinct: int) -> bool:
    # R and pandas leave the name of their row labels blank. Any measurement may be called x.
    if name == "column_1" or words in ("x", "index"):
        numbers = values.numbers[values.is_number]
        dense = len(numbers) > 0 and numbers.min() >= 0 and numbers.max() <= 3 * len(numbers)
        return distinct == len(values.codes) and bool(dense)
    return _IDENTIFIER_NAME.search(words) is not None


def _is_written_date(values: Values) -> bool:
    # The pattern is slow to compile, and most categories have no digit at all.
    return values.share(r"(?s).*\d.*") > 0.5 and values.share(_DATE) > 0.5


def _is_numeric_date(words: str, values: Values, numbers: Floats, counted: bool) -> bool:
    """counted: whether the numbers are whole, and many of them different."""
    if numbers.min() < FIRST_SERIAL_DATE:
        return False
    if counted and RECENT_DAYS.start <= numbers.min() and numbers.max() < RECENT_DAYS.stop:
        return True
    return _DATE_NAME.search(words) is not None or values.share(_PACKED_DATE) == 1


def _is_serial(values: Values, numbers: Floats, distinct: int) -> bool:
    """Return whether whole numbers were handed out and not measured. Their order says nothing."""
    if values.share(r"0\d{3,}") > STRAY_SHARE:
        return True
    if not len(numbers) == distinct == values.cells:
        return False
    low, high = float(numbers.min()), float(numbers.max())
    span = high - low + 1
    if span == distinct and (low in (0, 1) or low >= LARGE):
        return True
    # Measurements this crowded would have repeated a hundred times over.
    crowded = distinct >= LARGE and distinct**2 / (2 * span) > 100
    return crowded or (low >= LONG_NUMBER and high < 10 * low)
