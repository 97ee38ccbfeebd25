"""Conditional classification (Claim A.2): the best of the pairs that sampled patients get."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.cohort import Cohort
from refclass.core.data.folds import Fold, spread
from refclass.core.data.outcome import Outcome
from refclass.core.data.people import LEAST_PATIENTS
from refclass.core.explain import sentence
from refclass.core.explain.pairs import Clause, Pair, Rows, Sparse
from refclass.core.linear.halfspace import Condition, describe_condition
from refclass.core.metrics.censoring import rate, uncensored
from refclass.core.metrics.intervals import Estimate, share_of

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
    rate: float | None = None
    """The outcome's rate among all members, as in a class's record. Null before format 3."""


def class_errors(rows: Rows, outcome: Outcome, pairs: Sequence[Pair]) -> Floats:
    """Return how often each pair's rule errs in its class. NaN if no member has weight."""
    weights, errors = uncensored(outcome).weights if outcome.weights.any() else outcome.weights, []
    for pair in pairs:
        counted = weights * rows.holds(pair.members)
        wrong, total = rows.holds(pair.rule) != outcome.positive, counted.sum()
        errors.append(counted @ wrong / total if total else np.nan)
    return np.array(errors)


def find_subgroups(
    cohort: Cohort, fold: Fold, pairs: Sequence[Pair], prefix: str
) -> tuple[Subgroup, ...]:
    """Return the pairs with the least training error that cover different patients, best first.

    A rule must divide its members, and do better on them than on the rest, in both parts.
    prefix: how a rule's text starts.
    """
    train, held_out = spread(fold.train), spread(fold.held_out)
    tried, pairs = cohort.take(np.append(train, held_out)), list(dict.fromkeys(pairs))
    rows, outcome = Rows(cohort.features, tried.cells), uncensored(tried.outcome)
    is_old = np.arange(len(outcome)) < len(train)
    errors = class_errors(rows, outcome.with_weights(outcome.weights * is_old), pairs)
    kept: dict[int, Bools] = {}
    for index in np.argsort(errors, kind="stable").tolist():
        inside, alerts = rows.holds(pairs[index].members), rows.holds(pairs[index].rule)
        wrong = alerts != outcome.positive
        if (
            len(kept) < MOST_SUBGROUPS
            and all(_shape(pairs[index].rule) != _shape(pairs[other].rule) for other in kept)
            and all(
                _better(outcome, part & inside, part & ~inside, wrong) for part in (is_old, ~is_old)
            )
            and LEAST_SIDE <= alerts[inside].mean() <= 1 - LEAST_SIDE
            and all(np.corrcoef(inside, other)[0, 1] <= MOST_CORRELATION for other in kept.values())
        ):
            kept[index] = inside
    return tuple(_describe(cohort, fold, pairs[index], prefix) for index in kept)


def _shape(rule: Clause | Sparse) -> set[tuple[int, float]]:
    if isinstance(rule, Clause):
        return {(condition.column, 0) for condition in rule.conditions}
    return set(zip(rule.used, np.sign(rule.weights).tolist(), strict=True))


def _error(outcome: Outcome, rows: Bools, wrong: Bools) -> Estimate | None:
    """None unless five patients with weight are among the rows."""
    rows = rows & (outcome.weights > 0)
    own = outcome.take(rows)
    if own.n_patients < LEAST_PATIENTS:
        return None
    return share_of(wrong[rows], own.patients, own.weights)


def _better(outcome: Outcome, inside: Bools, outside: Bools, wrong: Bools) -> bool:
    """Whether the error outside lies above the whole interval of the error inside."""
    within, without = (_error(outcome, rows, wrong) for rows in (inside, outside))
    return bool(within and without and within.high < without.estimate)


def _describe(cohort: Cohort, fold: Fold, pair: Pair, prefix: str) -> Subgroup:
    features, rows = cohort.features, Rows(cohort.features, cohort.cells)
    members, outcome = rows.holds(pair.members), cohort.outcome
    wrong = (rows.holds(pair.rule) != outcome.positive)[fold.held_out]
    inside, new = members[fold.held_out], uncensored(outcome).take(fold.held_out)

    def condition(halfspace: Clause | Sparse, is_class: bool) -> Condition:
        start = "" if is_class else prefix
        if isinstance(halfspace, Clause):
            terms = tuple(one.coefficient(features) for one in halfspace.conditions)
            return Condition(start + halfspace.text(features, is_class), terms, halfspace.threshold)
        weights = np.zeros(len(features.features))
        weights[halfspace.used] = halfspace.weights
        found = describe_condition(features, weights, halfspace.threshold, start)
        name = sentence.patients(features, halfspace, features.fills, rows.whole(halfspace))
        return replace(found, text=name) if is_class else found

    error = _error(new, inside, wrong)
    assert error is not None  # it was judged on some of these rows
    return Subgroup(
        rule=condition(pair.rule, is_class=False),
        reference_class=condition(pair.members, is_class=True),
        size=int(members.sum()),
        positives=int(outcome.positive[members].sum()),
        held_out_size=int(inside.sum()),
        held_out_errors=int((wrong & outcome.known[fold.held_out])[inside].sum()),
        error=error,
        error_outside=_error(new, ~inside, wrong),
        rate=rate(outcome.take(members)).estimate,
    )
