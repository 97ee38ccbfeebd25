"""The axes of a rule's picture. The rule and the training table fix the edges, never a patient."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.features import FeatureMap
from refclass.core.linear.halfspace import Term

MOST_BANDS = 7  # as many as can be labelled on a phone
BULK = (0.05, 0.95)  # the quantiles between which the grid is laid
REACH = 1.0  # of the bulk's width; a row further out would squeeze the rest into a corner
FEW_BANDS = 3  # as a category has: no, blank and yes
FEWEST_BINS, MOST_BINS = 3, 6
ROWS_A_BOX = 40  # half are members, of two outcomes: so most boxes have a count to show
FARTHEST = 1e300  # positions stop here, so that differences between them stay finite


@dataclass(frozen=True)
class Axis:
    """One direction of the picture."""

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
    """Every position that a training row could have, if those are few, as for a category."""
    edges: tuple[float, ...]
    """Otherwise, where one bin ends and the next starts. The outer bins have no end."""

    def bin_of(self, positions: Floats) -> Ints:
        return np.searchsorted(self._cuts, positions, side="right")

    def coarser(self) -> list[Self]:
        """Return each axis that has two neighbouring bins of this one joined."""
        if 0 < len(self.bands) <= FEW_BANDS:
            return []
        cuts = self._cuts
        return [
            replace(self, bands=(), edges=cuts[:at] + cuts[at + 1 :]) for at in range(len(cuts))
        ]

    @property
    def _cuts(self) -> tuple[float, ...]:
        return self.edges or tuple(a / 2 + b / 2 for a, b in itertools.pairwise(self.bands))


def lay_axes(
    features: FeatureMap, used: Sequence[int], terms: Sequence[Term], values: Floats
) -> tuple[Axis, ...]:
    """Return an axis for a rule's first term, and one for the rest. Bands come first.

    used: each term's feature. values: (n_rows, n_terms), over all training rows.
    """
    bands = [_bands(features, *pair) for pair in zip(used, values.T, strict=True)]
    first, *rest = sorted(range(len(terms)), key=lambda term: not bands[term])
    groups = [(first,), tuple(rest)] if rest else [(first,)]
    return tuple(_axis(group, terms, bands, values) for group in groups)


def positions_on(axes: Sequence[Axis], terms: Sequence[Term], values: Floats) -> Floats:
    """Return rows' positions, (n_rows, n_axes). values: (n_rows, n_terms)."""
    return np.column_stack([_along(axis.terms, terms, values[:, axis.terms]) for axis in axes])


def _along(group: tuple[int, ...], terms: Sequence[Term], values: Floats) -> Floats:
    """values: (n_rows, len(group))."""
    weights = [terms[term].weight for term in group] if len(group) > 1 else [1.0]
    with np.errstate(over="ignore"):
        return (values * weights).clip(-FARTHEST, FARTHEST).sum(axis=1)


def _bands(features: FeatureMap, feature: int, values: Floats) -> tuple[float, ...]:
    """Every whole number in the range is a band, so that none shows that a rare value occurs."""
    column, described = features.column_of(feature), features.features[feature]
    if described.kind == "missing":
        return (0.0, 1.0)
    assumed = {described.fill} if column.missing_share else set()
    if described.kind == "level":
        return tuple(sorted({0.0, 1.0} | assumed))
    low, high = float(values.min()), float(values.max())
    if high - low >= MOST_BANDS or (values[values != described.fill] % 1).any():
        return ()
    whole = map(float, range(math.ceil(low), math.floor(high) + 1))
    return tuple(sorted({*whole, *([described.fill] if described.fill in values else [])}))


def _axis(
    group: tuple[int, ...],
    terms: Sequence[Term],
    bands: Sequence[tuple[float, ...]],
    values: Floats,
) -> Axis:
    weight = terms[group[0]].weight if len(group) == 1 else 1.0
    patient = float(_along(group, terms, np.array([[terms[term].value for term in group]]))[0])
    if possible := list(itertools.product(*(bands[term] for term in group))):
        places = tuple(np.unique(_along(group, terms, np.array(possible))).tolist())
        if len(group) == 1 or len(places) <= MOST_BANDS:
            return Axis(group, weight, patient, places[0], places[-1], places, ())
    low, *edges, high = _grid(_along(group, terms, values[:, group]))
    return Axis(group, weight, patient, low, high, (), tuple(edges))


def _grid(positions: Floats) -> list[float]:
    """Return an axis's ends with the edges between them. All are round, so none quotes a row."""
    least, most = float(positions.min()), float(positions.max())
    start, stop = np.quantile(positions, BULK).tolist()
    if start == stop:
        start, stop = least, most
    width = max(stop - start, 1e-9 * abs(stop), 1 / FARTHEST) if start < stop else abs(stop) or 1.0
    bins = min(max(math.sqrt(len(positions) / ROWS_A_BOX), FEWEST_BINS), MOST_BINS)
    step = _round_step(width / bins)
    first = math.floor(start / step + 0.5) + 1
    last = max(first, math.ceil(stop / step - 0.5) - 1)
    low = min(math.floor(2 * max(least, start - REACH * width) / step) / 2, first - 1)
    high = max(math.ceil(2 * min(most, stop + REACH * width) / step) / 2, last + 1)
    return [float(f"{steps * step:.14g}") for steps in (low, *range(first, last + 1), high)]


def _round_step(wanted: float) -> float:
    power = 10.0 ** math.floor(math.log10(wanted))
    return power * min((1, 2, 2.5, 5, 10), key=lambda m: abs(math.log(m * power / wanted)))
