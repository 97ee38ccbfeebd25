"""What a column holds: numbers, a category, or something that no model should learn from."""

import re
import unicodedata

import numpy as np

from refclass.core.data.arrays import Floats
from refclass.core.data.measures import Measures
from refclass.core.data.people import (
    CONTACT_HEADING,
    FEW,
    MANY,
    identifies_people,
    names_patients,
    names_things,
)
from refclass.core.data.pressures import holds_pressures
from refclass.core.data.quantities import is_common_unit, unit_in_name
from refclass.core.data.values import Values, matches

STRAY_SHARE = 0.05  # texts this rare among numbers are slips, not levels
LARGE = 1_000  # no age or score counts up from here, and no measurement is this often unrepeated
LONG_NUMBER = 10**5  # from here, unrounded whole numbers of one size are record numbers
LONG_AMOUNT = 10**7  # but cell counts and charges have up to seven digits
SHORTEST_PHONE = 10_000
FIRST_SERIAL_DATE = 10_000  # 1927 to a spreadsheet; a count of days stays below it
RECENT_DAYS = range(36_526, 51_136)  # 2000 to 2039 to a spreadsheet; counts spread wider than this

_NUMBERED_NAME = re.compile(
    r"\b(patient(en)?|pat|pt|subject|case|fall|record|chart|encounter|visit|adm(ission)?|row"
    r"|serial|account|nhs|hospital|study) ?(id|no|nr|num|nbr|number|nummer|key)$"
)
_IDENTIFIER_NAME = re.compile(
    r"\b(id(s|no|nr|num|number)?|identifier|mrn|uuid|guid|ssn|eid|seqn|pid|csn|uhid|rownames?"
    r"|index level \d+|unnamed \d+)\b"
    r"|^(row|index|idx|key|no|nr|x|patient|subject|case|record|encounter|(u?subj|pat|pt)id)$"
    f"|{_NUMBERED_NAME.pattern}"
)
_GLUED_ID = re.compile(
    r"(hospital|ward|unit|site|cent(?:er|re)|clinic|stay|visit|item|concept|provider|sample|type"
    r"|encounter|admission|episode|family|household)id(?![a-z])"
)
# An inner diameter is an ID too.
_DIAMETER_NAME = re.compile(r"\b(lv|rv|la|ra|ett|ventric\w+|aort\w+) id\b")
_CODE_NAME = re.compile(
    r"\b(icd|dx|diag|diagnos[eit]\w*|procedure|drg|atc|cpt|hcpcs|opcs|ops|loinc|snomed|ndc)\b"
)
_CODED_NAME = re.compile(
    r"\b(concept( ?id)?|item id|code|cd|(icd|snomed|cpt|drg|rxnorm|rxcui|loinc)( ?(ct|\d+))?)$"
)
_ID_NAME = re.compile(r"\b(id|identifier|id(no|nr|num|number))$|^id ")
_CODE = r"[\pL.-]{0,3}\d[\pL\d.*+†-]{0,9}"
_ICD_10 = r"[A-Z]\d[\dAB](\.?[\dA-Z]{1,4})?"
_ICD_9 = r"(\d{3}|V\d\d|E\d{3})(\.?\d\d?)?"
_AMOUNT_NAME = re.compile(
    r"count|cell|cyt|zyt|platelet|plt|thromb|[rw]bc|viral|load|cop(y|ies)|reads|tit(er|re)|level"
    r"|volume|area|total|tot\b|sum|amount|charge|cost|cst|price|paid|income|salary|spend|weight"
    r"|population|steps|seconds|duration|dose|value"
)
_NOTE_NAME = re.compile(r"\b(notes?|comments?|remarks?|free ?text|bemerkung(en)?)\b")
_DATE_NAME = re.compile(r"\b(date|datum|fecha|dob|dod|dt|datetime|timestamp)\b")
_MONTH = r"(jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])\pL*\.?"
TIME = r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m|z|utc|[+-]\d\d(:?\d\d)?)?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})|(19|20)\d\d-(0[1-9]|1[0-2])"
    r"|(0?[1-9]|1[0-2])/(19|20)\d\d"
    rf"|(\d\d?[-./ ]*)?{_MONTH}[-/ ]*\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
)
_DATE = rf"(?i)({_DAY})([t ,:]+{TIME})?|{TIME}"
_TITRE = r"1:\d+"  # 1:40 is a time of day only among other hours
PACKED_DATE = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
# A number with a limit, a currency, a unit or an accountant's minus, or with the other mark.
_ALMOST_NUMBER = r"[<>≤≥~$€£(]?=? ?[-+−]?\d[\d.,]*( ?[%€)-]| [^\d\s]\S{0,11})?"
_PROSE = r"(?s)\S+(\s+\S+){4,}"


