"""Conditional classification (Claim A.2): the best of the pairs that sampled patients get."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from refclass.core.data.arrays import Bools
from refclass.core.data.cohort import Cohort
from refclass.core.data.folds import Fold, spread
from refclass.core.explain import sentence
from refclass.core.explain.pairs import Pair, Rows, Sparse
from refclass.core.linear.halfspace import Condition, describe_condition
from refclass.core.metrics.intervals import Estimate, share_if_any, share_of

MOST_SUBGROUPS = 5
LEAST_SIDE = 0.02  # of the members, who get the rarer prediction
MOST_CORRELATION = 0.35  # between the memberships of two subgroups; unrelated ones have 0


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
    """Return the pairs with the least training error that cover different patients, best first.

    A rule must divide its members, and do better on them than on the rest, in both parts.
    """
    train, held_out = spread(fold.train), spread(fold.held_out)
    tried = np.append(train, held_out)
    rows, outcome = Rows(cohort.features, cohort.cells[tried]), cohort.outcome.positive[tried]
    old, new = slice(len(train)), slice(len(train), None)
    records = [(rows.holds(one.members), rows.holds(one.rule) != outcome) for one in pairs]
    errors = [wrong[old][inside[old]] for inside, wrong in records]
    kept: dict[int, Bools] = {}
    for index in np.argsort([(e.sum() + 0.5) / (len(e) + 1) for e in errors], kind="stable"):
        inside, wrong = records[index]
        flagged = (wrong != outcome)[inside].mean()
        if (
            len(kept) < MOST_SUBGROUPS
            and min(flagged, 1 - flagged) >= LEAST_SIDE
            and all(_shape(pairs[index].rule) != _shape(pairs[other].rule) for other in kept)
            and all(_better(inside[part], wrong[part]) for part in (old, new))
            and all(np.corrcoef(inside, other)[0, 1] <= MOST_CORRELATION for other in kept.values())
        ):
            kept[index] = inside
    return tuple(_describe(cohort, fold, pairs[index]) for index in kept)


def _shape(rule: Sparse) -> set[tuple[int, float]]:
    return set(zip(rule.used, np.sign(rule.weights).tolist(), strict=True))


def _better(inside: Bools, wrong: Bools) -> bool:
    """Whether the error outside lies above the whole interval of the error inside."""
    if inside.all() or not inside.any():
        return False
    return share_of(wrong[inside]).high < wrong[~inside].mean()


def _describe(cohort: Cohort, fold: Fold, pair: Pair) -> Subgroup:
    features, rows = cohort.features, Rows(cohort.features, cohort.cells)
    members = rows.holds(pair.members)
    inside, wrong = (
        members[fold.held_out],
        (rows.holds(pair.rule) != cohort.outcome.positive)[fold.held_out],
    )

    def condition(halfspace: Sparse, prefix: str = "") -> Condition:
        weights = np.zeros(len(features.features))
        weights[halfspace.used] = halfspace.weights
        return describe_condition(features, weights, halfspace.threshold, prefix)

    whole = Rows(features, cohort.cells).whole(pair.members)
    words = f"Patients for whom {sentence.condition(features, pair.members, features.fills, whole)}"
    return Subgroup(
        rule=condition(pair.rule, f"{cohort.positive_label} if "),
        reference_class=replace(condition(pair.members), text=words),
        size=int(members.sum()),
        positives=int(cohort.outcome.positive[members].sum()),
        held_out_size=int(inside.sum()),
        held_out_errors=int(wrong[inside].sum()),
        error=share_of(wrong[inside]),
        error_outside=share_if_any(wrong[~inside]),
    )
