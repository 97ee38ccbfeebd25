"""The candidate list (Algorithm 4): the best short rules on each few columns."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from refclass.core.additive.risk import Risk
from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.outcome import Outcome
from refclass.core.data.people import LEAST_PATIENTS
from refclass.core.explain.conditions import MOST_ROWS, Condition, learn_conditions
from refclass.core.explain.pairs import Clause
from refclass.core.explain.strata import Strata, Words, totals

# Of the share of patients that a rule alerts on. A set of columns keeps its best rule in each band,
# so the list suits any threshold, and any class, in which the other columns shift the threshold.
BANDS = np.array([0.03, 0.06, 0.1, 0.15, 0.22, 0.3, 0.4, 0.5, 0.6, 0.72, 0.85])
RULES_A_SET = len(BANDS) + 1
MOST_JOINED = {2: 48, 3: 16}  # columns, the most important, among which rules of so many are made
LEAST_CHANGE = 0.005  # of all patients; a part of a rule that decides for fewer only lengthens it


@dataclass(frozen=True)
class CandidateList:
    conditions: tuple[Condition, ...]
    """The risky side of each cut, column by column."""
    terms: Ints
    """(n_sets, RULES_A_SET, sparsity): each rule's conditions, numbered from 1. A short rule
    repeats its first. The last set is empty."""
    needed: Ints
    """(n_sets, RULES_A_SET): how many terms must be met: 1 or all. 0 where a set has no more."""

    @cached_property
    def numbered(self) -> dict[int, Condition]:
        """The conditions, and then their opposites. Number 0 stands for no condition."""
        return dict(enumerate((*self.conditions, *map(Condition.opposite, self.conditions)), 1))

    @cached_property
    def flat_terms(self) -> Ints:
        """(sparsity, n_rules). A rule's place in the list is its place here."""
        return np.ascontiguousarray(self.terms.reshape(self.needed.size, -1).T)

    def rule(self, place: int) -> Clause:
        terms = dict.fromkeys(self.flat_terms[:, place].tolist())
        either = len(terms) > 1 and self.needed.item(place) == 1
        return Clause(tuple(map(self.numbered.__getitem__, terms)), either)


def learn_candidates(risk: Risk, cells: Floats, outcome: Outcome, sparsity: int) -> CandidateList:
    """List each condition alone, then join each set's rules to the conditions of a further column.

    Of the rules in a band, the best is the one that correlates most with the model's risk.
    """
    rows = np.flatnonzero(outcome.weights)
    rows = rows[:: -(-len(rows) // MOST_ROWS)]
    cells, outcome = cells[rows], outcome.take(rows)
    conditions = learn_conditions(risk.features, cells, risk.points(cells), outcome)
    strata = Strata.of(expit(risk.log_odds(cells)), outcome.weights)
    owners = [condition.column for condition in conditions]
    columns = sorted(dict.fromkeys(owners), key=lambda column: -risk.importances[column])
    ranks = np.array([-1, *map(columns.index, owners)])
    sets = [np.flatnonzero(ranks == rank) for rank in range(len(columns))]
    listed: list[Ints] = [np.column_stack([*[own] * sparsity, np.ones_like(own)]) for own in sets]
    joiner = _Joiner(strata, pack_conditions(conditions, strata, cells), ranks, outcome.n_patients)
    parents = listed
    for size in range(2, sparsity + 1):
        parents = [child for parent in parents for child in joiner.joined(parent, size)]
        listed = listed + parents
    shape = len(listed) + 1, RULES_A_SET, sparsity + 1
    table = np.zeros(shape, np.min_scalar_type(len(conditions)))
    for slots, rules in zip(table, listed, strict=False):
        slots[: len(rules)] = rules
    return CandidateList(conditions, table[..., :-1].copy(), table[..., -1].astype(np.uint8))


def pack_conditions(conditions: Iterable[Condition], strata: Strata, cells: Floats) -> Words:
    """Return all sampled rows, and then those that meet each, (n_strata, 1 + n_conditions)."""
    sampled = np.asfortranarray(cells[strata.rows])
    met = (condition.met_by(sampled) for condition in conditions)
    return strata.pack(np.array([np.ones(len(sampled), bool), *met]))


def alerted(bits: Words, terms: Ints, needed: Ints) -> Words:
    """Return the rows on which rules alert, (n_strata, ...). terms: (sparsity, ...)."""
    met = bits.take(terms, axis=1)
    any_met: Words = np.bitwise_or.reduce(met, 1)
    return np.where(needed == 1, any_met, np.bitwise_and.reduce(met, 1))


class _Joiner:
    """Its rules are rows of terms and then the number needed, (n_rules, sparsity + 1)."""

    def __init__(self, strata: Strata, bits: Words, ranks: Ints, n_patients: int) -> None:
        """ranks: of each numbered condition's column, the most important first."""
        self._bits, self._ranks, self._least = bits, ranks, LEAST_PATIENTS / n_patients
        filled = np.bitwise_count(bits[:, 0])
        surplus = strata.risks - (filled * strata.shares) @ strata.risks
        self._values = strata.exact(np.array([strata.shares, strata.shares * surplus]))

    def joined(self, parent: Ints, size: int) -> Iterator[Ints]:
        """Yield the best rules of each set that adds a less important column to the parent's."""
        ranks, sparsity = self._ranks, parent.shape[1] - 1
        added = np.flatnonzero((ranks > ranks[parent[0, :-1]].max()) & (ranks < MOST_JOINED[size]))
        if not len(added):
            return
        if size == 2:
            parent = np.vstack(
                [parent, parent + np.eye(sparsity + 1, dtype=int)[-1] * (sparsity - 1)]
            )
        before = alerted(self._bits, parent[:, :-1].T, parent[:, -1])[:, :, None]
        further = self._bits[:, None, added]
        alerts = np.where(parent[:, -1:] == 1, before | further, before & further)
        shares, surplus = totals(self._values, alerts)
        changes = (np.abs(shares - totals(self._values[:1], part)[0]) for part in (before, further))
        matters = np.minimum(*changes) >= LEAST_CHANGE
        usable = np.flatnonzero(matters & (np.minimum(shares, 1 - shares) >= self._least))
        shares, surplus = shares.take(usable), surplus.take(usable)
        rules, places = np.divmod(usable, len(added))
        slots = ranks[added[places]] * RULES_A_SET + BANDS.searchsorted(shares)
        scores = surplus / np.sqrt(shares * (1 - shares))
        most = np.full(MOST_JOINED[size] * RULES_A_SET, -np.inf, np.float32)
        np.maximum.at(most, slots, scores)
        winners = np.flatnonzero(scores == most[slots])
        slots, firsts = np.unique(slots[winners], return_index=True)
        children = parent[rules[winners[firsts]]]
        children[:, size - 1] = added[places[winners[firsts]]]
        if len(children):
            yield from np.split(children, np.flatnonzero(np.diff(slots // RULES_A_SET)) + 1)
