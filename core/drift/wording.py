"""A column's drift in words, for the monitor and for a table. They hold no patient's value."""

from dataclasses import dataclass, replace

import numpy as np

from refclass.core.data.arrays import Floats
from refclass.core.drift.bins import Bins
from refclass.core.drift.columns import Drift, drifts
from refclass.core.notices import Notice, Part, Worded, counted, joined, say

MOST_DIFFERENCES = 10
UNIT_CHANGE = "unit_change"
COLUMN_CODES = (UNIT_CHANGE, "shift", "new_level", "more_blanks")


@dataclass(frozen=True)
class ColumnDifference(Worded):
    """A column whose values are clearly not as they were in training."""

    feature: str
    distance: float
    """The share of rows that would have to change for its bins to match training's."""
    message: str


def differences(bins: Bins, cells: Floats, n_patients: int) -> tuple[ColumnDifference, ...]:
    """Return the columns of a table that differ most from training's, by the monitor's tests."""
    return tuple(_differing(bins, cells, n_patients, None)[:MOST_DIFFERENCES])


def other_units(bins: Bins, cells: Floats, n_patients: int) -> list[ColumnDifference]:
    """Return the columns of a table in which all or some of the values look like another unit."""
    return _differing(bins, cells, n_patients, UNIT_CHANGE)


def notice_of(drift: Drift, which: str, source: str) -> Notice:
    """which: such as "the last ", before the number of patients. source: what to check."""
    code, template, facts = _wording(drift)
    message = say(
        "{column} " + template,
        column=Part("column", drift.column.title, drift.column.name),
        values=joined([which, counted(drift.patients, "value")], ""),
        patients=joined([which, counted(drift.patients, "patient")], ""),
        source=source,
        **{"share": rough_percent(drift.share), "usual": rough_percent(drift.usual)} | facts,
    )
    return Notice(code, message, drift.column.name)


def rough_percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def _differing(
    bins: Bins, cells: Floats, n_patients: int, only: str | None
) -> list[ColumnDifference]:
    """A patient's rows together count as one."""
    counts, weight = bins.count(cells), n_patients / len(cells)
    by_patient = np.rint(weight * counts[None]).astype(int)
    notices = [
        notice_of(replace(drift, patients=round(drift.patients / weight)), "", "the file")
        for drift in drifts(bins, by_patient, np.array([len(cells)]), monthly=0)
    ]
    found = []
    for start, column in zip(bins.starts, bins.columns, strict=False):
        own = (one for one in notices if one.feature == column.name and only in (None, one.code))
        if message := joined(one.message for one in own):
            usual = np.array(column.counts[: column.log_start])
            gaps = counts[start : start + len(usual)] / len(cells) - usual / usual.sum()
            found.append(ColumnDifference(column.name, float(np.abs(gaps).sum() / 2), message))
    return sorted(found, key=lambda one: -one.distance)


def _wording(drift: Drift) -> tuple[str, str, dict[str, str]]:
    """Return the code, the template, and the facts that only this template has."""
    if drift.factor:
        times = float(f"{max(drift.factor, 1 / drift.factor):.2g}")
        facts = {"times": f"{times:,g} times {'larger' if drift.factor > 1 else 'smaller'}"}
        some = ": " if drift.share == 1 else ", or a code for missing: about {share} of "
        said = "{values} are roughly {times} than in training. Check {source}."
        return UNIT_CHANGE, f"looks like another unit{some}{said}", facts
    if drift.kind == "blanks":
        said = "is blank in {share} of {patients}, against {usual} in training. Check {source}."
        return "more_blanks", said, {}
    if drift.kind == "new_level":
        said = "{share} of {values} are none that training saw. Check {source}'s codes."
        return "new_level", f"has a new level: {said}", {}
    if drift.kind == "level":
        said = "has shifted: '{level}' is {share} of {values}, against {usual} in training."
        return "shift", said, {"level": str(drift.level)}
    rose = drift.share > drift.usual
    beyond, before = (drift.share, drift.usual) if rose else (1 - drift.share, 1 - drift.usual)
    facts = {"share": rough_percent(beyond), "usual": rough_percent(before)}
    way = (("high", "low") if drift.kind == "value" else ("large", "small"))[not rose]
    stem = way.removesuffix("e")
    said = f"as {way} as the {stem}est {{usual}} in training"
    if drift.kind == "range":
        said = f"{'above' if rose else 'below'} the training range"
    elif before < 1e-9:
        said = f"{stem}er than any in training"
    said = "{share} of {values} are " + said
    if drift.kind == "range" and beyond > 0.5:
        return UNIT_CHANGE, f"looks like another unit: {said}. Check {{source}}.", facts
    return "shift", f"has shifted: {said}.", facts
