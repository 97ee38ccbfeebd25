"""Whether a hook fits a version's columns."""

import math
from collections.abc import Iterator, Mapping, Sequence

from refclass.app.records.codes import misfiled, unit_key
from refclass.app.schemas.base import Cell
from refclass.app.schemas.errors import FieldError
from refclass.app.schemas.hooks import AgeSource, Hook, ObservationSource, Source
from refclass.core.data.columns import UNSEEN, Column
from refclass.core.notices import InputError, Notice, unknown_column
from refclass.core.present.naming import within
from refclass.core.training.description import Description

SHOWN_LEVELS = 10
AGE_UNITS = {
    "years": ("a", "y", "yr", "yrs", "year", "years"),
    "months": ("mo", "month", "months"),
    "weeks": ("wk", "week", "weeks"),
    "days": ("d", "day", "days"),
}


def faults(hook: Hook, columns: Sequence[Column]) -> list[FieldError]:
    known = {column.name: column for column in columns}
    found = []
    for name, source in hook.columns.items():
        if name in known:
            found += [FieldError(f"columns.{name}", text) for text in _faults(source, known[name])]
        else:
            found.append(FieldError(f"columns.{name}", unknown_column(name, known, name).message))
    return found + [
        FieldError(f"columns.{name}", f"'{name}' is required, and the hook does not fill it.")
        for name, column in known.items()
        if column.required and name not in hook.columns
    ]


def misfiled_codes(hook: Hook) -> dict[str, str]:
    """Return, by column, a message about a code that no record can have."""
    return {
        name: f"{token.partition('|')[2]} is no {system} code, so '{name}' would never be found. "
        "Give the code's own system, as in http://hl7.org/fhir/sid/icd-10|I10."
        for name, source in hook.columns.items()
        for token in getattr(source, "codes", ())
        if (system := misfiled(token))
    }


def changes(hook: Hook, before: Sequence[Column], after: Sequence[Column]) -> list[FieldError]:
    """Return what whoever set the hook for one version did not know of another."""
    old_units = {column.name: column.unit for column in before}
    found = []
    for column in after:
        name, old_unit = column.name, old_units.get(column.name)
        is_filled = name in hook.columns
        if name not in old_units and not is_filled:
            message = f"The hook does not fill '{name}', which the live version does not have."
        elif is_filled and _differ(old_unit, column.unit):
            message = f"The unit of '{name}' changes from {old_unit} to {column.unit}."
        elif is_filled and not old_unit and (taken := _unconverted(hook.columns[name], column)):
            message = taken[0].message
        else:
            continue
        found.append(FieldError(f"columns.{name}", message))
    return found


def other_outcome(before: Description, after: Description) -> list[FieldError]:
    """A card's summary names its outcome by the hook's title, which may name a horizon too."""
    was, now = (
        f"{one.target} is '{one.positive_label}'"
        + (f" {within(one.horizon, one.time_unit)}" if one.horizon else "")
        for one in (before, after)
    )
    message = f"Its title was for the risk that {was}, and this version gives the risk that {now}."
    return [] if was == now else [FieldError("title", message)]


def cautions(hook: Hook, columns: Sequence[Column]) -> list[Notice]:
    found = [Notice("misfiled_code", text, name) for name, text in misfiled_codes(hook).items()]
    for column in columns:
        name, source = column.name, hook.columns.get(column.name)
        if source is None:
            message = f"The hook does not fill {name}, so it is always missing."
            found.append(Notice("unfilled_column", message, name))
        else:
            found += _unconverted(source, column)
    return found


def _unconverted(source: Source, column: Column) -> list[Notice]:
    name, units = column.name, source.units if isinstance(source, ObservationSource) else []
    return [
        Notice(
            "unconverted_unit",
            f"{name} is in {column.unit}, but {one.unit} is taken as it is.",
            name,
        )
        for one in units
        if (one.factor, one.offset) == (1, 0) and _differ(one.unit, column.unit)
    ]


def _faults(source: Source, column: Column) -> Iterator[str]:
    name = column.name
    if isinstance(source, AgeSource):
        yield from _takes_numbers(column)
        for unit, spellings in AGE_UNITS.items():
            if (column.unit or "").lower() in spellings and unit != source.unit:
                yield f"'{name}' is in {unit}, and the hook gives an age in {source.unit}."
        return
    levels: Mapping[str, Cell | None] = dict(source.levels)  # type: ignore[arg-type]
    if isinstance(source, ObservationSource):
        if source.units or not levels:
            yield from _takes_numbers(column)
        if column.type == "number" and column.unit and not (source.units or levels):
            yield f"'{name}' is in {column.unit}. List the units that a record may give it in."
        for listed in source.units:
            is_own = unit_key(listed.unit) == unit_key(column.unit or "")
            if is_own and (listed.factor, listed.offset) != (1, 0):
                yield f"'{name}' is in {column.unit}, so that unit needs no factor or offset."
    for key, level in levels.items():
        if level is not None and (fault := _level_fault(level, column)):
            yield f"For '{key}': {fault}"


def _takes_numbers(column: Column) -> Iterator[str]:
    """A category may be coded in numbers, as a stage or a score is."""
    is_coded = any(level.replace(".", "", 1).lstrip("-").isdigit() for level in column.levels)
    if column.type == "category" and not is_coded:
        yield f"'{column.name}' is a category, which no number can fill. Give its levels."


def _level_fault(level: Cell, column: Column) -> str | None:
    try:
        value = column.read(level)
        column.check(value)
    except InputError as error:
        return error.message
    if column.type == "category" and (value == UNSEEN or math.isnan(value)):
        shown = ", ".join(column.levels[:SHOWN_LEVELS])
        return f"'{column.name}' has no level '{level}'. Its levels include {shown}."
    return None


def _differ(one: str | None, other: str | None) -> bool:
    return bool(one and other and unit_key(one) != unit_key(other))
