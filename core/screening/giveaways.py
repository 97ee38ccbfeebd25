"""Columns that all but give an outcome away, alone or in pairs.

A simple rule on one column or two is scored by its mistakes, as a share of the rarer outcome's
rows: the mistakes of always guessing the commoner outcome. So a rare outcome is not made to look
easy. A rule that is free to fit the rows starts with a few mistakes against it, which keeps short
tables from raising alarms by luck.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from refclass.core.data.arrays import Bools, Floats, Ints

# Strong but honest measurements, such as a tumour's size or a thyroid index, leave about 0.2 of
# the mistakes alone and 0.1 in pairs.
ALONE = 0.10
TOGETHER = 0.05
WEAK = 0.5  # a column that is vouched for and stronger than this would bring suspicion on any other
CUT_PENALTY = 1.5  # mistakes, for the free choice of a threshold
PAIR_PENALTY = 1.0  # and for the choice among all pairs
LINE_PENALTY = 4.0  # and for a pair's two weights and threshold

SAMPLE = 2_000  # rows of each outcome: enough to tell 0.05 from 0.1
SCREEN = 200  # rows of each outcome on which every pair is tried
PAIRED_COLUMNS = 600  # pairs grow with the square of this
SHORTLIST = 5  # pairs of each kind that go on to the whole sample
FEW_VALUES = 30  # numbers with no more values than this may be codes
PAIRED_LEVELS = 4  # a column's commonest values, which are crossed with another's


@dataclass(frozen=True)
class _Sample:
    """Rows of both outcomes, weighted to stand for the table."""

    cells: Floats
    """(n_columns, n_rows): numbers, or the codes of levels; NaN for missing."""
    ordered: Bools
    """(n_columns,), true for numbers."""
    outcome: Bools
    weights: Floats
    """(n_rows,), adding up to 1 over the rarer outcome."""

    @property
    def one_mistake(self) -> float:
        return float(self.weights.min())

    def screen(self) -> Ints:
        return np.concatenate([np.flatnonzero(self.outcome == side)[:SCREEN] for side in (0, 1)])


def giveaways(
    cells: Floats, ordered: Bools, outcome: Bools, vouched: Bools
) -> list[tuple[int, ...]]:
    """Return each column, and each pair of the others, that all but gives the outcome away.

    cells: (n_rows, n_columns). outcome: (n_rows,), with both values in it. The rest are
    (n_columns,). ordered: true for numbers. vouched: never returned, but it may be what makes
    another telling, as age does age at death.
    """
    sample = _draw(cells, ordered, outcome)
    alone = np.array([_alone(sample, column) for column in range(len(ordered))])
    ranked = np.argsort(alone, kind="stable")
    ranked = ranked[~(vouched & (alone < WEAK))[ranked]]
    found: list[tuple[int, ...]] = [(int(column),) for column in ranked if alone[column] <= ALONE]
    left = ranked[len(found) :]
    # Only the likeliest pairs are tried, so one leak's many pairs can hide another's.
    while True:
        named: set[int] = set()
        for mistakes, *pair in sorted(_pairs(sample, left[:PAIRED_COLUMNS])):
            suspects = tuple(sorted(int(column) for column in pair if not vouched[column]))
            if mistakes <= TOGETHER and suspects and named.isdisjoint(suspects):
                named.update(suspects)
                found.append(suspects)
        if not named:
            return found
        left = left[~np.isin(left, list(named))]


def _draw(cells: Floats, ordered: Bools, outcome: Bools) -> _Sample:
    random = np.random.default_rng(0)
    sides = [np.flatnonzero(outcome == side) for side in (False, True)]
    drawn = [random.permutation(side)[:SAMPLE] for side in sides]
    rows = np.concatenate(drawn)
    sizes, taken = np.array([*map(len, sides)]), np.array([*map(len, drawn)])
    weights = np.repeat(sizes / taken / sizes.min(), taken)
    return _Sample(cells[rows].T.copy(), ordered, outcome[rows], weights)


def _alone(sample: _Sample, column: int) -> float:
    """Return the mistakes of the best rule on one column: its absence, its levels or a cut."""
    cells = sample.cells[column]
    found = [_lookup(sample, np.isnan(cells).astype(int))]
    distinct, codes = np.unique(cells, return_inverse=True)
    if not sample.ordered[column] or len(distinct) <= FEW_VALUES:
        found.append(_lookup(sample, codes))
    if sample.ordered[column]:
        found.append(_cut(sample, cells) + CUT_PENALTY * sample.one_mistake)
    return min(found)


def _lookup(sample: _Sample, codes: Ints) -> float:
    """Return the mistakes of giving each row the usual outcome of the other rows with its code."""
    signed = np.where(sample.outcome, sample.weights, -sample.weights)
    others = np.bincount(codes, signed)[codes] - signed
    return float(sample.weights[others * signed <= 0].sum())


def _cut(sample: _Sample, cells: Floats) -> float:
    """Return the mistakes of the best threshold. Rows that lack the value are a third group."""
    distinct, codes = np.unique(cells, return_inverse=True)
    yes = np.bincount(codes, sample.weights * sample.outcome)
    no = np.bincount(codes, sample.weights * ~sample.outcome)
    known = ~np.isnan(distinct)
    lead = np.cumsum(np.append(0, (yes - no)[known]))
    present = min(no[known].sum() + lead.min(), yes[known].sum() - lead.max())
    return float(present + np.minimum(yes, no)[~known].sum())


def _pairs(sample: _Sample, columns: Ints) -> Iterator[tuple[float, int, int]]:
    """Yield the mistakes of the likeliest pairs, under each of three kinds of rule."""
    numeric = columns[sample.ordered[columns]]
    for tried, among, penalty in (
        (_compared, numeric, PAIR_PENALTY),
        (_crossed, columns, PAIR_PENALTY),
        (_weighed, numeric, LINE_PENALTY),
    ):
        if len(among) > 1:
            for mistakes, first, second in tried(sample, sample.cells[among]):
                yield mistakes + penalty * sample.one_mistake, among[first], among[second]


def _compared(sample: _Sample, cells: Floats) -> Iterator[tuple[float, int, int]]:
    """Try whether one number is below, at or above another, as a stay ends on the day of death."""
    rows = sample.screen()
    few, signs = cells[:, rows], _balanced_signs(sample.outcome[rows])
    above = np.array([(column > few) @ signs for column in few])
    equal = np.array([(column == few) @ signs for column in few])
    for first, second in _shortlist(abs(above) + abs(above.T) + abs(equal)):
        a, b = cells[first], cells[second]
        yield _lookup(sample, (a < b) + 2 * (a == b) + 3 * (a > b)), first, second


def _crossed(sample: _Sample, cells: Floats) -> Iterator[tuple[float, int, int]]:
    """Try each combination of two columns' levels."""
    codes = np.array([_coarse(column) for column in cells])
    rows = sample.screen()
    signs = _balanced_signs(sample.outcome[rows])
    flags = [(codes[:, rows] == code).astype(np.float32) for code in range(PAIRED_LEVELS + 1)]
    promise = sum(abs((one * signs) @ other.T) for one in flags for other in flags)
    for first, second in _shortlist(np.asarray(promise)):
        yield _lookup(sample, codes[first] * len(flags) + codes[second]), first, second


