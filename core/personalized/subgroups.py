"""Conditional classification (Claim A.2): the best of the pairs that sampled patients get."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from refclass.core.data.cohort import Cohort
from refclass.core.data.folds import Fold
from refclass.core.linear.halfspace import Condition, describe_condition
from refclass.core.metrics.intervals import Estimate, share_if_any, share_of
from refclass.core.personalized.pairs import Pair, Record

MOST_SUBGROUPS = 5
MOST_OVERLAP = 0.6  # shared members over all members; two unrelated halves share a third


@dataclass(frozen=True)
class Subgroup:
    """A group that a simple rule predicts well. Found on two thirds of the training rows."""

    rule: Condition
    """Gives the positive label where it holds."""
    reference_class: Condition
    """Holds for the group's members."""
    size: int
    """How many of all training rows are members."""
    positives: int
    """How many of those had the positive outcome."""
    held_out_size: int
    """How many members were held out: they had no say in the rule, the class or their rank."""
    held_out_errors: int
    """How many of those the rule gets wrong."""
    error: Estimate
    """How often the rule is wrong on the held-out members."""
    error_outside: Estimate | None
    """How often it is wrong on the other held-out rows; null if there are none."""


def find_subgroups(cohort: Cohort, fold: Fold, pairs: Sequence[Pair]) -> tuple[Subgroup, ...]:
    """Return the pairs with the least training error that cover different patients, best first."""
    values = cohort.features.values(cohort.cells)
    records = [pair.record(values, cohort.outcome) for pair in pairs]
    trained = [Record(r.inside[fold.train], r.wrong[fold.train]) for r in records]
    kept: list[int] = []
    for index in np.argsort([(r.errors + 0.5) / (r.size + 1) for r in trained], kind="stable"):
        distinct = all(_overlap(trained[index], trained[other]) <= MOST_OVERLAP for other in kept)
        if distinct and records[index].inside[fold.held_out].any():
            kept.append(index)
        if len(kept) == MOST_SUBGROUPS:
            break
    return tuple(_describe(cohort, fold, pairs[index], records[index]) for index in kept)


def _overlap(one: Record, other: Record) -> float:
    return (one.inside & other.inside).sum() / max((one.inside | other.inside).sum(), 1)


def _describe(cohort: Cohort, fold: Fold, pair: Pair, record: Record) -> Subgroup:
    features, prefix = cohort.features, f"{cohort.positive_label} if "
    inside, wrong = record.inside[fold.held_out], record.wrong[fold.held_out]
    return Subgroup(
        rule=describe_condition(features, pair.rule_weights, pair.rule_threshold, prefix),
        reference_class=describe_condition(features, pair.class_weights, pair.class_threshold),
        size=record.size,
        positives=int(cohort.outcome[record.inside].sum()),
        held_out_size=int(inside.sum()),
        held_out_errors=int(wrong[inside].sum()),
        error=share_of(wrong[inside]),
        error_outside=share_if_any(wrong[~inside]),
    )
