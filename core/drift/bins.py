"""The training table's bins, in which later patients are counted.

Each column owns a run of *slots*: blank, an unseen level, then its levels or its bins of value. A
number also has a *log histogram*, which counts the sizes of values in even steps of the logarithm,
so that another unit shows as the same shape moved along it. Stored counts rest on this order.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.columns import UNSEEN, Column
from refclass.core.data.features import FeatureMap

BLANK, NEW_LEVEL, FIRST_BIN = 0, 1, 2
QUANTILES = (0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.98)
BINS_TO_DOUBLE = 3
REACH = 12 * BINS_TO_DOUBLE  # to each side: 4,096 times, as units often differ by 1,000
LOG_BINS = 2 * REACH + 1
PROBED_STEPS = np.array([-REACH, -12, -6, -3, 0, 3, 6, 12, REACH])
PROBED_PATIENTS = 8  # effects only rank alerts, so a few patients across the risks are enough
SAMPLED_PATIENTS = 200  # from whom those are chosen

Risks = Callable[[Floats], Floats]


@dataclass(frozen=True)
class ColumnBins:
    name: str
    title: str
    levels: tuple[str, ...]
    edges: tuple[float, ...]
    """A number's bins meet at these, each halfway between two training values."""
    centre: float | None
    """The size of value in the log histogram's middle bin. None if the column has none."""
    counts: tuple[float, ...] = ()
    """The training rows in each slot."""
    risks: tuple[float, ...] = ()
    """The mean risk of some patients whose value is moved into each slot."""

    @property
    def log_start(self) -> int:
        return FIRST_BIN + (len(self.levels) or len(self.edges) + 1)

    @property
    def width(self) -> int:
        return self.log_start + (0 if self.centre is None else LOG_BINS)


@dataclass(frozen=True)
class Bins:
    columns: tuple[ColumnBins, ...]
    ranges_only: bool = False
    """Whether a number's bins are only below, within and above its training range."""

    @cached_property
    def starts(self) -> Ints:
        """Each column's first slot, and then the number of slots, (n_columns + 1,)."""
        return np.cumsum([0, *(column.width for column in self.columns)])

    @cached_property
    def counts(self) -> Floats:
        """The training rows in each slot, (n_slots,)."""
        return np.concatenate([column.counts for column in self.columns])

    @cached_property
    def shares(self) -> tuple[Ints, Ints]:
        """The shares that may change, (4, n_shares), and each one's column.

        A share is the slots from its first number up to its second, of the third up to the fourth.
        """
        parts = []
        for start, column in zip(self.starts, self.columns, strict=False):
            first, sizes, end = FIRST_BIN, column.log_start, column.width
            spans = [(BLANK, BLANK + 1, BLANK, sizes)]
            if column.levels:
                spans += [(NEW_LEVEL, NEW_LEVEL + 1, NEW_LEVEL, sizes)]
                spans += [(slot, slot + 1, first, sizes) for slot in range(first, sizes)]
            else:
                spans += [(slot, sizes, first, sizes) for slot in range(first + 1, sizes)]
                spans += [(slot, end, sizes, end) for slot in range(sizes + 1, end)]
            parts.append(start + np.array(spans))
        return np.concatenate(parts).T, np.repeat(np.arange(len(parts)), list(map(len, parts)))

    def slots(self, cells: Floats) -> Ints:
        """Return the slots that rows of cells, (..., n_columns), fill: one or two for each cell."""
        is_category, edges, centres, middles = self._layout
        bins = np.where(is_category, cells, (cells[..., None] > edges).sum(axis=-1))
        own = np.where(np.isnan(cells), BLANK, FIRST_BIN + bins)  # UNSEEN comes to NEW_LEVEL
        with np.errstate(divide="ignore"):
            steps = np.rint(BINS_TO_DOUBLE * (np.log2(np.abs(cells)) - centres))
        by_size = (middles + steps.clip(-REACH, REACH))[np.isfinite(steps)]
        return np.concatenate([(self.starts[:-1] + own).ravel(), by_size]).astype(np.int32)

    def count(self, cells: Floats) -> Ints:
        """Return how many rows of cells fall in each slot, (n_slots,)."""
        return np.bincount(self.slots(cells), minlength=self.starts[-1])

    @cached_property
    def _layout(self) -> tuple[np.ndarray, ...]:
        edges = np.full((len(self.columns), len(QUANTILES)), np.inf)
        for row, column in zip(edges, self.columns, strict=True):
            row[: len(column.edges)] = column.edges
        return (
            np.array([bool(column.levels) for column in self.columns]),
            edges,
            np.log2([column.centre or np.nan for column in self.columns]),
            self.starts[:-1] + [column.log_start + REACH for column in self.columns],
        )


