"""What the columns are called, and what else the file says of each."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

from refclass.app.schemas.limits import MAX_NAME_CHARACTERS
from refclass.app.tables.read.header import is_number
from refclass.core.data.cells import is_missing, spelling
from refclass.core.data.quantities import is_common_unit, read_unit
from refclass.core.notices import InputError, Notice, option, say

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_STAMP = re.compile(r":$|=|\d[-/.]\d\d?[-/.]\d")  # as in "Exported:" and a date


@dataclass(frozen=True)
class Heading:
    name: str
    label: str | None = None
    unit: str | None = None
    nominal: bool = False
    """Whether the file itself declares the column a category."""
    codes: tuple[tuple[str, str], ...] = ()
    missing_values: tuple[str | float, ...] = ()
    missing_ranges: tuple[tuple[float, float], ...] = ()
    part_of: str | None = None


def under_groups(names: Sequence[str], above: Sequence[str]) -> list[Heading] | None:
    """Return the headings that a row of groups and the names make, or None if it is a title.

    A name that is enough by itself stays as it is, and its group goes into the label.
    """
    lower = [spelling(name) for name in names]
    upper = _tidy(above, len(lower))
    filled = [at for at, cell in enumerate(upper) if cell]
    unclear = _unclear(lower)
    start = next((at for at, name in enumerate(lower) if name), 0)
    if filled in ([], [0], [start]):
        return None
    groups = _groups(upper, lower)
    headings = []
    for at, (name, group) in enumerate(zip(lower, groups, strict=True)):
        both = _joined(group, name) if name else upper[at]
        # Nothing says where the last group ends.
        label = both if at <= filled[-1] and both != name else None
        headings.append(Heading(both) if unclear[at] else Heading(name, label))
    renamed = [heading.name for heading in headings] != lower
    spans = 1 < len({upper[at] for at in filled}) <= filled[-1] - start
    wordy = not any(_STAMP.search(cell) or (is_number(cell) and not renamed) for cell in upper)
    return headings if (renamed or spans) and wordy else None


def over_details(names: Sequence[str], below: Sequence[str]) -> list[Heading]:
    """Return the headings that the names make with a row of units, labels or parts under them."""
    upper = [spelling(name) for name in names]
    lower = _tidy(below, len(upper))
    groups = _groups(upper, lower)
    bare = [cell.strip("()[]") for cell in lower]
    has_units = any(map(is_common_unit, bare))
    has_labels = not has_units and all(lower) and len(set(lower)) == len(lower)
    unclear = _unclear(groups)
    # Once some upper cells span columns, the lower row has names, and each upper cell is a group.
    has_names = not (has_units or has_labels) and any(compress(groups, unclear)) and all(lower[1:])
    headings = []
    for name, group, detail, unit, shared in zip(upper, groups, lower, bare, unclear, strict=True):
        if shared or has_names:
            headings.append(Heading(_joined(group, detail)))
        elif has_units and not is_missing(unit) and read_unit(f" {unit}"):
            headings.append(Heading(name, unit=unit))
        else:
            headings.append(Heading(name, detail if has_labels and detail != name else None))
    return headings


def name_columns(written: Sequence[Heading]) -> tuple[list[Heading], list[Notice]]:
    """Return the headings with a different name each, and a warning for each changed one."""
    tidy = [spelling(heading.name) for heading in written]
    taken, seen = set(map(_shortened, tidy)), Counter[str]()
    headings, warnings = [], []
    for position, (heading, whole) in enumerate(zip(written, tidy, strict=True), start=1):
        if _CONTROL.search(whole):
            text = (
                "The name of column {position} is not text. Export the table as CSV or xlsx, "
                "or give its {encoding}."
            )
            message: str = say(text, position=position, encoding=option("encoding"))
            raise InputError("unreadable_file", message, "file")
        unique = name = _shortened(whole)
        seen[name] += 1
        if not name or seen[name] > 1:
            unique = f"{name}_{seen[name]}" if name else f"column_{position}"
            while unique in taken:
                unique += "_"
            taken.add(unique)
        if name != whole:
            message = f"The name of column {position} was cut to {len(name):,} characters."
            warnings.append(Notice("long_name", message, unique))
        elif name and unique != name:
            message = f"Column {position} is also named '{name}', so it is called '{unique}'."
            warnings.append(Notice("repeated_name", message, unique))
        label = _shortened(spelling(heading.label or ""))
        headings.append(replace(heading, name=unique, label=label or None))
    return headings, warnings


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_NAME_CHARACTERS else text[: MAX_NAME_CHARACTERS - 1] + "…"


def _tidy(cells: Sequence[str], width: int) -> list[str]:
    return [spelling(cell) for cell in [*cells, *[""] * width][:width]]


def _unclear(names: list[str]) -> list[bool]:
    counts = Counter(names)
    return [not name or counts[name] > 1 for name in names]


def _groups(upper: list[str], lower: list[str]) -> list[str]:
    """Return each column's upper cell. One that spans columns is written in the first alone."""
    groups, running = [], ""
    for cell, under in zip(upper, lower, strict=True):
        groups.append(cell or (running if under else ""))
        running = groups[-1] if under and under != cell else ""
    return groups


def _joined(group: str, name: str) -> str:
    return name if group == name else f"{group} {name}".strip()