def kind_of(name: str, values: Values, measures: Measures, distinct: int) -> str:
    """Return the type of a column that has `distinct` different values."""
    if not distinct:
        return "empty"
    words, numbers = heading_words(name), values.different_numbers
    whole = bool((numbers == np.floor(numbers)).all())
    varied = distinct > MANY or distinct > max(FEW, values.cells / 2)
    measured = unit_in_name(name) or _DIAMETER_NAME.search(words)
    counted = varied and whole and not measured
    if _is_icd(values):
        return "category"
    if values.is_word.any() and holds_pressures(values):
        return "pressure"
    if (
        not measured
        and not values.is_word.any()
        and (coded_as := _kind_of_codes(words, values, whole))
    ):
        return coded_as
    # Codes of diagnoses look much like record numbers, but no two patients share one of those.
    unless_codes = "category" if _CODE_NAME.search(words) and distinct < values.cells else None
    if counted and _is_named_identifier(name, words, values, distinct):
        return unless_codes or "identifier"
    if 2 * values.count(values.is_number) < values.cells and _is_written_date(values):
        return "date"
    if not _is_numeric(values, measures, distinct):
        kind = _kind_of_words(words, values, distinct)
        coded = kind == "identifier" and unless_codes and values.share(_CODE) > 1 - STRAY_SHARE
        return "category" if coded else kind
    if len(numbers) and _is_numeric_date(words, values, numbers, counted):
        return "date"
    handed_out = whole and not measured and distinct > FEW and _is_long(words, numbers)
    if handed_out or (counted and _is_serial(values, numbers, distinct)):
        return unless_codes or "identifier"
    return "number"


def kind_of_levels(name: str, values: Values, distinct: int) -> str:
    """Return the type of a column that its file or frame stores as a category."""
    if not distinct:
        return "empty"
    people = values.is_word.any() and identifies_people(heading_words(name), values, distinct)
    return "identifier" if people and not _is_icd(values) else "category"


def is_headed_as_code(name: str) -> bool:
    """Return whether the name says that the column's numbers may be no measurements."""
    words = heading_words(name)
    headings = _IDENTIFIER_NAME, CONTACT_HEADING, _CODED_NAME
    return names_patients(words) or any(heading.search(words) for heading in headings)


def is_age(name: str) -> bool:
    return not {"age", "alter", "edad"}.isdisjoint(heading_words(name).split())


def heading_words(name: str) -> str:
    """Return a column's name as lower-case words with no accents."""
    plain = "".join(c for c in unicodedata.normalize("NFD", name) if not unicodedata.combining(c))
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).casefold()
    return " ".join(re.findall(r"[a-z]+|\d+", _GLUED_ID.sub(r"\1 id", parted)))


def _kind_of_codes(words: str, values: Values, whole: bool) -> str | None:
    """Return the type of numbers whose heading says that they only name people or things."""
    numbers = values.different_numbers
    if numbers.min() >= 0 and numbers.max() <= 2 and whole:
        return None  # `pid`, `icd` and `patient` also head flags.
    if names_patients(words):
        return "identifier"
    if not whole:
        return None
    if CONTACT_HEADING.search(words):  # `mobile` and `street` also head scores
        named = "identifier" if len(numbers) > FEW else "category"
        return named if numbers.min() >= LARGE else None
    repeated = len(numbers) <= max(FEW, values.cells / 2) and len(numbers) < values.cells
    if not (_CODED_NAME.search(words) or _ID_NAME.search(words)):
        # A patient's visits are numbered from 1, and records are not.
        numbered = _NUMBERED_NAME.search(words) and numbers.min() > MANY
        return "identifier" if numbered and len(numbers) > FEW else None
    if _CODE_NAME.search(words) and len(numbers) < values.cells:
        return "category"
    if _CODED_NAME.search(words):
        return "category" if repeated and len(numbers) <= LARGE else "identifier"
    most = 0 if _ID_NAME.fullmatch(words) else MANY if names_things(words) else FEW
    return "category" if repeated and len(numbers) <= most else "identifier"


def _kind_of_words(words: str, values: Values, distinct: int) -> str:
    """Any key may read a category's levels, so names and notes must not pass for one."""
    many, unrepeated = distinct > FEW, distinct > values.cells / 2
    if (many or unrepeated) and _NOTE_NAME.search(words):
        return "text"
    if many and unrepeated:
        return "text" if values.share(r"(?s).*\s.*") > 0.5 else "identifier"
    if (distinct > MANY or unrepeated) and values.share(_PROSE) > 0.5:
        return "text"
    return "identifier" if identifies_people(words, values, distinct) else "category"


