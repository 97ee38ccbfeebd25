"""A reference class laid out on its rule's variables, for a client that draws its own picture."""

import math
from dataclasses import dataclass, replace

import numpy as np

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.features import FeatureMap
from refclass.core.data.outcome import Outcome
from refclass.core.data.people import LEAST_PATIENTS
from refclass.core.explain.answer import Answer
from refclass.core.explain.conditions import Condition
from refclass.core.linear.halfspace import Halfspace, Term, margins_of

MOST_POINTS = 600  # more only cover one another
BULK = (0.05, 0.95)  # the quantiles between which a number's bins are laid
BINS = 4
FARTHEST = 1e300  # positions stop here, so that differences between them stay finite


@dataclass(frozen=True)
class Axis:
    """One direction of the picture. The rule and the training table fix it, never a patient."""

    terms: tuple[int, ...]
    """Indices into the rule's terms. A position is one term's value, or two's Σ weight × value."""
    weight: float
    """What the rule multiplies a position by."""
    patient: float
    """This patient's position, which may lie beyond `low` or `high`."""
    low: float
    high: float
    """From `low` to here lie all training rows but outliers."""
    bands: tuple[float, ...]
    """Every position that a training row could have, if those are few: 0 and 1 for a condition."""
    edges: tuple[float, ...]
    """Otherwise, where one bin ends and the next starts. The outer bins have no end."""

    def bin_of(self, positions: Floats) -> Ints:
        cuts = self.edges or np.add(self.bands[1:], self.bands[:-1]) / 2
        return np.searchsorted(cuts, positions, side="right")


@dataclass(frozen=True)
class Point:
    """One member of the class."""

    position: tuple[float, ...]
    """On each axis."""
    positive: bool
    """Whether the member had the positive outcome."""


@dataclass(frozen=True)
class Bin:
    """The members in one box of the grid. The rule's line parts a box that it crosses in two."""

    index: tuple[int, ...]
    """On each axis: which of its `bands`, or how many of its `edges` the box starts at or above."""
    rule_holds: bool
    """The side of the line."""
    positives: int | None
    """How many had the positive outcome. Null if fewer than `least_count` patients did."""
    negatives: int | None


@dataclass(frozen=True)
class Picture:
    """Where a patient stands among the members. Those who left follow-up early are left out."""

    rule: Halfspace
    axes: tuple[Axis, ...]
    """One or two. The rule holds where Σ axis weight × position ≥ its threshold."""
    points: tuple[Point, ...] | None
    """The members in no order, or a sample of a large class. Null if the caller gets `bins`."""
    bins: tuple[Bin, ...] | None
    """The boxes that have a count to show. They add up to the answer's own counts: a grid that
    would hide a count is given as one box. Null if the caller gets `points`."""
    least_count: int
    """No count stands for fewer patients."""


def draw(
    features: FeatureMap, cells: Floats, outcome: Outcome, answer: Answer, with_points: bool
) -> Picture:
    """Return the picture of an answer, from its printed numbers and the model's training rows."""
    rule, group = answer.rule, answer.reference_class
    assert group is not None
    inside = _holds(group, _values(features, group, cells)) & outcome.known
    values = _values(features, rule, cells)
    first, *rest = range(len(rule.terms))
    axes = tuple(_axis(rule, terms, values) for terms in ((first,), tuple(rest)) if terms)
    positions = np.column_stack([_along(rule, axis.terms, values[inside]) for axis in axes])
    members = outcome.take(inside)
    if not with_points:
        holds = _holds(rule, values[inside])
        bins = _bins(axes, positions, holds, members)
        if sum((box.positives or 0) + (box.negatives or 0) for box in bins) < len(members):
            axes = tuple(replace(axis, bands=(), edges=()) for axis in axes)
            bins = _bins(axes, positions, holds, members)
        return Picture(rule, axes, None, bins, LEAST_PATIENTS)
    drawn = np.random.default_rng(0).permutation(len(members))[:MOST_POINTS]
    points = (Point(tuple(positions[row].tolist()), bool(members.positive[row])) for row in drawn)
    return Picture(rule, axes, tuple(points), None, LEAST_PATIENTS)


def _values(features: FeatureMap, halfspace: Halfspace, cells: Floats) -> Floats:
    """Return each row's value of each term, (n_rows, n_terms)."""
    found = [_term_values(features, term, cells) for term in halfspace.terms]
    return np.reshape(found, (len(found), len(cells))).T


def _term_values(features: FeatureMap, term: Term, cells: Floats) -> Floats:
    at = [column.name for column in features.columns].index(term.feature)
    given, levels = cells[:, at], features.columns[at].levels
    if term.kind == "missing":
        return np.isnan(given).astype(float)
    codes = tuple(code for code, one in enumerate(levels) if one in (term.levels or [term.level]))
    own = (
        given if term.kind == "number" else Condition(at, term.low, term.high, codes).met_by(cells)
    )
    return np.where(np.isnan(given), term.fill, own)


def _holds(halfspace: Halfspace, values: Floats) -> Bools:
    weights = np.array([term.weight for term in halfspace.terms])
    return margins_of(weights, halfspace.threshold, values) >= 0


def _along(rule: Halfspace, terms: tuple[int, ...], values: Floats) -> Floats:
    weights = [rule.terms[term].weight for term in terms] if len(terms) > 1 else [1.0]
    with np.errstate(over="ignore"):
        return (values[:, terms] * weights).clip(-FARTHEST, FARTHEST).sum(axis=1)


def _axis(rule: Halfspace, terms: tuple[int, ...], values: Floats) -> Axis:
    own = [rule.terms[term] for term in terms]
    weight = own[0].weight if len(own) == 1 else 1.0
    patient = float(_along(rule, terms, np.array([[term.value for term in rule.terms]]))[0])
    positions = _along(rule, terms, values)
    if all(term.kind != "number" for term in own) and np.isin(positions, range(len(own) + 1)).all():
        bands = tuple(map(float, range(len(own) + 1)))
        return Axis(terms, weight, patient, bands[0], bands[-1], bands, ())
    # Round steps, so that no edge quotes a row.
    start, stop = np.quantile(positions, BULK).tolist()
    wanted = (
        max(stop - start, 1e-9 * abs(stop), 1 / FARTHEST) / BINS if start < stop else abs(stop) or 1
    )
    power = 10.0 ** math.floor(math.log10(wanted))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= wanted)
    steps = range(math.floor(start / step) - 1, math.ceil(stop / step) + 2)
    low, *edges, high = (float(f"{at * step:.14g}") for at in steps)
    return Axis(terms, weight, patient, low, high, (), tuple(edges))


def _bins(
    axes: tuple[Axis, ...], positions: Floats, holds: Bools, members: Outcome
) -> tuple[Bin, ...]:
    indices = (axis.bin_of(at) for axis, at in zip(axes, positions.T, strict=True))
    places = np.column_stack([holds, *indices])
    found = []
    for place in np.unique(places, axis=0):
        inside = (places == place).all(axis=1)
        groups = (members.take(inside & (members.positive == had)) for had in (True, False))
        counts = [len(rows) if rows.n_patients >= LEAST_PATIENTS else None for rows in groups]
        if any(counts):
            found.append(Bin(tuple(place[1:].tolist()), bool(place[0]), *counts))
    return tuple(found)
