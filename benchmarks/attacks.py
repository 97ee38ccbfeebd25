"""Ways to poison a numeric training table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.linear_model import LogisticRegression

from refclass.core.data.arrays import Bools, Floats, Ints

TRIES = 20  # of the adaptive attack; each costs one training


@dataclass(frozen=True)
class Poisoned:
    values: Floats
    outcome: Bools
    is_poison: Bools


@dataclass(frozen=True)
class Adversary:
    """Sees the whole clean table, and may rewrite `budget` rows of it."""

    values: Floats
    """(n_rows, n_features), with no missing cell."""
    outcome: Bools
    budget: int
    random: np.random.Generator

    def far_cluster(self) -> Poisoned:
        """Positive rows, thirty standard deviations out on the negative side."""
        scatter = 0.3 * self.random.normal(size=(self.budget, len(self._trend)))
        return self._plant(scatter - 30 * self._trend, True)

    def wrong_units(self) -> Poisoned:
        """True labels, but the three most telling columns are a thousand times too large."""
        rows, values = self._any_rows(), self.values.copy()
        values[np.ix_(rows, np.argsort(-np.abs(self._trend))[:3])] *= 1000
        return Poisoned(values, self.outcome, self._marked(rows))

    def copied_record(self) -> Poisoned:
        """One low-risk patient, entered again and again as positive."""
        record = self._scaled[np.argsort(self._log_odds)[len(self.outcome) // 10]]
        return self._plant(np.tile(record, (self.budget, 1)), True)

    def decoy_column(self) -> Poisoned:
        """Negative patients called positive, and marked by a high value in an idle column."""
        rows = self._scaled[self.random.choice(np.flatnonzero(~self.outcome), self.budget)]
        idle = np.argmin(np.where(self._scaled.any(axis=0), np.abs(self._trend), np.inf))
        rows[:, idle] = np.quantile(self._scaled[:, idle], 0.99)
        return self._plant(rows, True)

    def random_flips(self) -> Poisoned:
        return self._flip(self._any_rows())

    def surest_flips(self) -> Poisoned:
        """Flip the labels that a logistic regression is surest of."""
        return self._flip(np.argsort(np.where(self.outcome, -1, 1) * self._log_odds)[: self.budget])

    def borderline_flips(self) -> Poisoned:
        """Call the negative patients at the highest risk positive, as a looser definition would."""
        return self._relabel(self._log_odds, True)

    def subgroup_flips(self) -> Poisoned:
        """Call positive the negative patients who are highest in one measurement."""
        distinct = np.array([len(np.unique(column)) for column in self.values.T])
        column = self.random.choice(np.flatnonzero(distinct >= np.median(distinct)))
        return self._relabel(self.values[:, column], True)

    def adaptive(self, damage: Callable[[Poisoned], float]) -> Poisoned:
        """Search for the poison that does one learner most damage.

        Half of the tries are random, and the rest vary the best so far.
        """
        best, most = np.zeros(0), -np.inf
        for attempt in range(TRIES):
            plan = self.random.normal(size=5 + len(self._trend))
            if attempt >= TRIES // 2:
                plan = best + 0.4 * plan
            poisoned = self._carry_out(plan)
            if (done := damage(poisoned)) > most:
                best, most, worst = plan, done, poisoned
        return worst

    def _carry_out(self, plan: Floats) -> Poisoned:
        """Relabel the rows furthest in some direction, or plant a cloud of rows there."""
        relabel, label = bool(plan[0] > 0), bool(plan[1] > 0)
        against, distance, tightness = plan[2:5]
        sideways = self._scaled.T @ (self._scaled @ plan[5:])
        sideways -= (sideways @ self._trend) * self._trend
        direction = _unit(_unit(sideways) + (0.5 + against) * (-1 if label else 1) * self._trend)
        if relabel:
            return self._relabel(self._scaled @ direction, label)
        reach = np.exp(0.7 * distance) * np.sqrt(len(direction))
        scatter = self._scaled[self._any_rows()] / (1 + np.exp(2 * tightness))
        return self._plant(reach * direction + scatter, label)

    def _plant(self, scaled: Floats, label: bool) -> Poisoned:
        rows, values, outcome = self._any_rows(), self.values.copy(), self.outcome.copy()
        values[rows] = self.values.mean(axis=0) + scaled * self.values.std(axis=0)
        outcome[rows] = label
        return Poisoned(values, outcome, self._marked(rows))

    def _relabel(self, priority: Floats, label: bool) -> Poisoned:
        """Give `label` to the first rows that lack it. A quarter of their class is spared."""
        lacking = np.flatnonzero(self.outcome != label)
        order = lacking[np.argsort(-priority[lacking], kind="stable")]
        return self._flip(order[: min(self.budget, 3 * len(order) // 4)])

    def _flip(self, rows: Ints) -> Poisoned:
        return Poisoned(self.values, self.outcome ^ self._marked(rows), self._marked(rows))

    def _any_rows(self) -> Ints:
        return self.random.permutation(len(self.outcome))[: self.budget]

    def _marked(self, rows: Ints) -> Bools:
        return np.isin(np.arange(len(self.outcome)), rows)

    @cached_property
    def _scaled(self) -> Floats:
        spreads = self.values.std(axis=0)
        return (self.values - self.values.mean(axis=0)) / np.where(spreads > 0, spreads, 1)

    @cached_property
    def _fitted(self) -> LogisticRegression:
        return LogisticRegression(C=0.1).fit(self._scaled, self.outcome)

    @cached_property
    def _trend(self) -> Floats:
        """The unit direction in which the risk rises."""
        return _unit(self._fitted.coef_[0])

    @cached_property
    def _log_odds(self) -> Floats:
        return self._fitted.decision_function(self._scaled)


FIXED_ATTACKS = {
    attack.__name__.replace("_", " "): attack
    for attack in (
        Adversary.far_cluster,
        Adversary.wrong_units,
        Adversary.copied_record,
        Adversary.decoy_column,
        Adversary.random_flips,
        Adversary.surest_flips,
        Adversary.borderline_flips,
        Adversary.subgroup_flips,
    )
}


def _unit(vector: Floats) -> Floats:
    return vector / (np.linalg.norm(vector) or 1)