def _is_icd(values: Values) -> bool:
    """Return whether the texts are codes of diseases, from more chapters than a prefix would be."""
    if not values.is_word.any() or values.share(f"{_ICD_9}|{_ICD_10}") < 1 - STRAY_SHARE:
        return False
    if values.is_number.any():
        return bool(values.matching(_ICD_9, values.is_word).any())
    texts = values.texts.filter(values.present).to_pylist()
    shared = len(texts) < values.cells or any("." in text for text in texts)
    return shared and len({text[0] for text in texts}) > 4 and values.share(r".\d{5,}") < 0.5


def _is_numeric(values: Values, measures: Measures, distinct: int) -> bool:
    """Return whether the column is meant as numbers, though some of its cells may not be."""
    if _is_mostly_numbers(values):
        return True
    read = measures.values
    if (read.is_number & ~measures.is_bound).any() and _is_mostly_measured(measures, distinct):
        return True
    if distinct <= 2 * FEW:
        return False
    almost = read.is_number | matches(values.texts, _ALMOST_NUMBER)
    return 2 * almost.sum() > values.present.sum()


def _is_mostly_numbers(values: Values) -> bool:
    strays = values.count(values.is_word) < STRAY_SHARE * values.cells
    return strays or values.is_number.sum() > values.is_word.sum()


def _is_mostly_measured(measures: Measures, distinct: int) -> bool:
    read = measures.values
    if not measures.units:
        # A word such as "hemolyzed" may stand beside bounds. A band such as 1-2 makes them levels.
        banded = read.matching(r"(?s).*\d.*", read.is_word).any()
        few_words = 2 * read.count(read.is_word) < read.cells
        return bool(measures.is_bound.any()) and not banded and few_words
    if distinct > FEW:
        return _is_mostly_numbers(read)
    # These are levels: 10 mg, 20 mg and placebo; 6 months and 1 year; 4 North and 5 North.
    unit = measures.unit
    if unit is None or (unit.istitle() and not is_common_unit(unit)):
        return False
    return read.count(read.is_word) < STRAY_SHARE * read.cells


def _is_named_identifier(name: str, words: str, values: Values, distinct: int) -> bool:
    # R and pandas leave the name of their row labels blank. Any measurement may be called x.
    if name == "column_1" or words in ("x", "index"):
        numbers = values.different_numbers
        dense = len(numbers) > 0 and numbers.min() >= 0 and numbers.max() <= 3 * len(numbers)
        return distinct == len(values.codes) and bool(dense)
    return _IDENTIFIER_NAME.search(words) is not None


def _is_written_date(values: Values) -> bool:
    # The pattern is slow to compile, and most categories have no digit at all.
    return values.share(r"(?s).*\d.*") > 0.5 and values.share(_DATE) > max(
        0.5, values.share(_TITRE)
    )


def _is_numeric_date(words: str, values: Values, numbers: Floats, counted: bool) -> bool:
    """counted: whether the numbers are whole, and many of them different."""
    if numbers.min() < FIRST_SERIAL_DATE:
        return False
    if counted and RECENT_DAYS.start <= numbers.min() and numbers.max() < RECENT_DAYS.stop:
        return True
    return _DATE_NAME.search(words) is not None or values.share(PACKED_DATE) == 1


def _is_long(words: str, numbers: Floats) -> bool:
    """Return whether whole numbers are those of phones or records, repeated or not."""
    if not len(numbers) or numbers.max() < SHORTEST_PHONE:
        return False
    if CONTACT_HEADING.search(words) and np.median(numbers) >= SHORTEST_PHONE:
        return True
    # Large measurements spread over powers of ten, or are rounded.
    low, high = np.quantile(numbers, [0.1, 0.9])
    least = LONG_AMOUNT if _AMOUNT_NAME.search(words) or len(numbers) <= 3 * FEW else LONG_NUMBER
    return bool(low >= least and high < 10 * low and np.mean(numbers % 100 == 0) < 0.5)


def _is_serial(values: Values, numbers: Floats, distinct: int) -> bool:
    """Return whether whole numbers were handed out and not measured. Their order says nothing."""
    padded = values.matching(r"0\d{3,}", values.has_leading_zeros)
    if values.count(padded) > STRAY_SHARE * values.cells:
        # Record numbers are padded to one width. Short codes such as 0389 and 25000 are not.
        width = len(values.texts[int(padded.argmax())].as_py())
        return width > 5 or values.share(rf"\d{{{width}}}") > 1 - STRAY_SHARE
    if not len(numbers) == distinct == values.cells:
        return False
    low, high = float(numbers.min()), float(numbers.max())
    span = high - low + 1
    if span == distinct and (low in (0, 1) or low >= LARGE):
        return True
    # Measurements this crowded would have repeated a hundred times over.
    return distinct >= LARGE and distinct**2 / (2 * span) > 100
