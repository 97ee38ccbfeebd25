"""Numbers that are written with a bound or a unit: `<0.01`, `70 kg`, `$412.50`."""

import re
import unicodedata
from dataclasses import dataclass

from refclass.core.data.cells import GROUP_MARKS, PADDING, DecimalMark, read_number

_SPACE = "[ \u00a0\u2009\u202f]*"
_BOUND = "[<>\uff1c\uff1e]=?|[≤≥⩽⩾]"
# Kept to the syntax that Arrow shares with `re`. The number and the unit are checked afterwards.
QUANTITY = (
    rf"(?P<bound>(?:{_BOUND})?){_SPACE}(?P<sign>[-−]?)"
    rf"(?P<currency>(?:[$€£¥]|(?:EUR|USD|GBP|CHF|CAD|AUD|NZD|JPY|INR|SEK|NOK|DKK|PLN) )?){_SPACE}"
    rf"(?P<number>[-+−]?[.,]?\d(?:[.,]?\d|[{GROUP_MARKS}]\d{{3}})*(?:[eE][-+]?\d+)?)"
    r"(?P<unit>(?:[^-+\d.,:^*\n].{0,19})?)"
)

_QUANTITY = re.compile(QUANTITY, re.ASCII)
_WORD = r"[^\W\d_]+(?:\^?[23])?"
_POWER = r"(?:[x×] ?)?10(?:[\^*Ee]\d+|[¹²³⁰⁴-⁹]+)|[x×] ?10\d+"
_UNIT = re.compile(
    rf"[%‰$€£¥]|[°º] ?[CF]?|mm Hg|cm ?H2O"
    rf"|(?:{_POWER}|{_WORD})?(?:/(?:1[.,]73 ?)?{_WORD}){{0,3}}"
)
# Ordinals, stages such as 3b, decades such as 40s, hours of the day and months.
_NO_UNIT = re.compile(
    r"st|nd|rd|th|[^glmhdyu%‰°º$€£¥]| ?([ap]m|jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec)",
    re.IGNORECASE,
)
_MEASURE = (
    r"[kdcmunpf]?(g|l|m|mol|eq|i?u|pa|s)[23]?|lb|oz|st|in|ft|mmhg|cmh2o|bpm|kcal"
    r"|min|hour|day|week|month|year|[%‰$€£¥]|°[cf]?|chf"
)
_COMMON_UNIT = re.compile(rf"({_MEASURE})(/.+)?|.*/({_MEASURE})")
_UCUM_BRACKETS = str.maketrans("", "", "[]")  # as in mm[Hg]
_ONE_WAY = str.maketrans("μº", "u°", " ^[]")
_POWER_OF_TEN = re.compile(r"^[x×]?10[*e]?(?=\d)")
_OTHER_SPELLINGS = {
    "year": "y yr yrs jahr jahre ans año",
    "month": "mo mos monat monate",
    "week": "wk wks woche wochen",
    "day": "d tag tage",
    "hour": "h hr hrs",
    "min": "minute",
    "s": "sec second",
    "kg": "kgs kilogram",
    "lb": "lbs pound",
    "ug": "mcg",
    "%": "percent pct",
    "°c": "celsiu",
    "€": "eur euro",
    "$": "usd",
    "£": "gbp",
}
_USUAL_SPELLING = {
    other: key for key, others in _OTHER_SPELLINGS.items() for other in others.split()
}
_LAST_WORD = re.compile(r"[(\[]([^(\[]+)[)\]]$|[ _]([^ _(\[]{2,})$")


@dataclass(frozen=True)
class Quantity:
    number: float
    unit: str
    """Empty if none is written."""
    is_bound: bool
    """Whether the true value lies somewhere beyond the number."""


def read_quantity(cell: str, decimal: DecimalMark) -> Quantity | None:
    """Return what a text says, or None if it is no number with or without a bound and a unit."""
    if not (parts := _QUANTITY.fullmatch(cell.strip(PADDING))):
        return None
    number = read_number(parts["sign"] + parts["number"], decimal)
    unit = read_unit(parts["currency"] + parts["unit"])
    return None if number is None or unit is None else Quantity(number, unit, bool(parts["bound"]))


def read_unit(suffix: str) -> str | None:
    """Return the unit in what follows a number: empty for nothing, and None for other text."""
    unit = " ".join(suffix.split())
    plain = unit.replace("℃", "°C").translate(_UCUM_BRACKETS) or unit
    shaped = _UNIT.fullmatch(plain) and not _NO_UNIT.fullmatch(suffix)
    return unit if shaped or unit == "℃" else None


def unit_key(unit: str) -> str:
    """Return what the spellings of one unit share: `mg/dL` and `mg/dl`, or `day` and `days`."""
    key = unicodedata.normalize("NFKC", unit.translate(_ONE_WAY)).casefold().translate(_ONE_WAY)
    key = key.removesuffix("s") if len(key) > 3 and "/" not in key else key
    return _USUAL_SPELLING.get(key, _POWER_OF_TEN.sub("10", key))


def unit_in_name(name: str) -> str | None:
    """Return the unit that a name such as `weight_kg` or `Weight (kg)` ends in."""
    found = _LAST_WORD.search(name)
    unit = found[1] or found[2] if found else ""
    return unit if is_common_unit(unit) else None


def is_common_unit(text: str) -> bool:
    """Return whether a text is surely a unit, and no word that could stand beside a number."""
    return _COMMON_UNIT.fullmatch(unit_key(text)) is not None