def learn_bins(
    features: FeatureMap, cells: Floats, risks: Risks, patients: int | None = None
) -> Bins:
    """Return the bins of a training table's cells, (n_rows, n_columns).

    patients: how many people the rows are of, if some have several. The counts then add up to it.
    """
    weight = (patients or len(cells)) / len(cells)
    sample = cells[:: -(-len(cells) // SAMPLED_PATIENTS)]
    ranks = (np.arange(PROBED_PATIENTS) + 0.5) * len(sample) // PROBED_PATIENTS
    probed = sample[np.argsort(risks(sample), kind="stable")[ranks.astype(int)]]
    columns = []
    for index, column in enumerate(features.columns):
        values = cells[:, index].copy()  # each pass over a strided column would miss the cache
        bins = _cut(column, values[~np.isnan(values)])
        counts = weight * Bins((bins,)).count(values[:, None])
        found = _slot_risks(bins, _typical(bins, values), _prober(risks, probed, index))
        columns.append(replace(bins, counts=tuple(counts.tolist()), risks=found))
    return Bins(tuple(columns))


def bins_without_rows(features: FeatureMap, rows: int, risks: Risks) -> Bins:
    """Return what a model's columns alone say of its table: blanks, levels' shares and ranges."""
    middle = np.full((1, len(features.columns)), np.nan)
    columns = []
    for index, column in enumerate(features.columns):
        fills = [f.fill for f in features.features if f.column == index and f.kind != "missing"]
        edges: tuple[float, ...] = ()
        shares, typical = [0.0], [np.nan]
        if column.levels:
            shares = [1 - fills[0], fills[0]] if len(column.levels) == 2 else fills
            typical = list(range(len(column.levels)))
        elif column.low is not None and column.high is not None:
            edges, shares = (float(np.nextafter(column.low, -np.inf)), column.high), [0, 1, 0]
            typical = [column.low, fills[0], column.high]
        bins = ColumnBins(column.name, column.title, column.levels, edges, None)
        present = rows * (1 - column.missing_share)
        counts = (rows - present, 0.0, *(present * share for share in shares))
        found = _slot_risks(bins, typical, _prober(risks, middle, index))
        columns.append(replace(bins, counts=counts, risks=found))
    return Bins(tuple(columns), ranges_only=True)


def _cut(column: Column, present: Floats) -> ColumnBins:
    if column.type == "category" or not len(present):
        return ColumnBins(column.name, column.title, column.levels, (), None)
    distinct, counts = np.unique(present, return_counts=True)
    halfway = distinct[:-1] / 2 + distinct[1:] / 2
    below = np.searchsorted(np.cumsum(counts) / len(present), QUANTILES)
    edges = np.unique(halfway[below.clip(max=len(halfway) - 1)]) if len(halfway) else halfway
    sizes = np.log2(np.abs(present[present != 0]))
    # A round power, so that it is no patient's value, and small enough for the top bin to exist.
    centre = 2 ** float(np.clip(np.median(sizes), -1000, 1000).round(1)) if len(sizes) else None
    return ColumnBins(column.name, column.title, (), tuple(edges.tolist()), centre)


def _typical(bins: ColumnBins, values: Floats) -> list[float]:
    """Return a cell for each level or bin."""
    if bins.levels:
        return list(range(len(bins.levels)))
    ordered = np.sort(values[~np.isnan(values)])
    if not len(ordered):
        return [np.nan]
    ends = np.array([0, *np.searchsorted(ordered, bins.edges, side="right"), len(ordered)])
    return list(ordered[((ends[:-1] + ends[1:]) // 2).clip(max=len(ordered) - 1)])


def _prober(risks: Risks, patients: Floats, column: int) -> Risks:
    """Return the function that gives the patients' mean risk for each value of one column."""

    def probe(values: Floats) -> Floats:
        moved = np.repeat(patients[None], len(values), axis=0)
        moved[:, :, column] = values[:, None]
        return risks(moved.reshape(-1, patients.shape[1])).reshape(len(values), -1).mean(axis=1)

    return probe


def _slot_risks(bins: ColumnBins, typical: Iterable[float], probe: Risks) -> tuple[float, ...]:
    values = [np.nan, UNSEEN if bins.levels else np.nan, *typical]
    if bins.centre is None:
        return tuple(probe(np.array(values)).tolist())
    sign = -1 if np.median(values[FIRST_BIN:]) < 0 else 1
    found = probe(np.array([*values, *sign * bins.centre * 2 ** (PROBED_STEPS / BINS_TO_DOUBLE)]))
    by_size = np.interp(np.arange(-REACH, REACH + 1), PROBED_STEPS, found[len(values) :])
    return (*found[: len(values)].tolist(), *by_size.tolist())
