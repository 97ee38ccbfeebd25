"""Validation by site and by time: each group is scored by a model that was built without it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.cohort import Cohort
from refclass.core.data.folds import Fold
from refclass.core.data.outcome import Outcome
from refclass.core.metrics.card import Card, Validation, ValidationGroup
from refclass.core.metrics.censoring import can_judge
from refclass.core.metrics.held_out import HeldOut, Scored
from refclass.core.notices import InputError, option, quoted, say
from refclass.core.screening.grouping import (
    LEAST_GROUP,
    MISSING_GROUP,
    SMALL_GROUPS,
    Timeline,
    read_grouping,
)

MOST_LEVELS = 200  # each has its own curves; more than this is no report
MOST_FITS = 10  # bounds the time; more levels than this are held out several at once
MOST_PERIODS = 5  # the first is only learnt from
PERIOD_OUTCOMES = 15  # of the rarer kind; with fewer, a period's AUC says nothing
YEAR_NAME = re.compile(r"year|(?<![a-z])yr|jahr|ann[eé]e|año|jaar", re.IGNORECASE)
YEARS = range(1900, 2101)


@dataclass(frozen=True)
class Design:
    """Which rows are held out together, and what each model may learn from."""

    by: str
    in_time: bool
    levels: tuple[str, ...]
    codes: Ints
    """(n_rows,): each row's place in `levels`, or −1 if it is in none."""
    folds: tuple[Fold, ...]
    notes: tuple[str, ...]


def design_validation(validate_by: ArrayLike, cohort: Cohort, usable: Bools) -> Design:
    """Plan the fits, or refuse a column that allows none.

    validate_by: (n_rows,), levels or dates. A Series' name is what the card calls them.
    usable: (n_rows,), the rows that may be learnt from.
    """
    outcome = cohort.outcome.positive
    if np.shape(validate_by) != outcome.shape:
        raise _refusal("invalid_groups", "validate_by must have one value a row, as y has.")
    values = pd.Series(validate_by).reset_index(drop=True)
    by = values.name if isinstance(values.name, str) else "group"
    if isinstance(values.name, str) and by in (column.name for column in cohort.features.columns):
        raise learnt_from(by)
    times = _times(values)
    if times is None:
        codes, levels = _sites(values, by, cohort.outcome.patients)
        planned, notes = _by_site(codes), _site_notes(codes, levels)
    else:
        codes, levels = _periods(*times, outcome)
        planned, notes = _by_time(codes), _time_notes(codes, levels)
    if len(levels) < 2:
        message = (
            f"'{by}' does not part the rows into two groups of {LEAST_GROUP} or more, so none can "
            "be held out. Give a column of sites or dates."
        )
        raise _refusal("too_few_groups", message)
    patients, folds, shared = cohort.outcome.patient_codes, [], False
    for fold in planned:
        apart = ~np.isin(patients[fold.train], patients[fold.held_out])
        train, shared = fold.train[apart & usable[fold.train]], shared or not apart.all()
        if outcome[train].any() and not outcome[train].all():
            folds.append(Fold(train, fold.held_out))
        else:
            names = ", ".join(f"'{levels[code]}'" for code in np.unique(codes[fold.held_out]))
            notes.append(f"Not tested: {names}. The rows left to learn from lack an outcome.")
    if not folds:
        message = (
            f"Whichever group of '{by}' is held out, the rows left to learn from do not have both "
            f"outcomes{', once those of its patients are set aside' if shared else ''}. "
            "Choose another column."
        )
        raise _refusal("cannot_validate", message)
    if shared:
        notes.append("No model learnt from any row of a patient whom it was to score.")
    return Design(by, times is not None, levels, codes, tuple(folds), tuple(notes))


def validated(
    card: Card,
    held_out: HeldOut,
    design: Design,
    results: Iterable[tuple[Ints, Floats]],
    outcome: Outcome,
    threshold: float,
) -> tuple[Card, HeldOut]:
    """Add the validation to both. results: for each fold, held-out rows and their risks."""
    found, sampled, short = {}, False, []
    for fold, (rows, risks) in zip(design.folds, results, strict=True):
        sampled |= len(rows) < int(np.count_nonzero(outcome.weights[fold.held_out]))
        for code in np.unique(design.codes[rows]):
            own = design.codes[rows] == code
            scored = Scored(rows[own], outcome.take(rows[own]), risks[own])
            if scored.outcome.n_patients < LEAST_GROUP or not can_judge(scored.outcome):
                short.append(f"'{design.levels[code]}'")
                continue
            figures = scored.performance(threshold)
            found[code] = ValidationGroup(design.levels[code], figures, len(fold.train)), scored
    if not found:
        message = f"No group of '{design.by}' has enough patients who were followed to the end."
        raise _refusal("cannot_validate", f"{message} Choose another column.")
    measured, parts = zip(*(found[code] for code in sorted(found)), strict=True)
    notes = design.notes + ("Large groups were scored on a random part of their rows.",) * sampled
    if short:
        notes += (f"Not tested: {', '.join(short)}. Too few patients' outcomes are known.",)
    validation = Validation(design.by, measured, design.in_time, notes)
    return replace(card, validation=validation), replace(held_out, validation=parts)


