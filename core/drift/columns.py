"""How the patients of a live model differ from its training table, column by column."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy

from refclass.core.data.arrays import Floats, Ints
from refclass.core.drift.bins import (
    BINS_TO_DOUBLE,
    BLANK,
    FIRST_BIN,
    LOG_BINS,
    NEW_LEVEL,
    REACH,
    Bins,
    ColumnBins,
)
from refclass.core.drift.evidence import evidence, needed, odds_differ, strongest

# With enough patients every difference is significant. These are the least worth an alert.
ODDS_RATIO, SHARE = 1.5, 0.01
UNIT_STEPS = 3  # about twice: pounds for kilograms
UNIT_SPREADS = 1.5  # a smaller step in log size is as likely to be another kind of patient
UNIT_SHARES = np.array([0.03, 0.06, 0.1, 0.2, 0.35, 0.5, 0.75, 1])  # one site may differ alone

Kind = Literal["blanks", "new_level", "level", "value", "size", "unit", "range"]


@dataclass(frozen=True)
class Drift:
    """One change in one column."""

    column: ColumnBins
    kind: Kind
    patients: int
    """Among how many of the latest patients, or of their values, it shows best."""
    share: float
    """Those who are blank, or at the level, or above a cut in value or size, or in the unit."""
    usual: float
    """The same share in training."""
    effect: float
    """By how much it moves a patient's risk, on average."""
    level: str | None = None
    factor: float | None = None
    """For `unit`: about how many times the training values these are."""


def drifts(bins: Bins, counts: Ints, lengths: Ints, monthly: int) -> list[Drift]:
    """Return the columns' changes, the greatest effect first.

    counts: (n_windows, n_slots), for windows of these rising lengths.
    monthly: how many patients come in a month.
    """
    spans, owners = bins.shares
    hits, sizes = _within(counts, spans)
    usual_hits, usual_sizes = _within(bins.counts, spans)
    shares, usual = hits / np.maximum(sizes, 1e-9), usual_hits / np.maximum(usual_sizes, 1e-9)
    changes = shares - usual
    tests = 2 * len(bins.columns) + int(np.sum((usual > 0) & (usual < 1)))
    surplus = evidence(hits, sizes, usual_hits, usual_sizes)
    surplus -= needed(lengths, monthly, tests * len(lengths))[:, None]
    matters = odds_differ(shares, usual, ODDS_RATIO) & (np.abs(changes) >= SHARE)
    places = spans[0] - bins.starts[owners]
    matters &= (places >= FIRST_BIN) | (changes > 0)

    found = []
    for index in np.unique(owners[(matters & (surplus > 0)).any(axis=0)]):
        column, slots = bins.columns[index], slice(*bins.starts[index : index + 2])
        for family in (BLANK, NEW_LEVEL, FIRST_BIN):
            own = np.flatnonzero((owners == index) & (places.clip(max=FIRST_BIN) == family))
            best = len(own) and strongest(
                surplus[:, own], changes[:, own], matters[:, own], lengths
            )
            if best:
                at, test = (best[0], own[best[1]]), own[best[1]]
                figures = round(sizes[at]), float(shares[at]), float(usual[test])
                seen = counts[best[0], slots]
                found.append(_describe(column, places[test], seen, *figures, bins.ranges_only))
                if family == NEW_LEVEL:  # the level that it replaces has gone too
                    break
    return sorted(found, key=lambda drift: -drift.effect)


def _within(counts: Ints | Floats, spans: Ints) -> tuple[Floats, Floats]:
    before = np.insert(np.cumsum(counts, axis=-1, dtype=float), 0, 0, axis=-1)
    first, last, start, end = (before[..., ends] for ends in spans)
    return last - first, end - start


def _describe(
    column: ColumnBins,
    slot: int,
    seen: Ints,
    patients: int,
    share: float,
    usual: float,
    ranges_only: bool,
) -> Drift:
    trained, risks = np.array(column.counts), np.array(column.risks)
    values, sizes = slice(FIRST_BIN, column.log_start), slice(column.log_start, None)
    kind: Kind
    if slot < FIRST_BIN:
        lost = np.abs(risks[values] - risks[slot]) @ trained[values] / max(trained[values].sum(), 1)
        kind = "blanks" if slot == BLANK else "new_level"
        return Drift(column, kind, patients, share, usual, (share - usual) * float(lost))

    def effect(slots: slice) -> float:
        moved = scipy.stats.wasserstein_distance(
            risks[slots], risks[slots], seen[slots], trained[slots]
        )
        return float(moved * seen[slots].sum() / seen[: column.log_start].sum())

    if column.levels:
        level = column.levels[slot - FIRST_BIN]
        return Drift(column, "level", patients, share, usual, effect(values), level)
    if seen[sizes].any() and (unit := _other_unit(seen[sizes], trained[sizes])):
        factor, part = unit
        return Drift(column, "unit", patients, part, 0, effect(sizes), factor=factor)
    if slot >= column.log_start:
        return Drift(column, "size", patients, share, usual, effect(sizes))
    return Drift(
        column, "range" if ranges_only else "value", patients, share, usual, effect(values)
    )


def _other_unit(seen: Ints, trained: Floats) -> tuple[float, float] | None:
    """Return the factor, and the share of values that it scales, that best explain log sizes.

    It maximises Σ seen × log((1 − share) × shape + share × the shape moved by the factor).
    """
    places, steps = np.arange(LOG_BINS), np.arange(-REACH, REACH + 0.1, 0.25)
    shape = scipy.ndimage.gaussian_filter1d(trained / trained.sum(), 0.6, mode="constant")
    below = np.cumsum(shape)
    moved = np.interp(places[:-1] - steps[:, None], places, below, left=0)
    moved = np.diff(moved, prepend=0, append=below[-1]).clip(min=0)  # the ends take what passes
    parts = UNIT_SHARES[:, None, None]
    unseen_size = 1 / (LOG_BINS * trained.sum())
    fits = np.log((1 - parts) * shape + parts * moved + unseen_size) @ seen
    part, step = np.unravel_index(fits.argmax(), fits.shape)
    spread = np.diff(np.interp([0.16, 0.84], below, places))[0] / 2
    if abs(steps[step]) < max(UNIT_STEPS, UNIT_SPREADS * spread):
        return None
    return float(2 ** (steps[step] / BINS_TO_DOUBLE)), float(UNIT_SHARES[part])
