"""The report's tables of counts: the cohort by outcome, and the figures of groups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from refclass.app.report.counts import LEAST_COUNT, Count, is_small, parts
from refclass.app.schemas.scoring import GroupPerformance
from refclass.core.data.characteristics import Characteristic, Characteristics, Quartiles
from refclass.core.data.columns import Column
from refclass.core.metrics.card import Performance, ValidationGroup
from refclass.core.present.figures import number

MOST_LEVELS = 12  # of one column; the rarer ones share a line


@dataclass(frozen=True)
class Line:
    label: str
    cells: tuple[str, ...]
    """For all rows, the negative and the positive ones."""


@dataclass(frozen=True)
class Block:
    """One column's lines in the cohort's table."""

    column: Column
    quartiles: tuple[str, ...]
    levels: tuple[Line, ...]
    missing: Line | None
    """None if no value is missing."""


@dataclass(frozen=True)
class Group:
    level: str
    rows: Count
    positives: Count
    performance: Performance | None
    """None if an outcome is too rare in the group to show figures of."""


def cohort_blocks(columns: Sequence[Column], cohort: Characteristics) -> Iterator[Block]:
    for column, found in zip(columns, cohort.columns, strict=True):
        names = named_levels(found)
        rest = [pair for name, pair in found.levels.items() if name not in names]
        pairs = [found.levels[name] for name in names]
        if found.quartiles:
            pairs = [(cohort.rows[0] - found.missing[0], cohort.rows[1] - found.missing[1])]
        elif any(map(sum, rest)):
            names = [*names, "Other levels" if names else "Any level"]
            pairs.append((sum(pair[0] for pair in rest), sum(pair[1] for pair in rest)))
        lacking = [found.missing] if any(found.missing) else []
        negatives, positives = map(parts, zip(*pairs, *lacking, strict=True))
        cells = [
            ((no + yes).of(sum(cohort.rows)), no.of(cohort.rows[0]), yes.of(cohort.rows[1]))
            for no, yes in zip(negatives, positives, strict=True)
        ]
        missing = Line("Missing", cells[-1]) if lacking else None
        levels = tuple(map(Line, names, cells))
        yield Block(column, tuple(map(_quartiles, found.quartiles)), levels, missing)


def named_levels(found: Characteristic) -> list[str]:
    """Return the commonest levels. The very name of a rare one could point to a patient."""
    commonest = sorted(found.levels, key=lambda name: -sum(found.levels[name]))[:MOST_LEVELS]
    kept = {name for name in commonest if sum(found.levels[name]) >= LEAST_COUNT}
    return [name for name in found.levels if name in kept]


def showable(performance: Performance) -> bool:
    """Among very few rows of an outcome, a rate would tell how many they are."""
    return not any(map(is_small, (performance.positives, performance.rows - performance.positives)))


def groups_of(groups: Sequence[GroupPerformance | ValidationGroup]) -> list[Group]:
    """Return the groups that divide one table. One of very few rows goes without its name."""
    figures = [(group.level, group.performance) for group in groups]
    positives = parts([one.positives for _, one in figures])
    negatives = parts([one.rows - one.positives for _, one in figures])
    return [
        Group(level, yes + no, yes, one if yes.value and no.value else None)
        for (level, one), yes, no in zip(figures, positives, negatives, strict=True)
        if one.rows >= LEAST_COUNT
    ]


def _quartiles(quartiles: Quartiles | None) -> str:
    if quartiles is None:
        return "too few"
    low, middle, high = (number(value, 4 if abs(value) >= 1000 else 3) for value in quartiles)
    return f"{middle} ({low} to {high})"