def _weighed(sample: _Sample, cells: Floats) -> Iterator[tuple[float, int, int]]:
    """Try a weighted sum of two numbers, with the weights of Fisher's discriminant."""
    scaled = np.nan_to_num(cells / (np.nan_to_num(abs(cells)).max(axis=1, keepdims=True) + 1e-300))
    known = ~np.isnan(cells)
    means = scaled.sum(axis=1) / np.maximum(known.sum(axis=1), 1)
    centred = (scaled - means[:, None]) * known
    scores = centred / (centred.std(axis=1, keepdims=True) + 1e-300)
    gaps = scores @ _balanced_signs(sample.outcome)
    alike = np.clip(scores @ scores.T / scores.shape[1], -1 + 1e-9, 1 - 1e-9)
    weights = gaps[:, None] - alike * gaps
    promise = (weights * gaps[:, None] + weights.T * gaps) / (1 - alike**2)
    for first, second in _shortlist(promise):
        total = weights[first, second] * scores[first] + weights[second, first] * scores[second]
        yield _cut(sample, np.where(known[first] & known[second], total, np.nan)), first, second


def _coarse(cells: Floats) -> Ints:
    """Return a code for each of the commonest values, missing among them, and one for the rest."""
    _, codes, counts = np.unique(cells, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    return np.where(counts > 1, np.minimum(ranks, PAIRED_LEVELS), PAIRED_LEVELS)[codes]


def _balanced_signs(outcome: Bools) -> Floats:
    """Return weights that add up to 1 over one outcome and to -1 over the other."""
    return np.where(outcome, 1 / outcome.sum(), -1 / (~outcome).sum()).astype(np.float32)


def _shortlist(promise: Floats) -> list[tuple[int, int]]:
    firsts, seconds = np.triu_indices(len(promise), k=1)
    best = np.argsort(-promise[firsts, seconds], kind="stable")[:SHORTLIST]
    return list(zip(firsts[best].tolist(), seconds[best].tolist(), strict=True))
