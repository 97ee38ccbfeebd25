"""A reference class laid out on its rule's variables, as points or as counts."""

from dataclasses import dataclass

import numpy as np

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.features import FeatureMap
from refclass.core.explain.answer import Answer
from refclass.core.explain.axes import Axis, lay_axes, positions_on
from refclass.core.linear.halfspace import Halfspace, excesses

MOST_POINTS = 600  # more only cover one another
LEAST_COUNT = 5  # the usual floor for a published count of patients
SHOWN_SHARE = 0.85  # of each outcome; boxes are joined until this many members are counted
BLOCK_CELLS = 2**20  # expanded at a time, so that the table is never copied whole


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
    """About how many had the positive outcome. Null if fewer than `least_count` did."""
    negatives: int | None


@dataclass(frozen=True)
class Picture:
    """Where a patient stands among the members of the reference class."""

    rule: Halfspace
    axes: tuple[Axis, ...]
    """One or two. The rule holds where Σ axis weight × position ≥ its threshold."""
    points: tuple[Point, ...] | None
    """The members in no order, or a sample of a large class. Null if the caller gets `bins`."""
    bins: tuple[Bin, ...] | None
    """The boxes that have a count to show. Null if the caller gets `points`."""
    least_count: int
    """Counts under this are hidden. The rest are rounded to a multiple of it, to keep them so."""


def draw(
    features: FeatureMap, cells: Floats, outcome: Bools, answer: Answer, with_points: bool
) -> Picture:
    """Return the picture of an answer, from its printed numbers and the model's training rows."""
    assert answer.reference_class is not None
    rule = answer.rule
    used = _features_of(features, rule)
    values = np.column_stack([features.values_of(feature, cells) for feature in used])
    axes = lay_axes(features, used, rule.terms, values)
    inside = _admitted(features, answer.reference_class, cells)
    positions, outcome = positions_on(axes, rule.terms, values[inside]), outcome[inside]
    if with_points:
        return Picture(rule, axes, _points(positions, outcome), None, LEAST_COUNT)
    weights = np.array([term.weight for term in rule.terms])
    holds = excesses(weights, rule.threshold, values[inside]) >= 0
    axes = _coarsened(axes, positions, holds, outcome)
    return Picture(rule, axes, None, _bins(axes, positions, holds, outcome), LEAST_COUNT)


def blur(counts: Ints) -> list[int | None]:
    """Return counts that someone who knows their total may see: rounded, and None if small.

    Were the large ones exact, subtracting them from the total would give a small one away.
    """

    def rounded(exact: Ints) -> Ints:
        return (exact >= LEAST_COUNT) * ((exact + LEAST_COUNT // 2) // LEAST_COUNT * LEAST_COUNT)

    shown, occupied = rounded(counts), counts > 0
    # If each count is the highest that its figure allows, only one set of counts has this total.
    if occupied.sum() > 1 and (rounded(counts + 1) > shown)[occupied].all():
        shown[counts.argmax()] += LEAST_COUNT
    return [count or None for count in shown.tolist()]


def _features_of(features: FeatureMap, halfspace: Halfspace) -> list[int]:
    indices = {
        (features.column_of(index).name, feature.kind, features.level_of(index)): index
        for index, feature in enumerate(features.features)
    }
    return [indices[term.feature, term.kind, term.level] for term in halfspace.terms]


def _admitted(features: FeatureMap, group: Halfspace, cells: Floats) -> Bools:
    weights = np.zeros(len(features.features))
    weights[_features_of(features, group)] = [term.weight for term in group.terms]
    step = max(1, BLOCK_CELLS // len(weights))
    blocks = (features.values(cells[at : at + step]) for at in range(0, len(cells), step))
    return np.concatenate([excesses(weights, group.threshold, block) >= 0 for block in blocks])


def _points(positions: Floats, outcome: Bools) -> tuple[Point, ...]:
    drawn = np.random.default_rng(0).permutation(len(outcome))[:MOST_POINTS]
    return tuple(Point(tuple(positions[row].tolist()), bool(outcome[row])) for row in drawn)


def _coarsened(
    axes: tuple[Axis, ...], positions: Floats, holds: Bools, outcome: Bools
) -> tuple[Axis, ...]:
    """Join boxes until few members are in one too small to show, as those of a rare outcome are.

    Only rounded counts steer this, so that the grid does not give a hidden count away.
    """

    def shown(grid: tuple[Axis, ...]) -> Ints:
        bins = _bins(grid, positions, holds, outcome)
        counts = [(box.positives or 0, box.negatives or 0) for box in bins]
        return np.array(counts, dtype=int).reshape(-1, 2).sum(axis=0)

    def joined(grid: tuple[Axis, ...]) -> list[tuple[Axis, ...]]:
        return [
            (*grid[:at], other, *grid[at + 1 :])
            for at, axis in enumerate(grid)
            for other in axis.coarser()
        ]

    coarsest = axes
    while others := joined(coarsest):
        coarsest = others[0]
    wanted = SHOWN_SHARE * shown(coarsest)
    while (shown(axes) < wanted).any():
        axes = max(joined(axes), key=lambda grid: np.minimum(shown(grid) / (wanted + 1), 1).sum())
    return axes


def _bins(
    axes: tuple[Axis, ...], positions: Floats, holds: Bools, outcome: Bools
) -> tuple[Bin, ...]:
    indices = [axis.bin_of(along) for axis, along in zip(axes, positions.T, strict=True)]
    shape = [len(axis.bands) or len(axis.edges) + 1 for axis in axes]
    all_codes = np.ravel_multi_index(tuple(indices), shape)
    found = []
    # The answer gives each outcome's total on each side of the line, so each is guarded alone.
    for side in (False, True):
        on_side = holds == side
        codes, box_of = np.unique(all_codes[on_side], return_inverse=True)
        boxes = np.column_stack(np.unravel_index(codes, shape))
        positives, negatives = (
            blur(np.bincount(box_of[outcome[on_side] == had], minlength=len(boxes)))
            for had in (True, False)
        )
        found += [
            Bin(tuple(box), side, *counts)
            for box, *counts in zip(boxes.tolist(), positives, negatives, strict=True)
            if any(counts)
        ]
    return tuple(found)