def learnt_from(by: str) -> InputError:
    message = say(
        "{by} is {option}, so it cannot be learnt from too: a model has never seen the group that "
        "it is tested on. Leave it out of {features}.",
        by=quoted(by),
        option=option("validate_by"),
        features=option("features"),
    )
    return _refusal("validate_by_reused", message)


def too_many_levels(by: str) -> InputError:
    message = f"'{by}' has more than {MOST_LEVELS} levels. Give a column of sites or dates."
    return _refusal("too_many_levels", message)


def _refusal(code: str, message: str) -> InputError:
    return InputError(code, message, "validate_by")


def _times(values: pd.Series) -> tuple[Ints, np.ndarray] | None:
    """Return each row's place among the distinct times, or −1, and those times in order."""
    if isinstance(values.dtype, pd.PeriodDtype):
        places, periods = pd.factorize(values, sort=True)
        return places, np.asarray(periods)
    if YEAR_NAME.search(str(values.name)) and values.dtype.kind != "M":
        known = values.astype(object).where(values != MISSING_GROUP)
        years = pd.to_numeric(known, errors="coerce")
        if years[known.notna()].isin(YEARS).all():
            places, distinct = pd.factorize(years, sort=True)
            return places, np.asarray(distinct, dtype=int)
    if isinstance(grouping := read_grouping(values, len(values)), Timeline):
        return np.where(grouping.places < len(grouping.days), grouping.places, -1), grouping.days
    return None


def _sites(values: pd.Series, by: str, patients: Ints | None) -> tuple[Ints, tuple[str, ...]]:
    """Return codes and levels in the levels' order, with the pooled and the blank last.

    A pool that is still tiny has the code −1, since its figures would be single patients'.
    """
    if values.nunique() > MOST_LEVELS + 1:
        raise too_many_levels(by)
    grouping = read_grouping(values, len(values), patients)

    sizes = zip(grouping.names, np.bincount(grouping.codes), strict=False)
    levels = tuple(sorted((name for name, size in sizes if size >= LEAST_GROUP), key=natural))
    places = [levels.index(name) if name in levels else -1 for name in grouping.names]
    return np.array(places)[grouping.codes], levels


def natural(name: str) -> tuple[bool, str]:
    """The order of groups' names: 1, 2, 10, and then the pooled and the blank."""
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())
    return name in (SMALL_GROUPS, MISSING_GROUP), padded


def _by_site(codes: Ints) -> Iterator[Fold]:
    """The largest sites are dealt first, each to the fit that holds out the fewest rows."""
    sizes = np.bincount(codes[codes >= 0])
    loads, fit_of = np.zeros(min(MOST_FITS, len(sizes))), np.empty(len(sizes), dtype=int)
    for code in np.argsort(-sizes, kind="stable"):
        fit_of[code] = loads.argmin()
        loads[fit_of[code]] += sizes[code]
    for held_out in ((codes >= 0) & (fit_of[codes] == fit) for fit in range(len(loads))):
        yield Fold(np.flatnonzero(~held_out), np.flatnonzero(held_out))


def _site_notes(codes: Ints, levels: Sequence[str]) -> list[str]:
    notes = ["Each group was scored by a model built on the other groups."]
    if len(levels) > MOST_FITS:
        notes = [
            f"The {len(levels)} groups were held out in {MOST_FITS} batches. Each was scored by a "
            "model built on the other batches."
        ]
    if (codes < 0).any():
        notes.append(f"Groups with under {LEAST_GROUP} rows between them were only learnt from.")
    return notes


def _periods(places: Ints, times: np.ndarray, outcome: Bools) -> tuple[Ints, tuple[str, ...]]:
    """Cut the times into runs of about equal rows. A row with no time has the code −1."""
    dated = places >= 0
    reached = np.bincount(places[dated], minlength=len(times)).cumsum()
    rarer = min(outcome[dated].sum(), (~outcome[dated]).sum())
    count = int(np.clip(rarer // PERIOD_OUTCOMES, 2, MOST_PERIODS))
    if not len(times):
        return places, ()
    wanted = dated.sum() * np.arange(1, count) / count
    cuts = np.abs(reached - wanted[:, None]).argmin(axis=1)
    if len(times) <= MOST_PERIODS:
        cuts = np.arange(len(times))
    ends, before = [], 0
    for cut in np.unique(cuts):
        if min(reached[cut] - before, reached[-1] - reached[cut]) >= LEAST_GROUP:
            ends.append(cut)
            before = reached[cut]
    ends.append(len(times) - 1)
    spans = zip(times[[0, *(end + 1 for end in ends[:-1])]], times[ends], strict=True)
    levels = tuple(str(first) if first == last else f"{first} to {last}" for first, last in spans)
    return np.where(dated, np.searchsorted(ends, places), -1), levels


def _by_time(codes: Ints) -> Iterator[Fold]:
    for period in range(1, codes.max() + 1):
        yield Fold(np.flatnonzero((codes >= 0) & (codes < period)), np.flatnonzero(codes == period))


def _time_notes(codes: Ints, levels: Sequence[str]) -> list[str]:
    notes = [
        f"Each period was scored by a model built on the rows before it. The first, {first}, was "
        "only learnt from."
        for first in levels[:1]
    ]
    if undated := int((codes < 0).sum()):
        shown = f"{undated:,}" if undated >= LEAST_GROUP else f"fewer than {LEAST_GROUP}"
        notes.append(f"Rows left out of this validation because they have no date: {shown}.")
    return notes
