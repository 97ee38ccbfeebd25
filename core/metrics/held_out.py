"""The risks behind a card, from which it can be drawn again at another threshold or horizon."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from scipy.special import expit, logit

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.outcome import Horizon, Outcome
from refclass.core.metrics.card import Baseline, Card, Performance
from refclass.core.metrics.censoring import can_judge, judged_beside, uncensored
from refclass.core.metrics.decisions import threshold_for
from refclass.core.metrics.existing import ScoreColumn, compare
from refclass.core.metrics.performance import headline, performance
from refclass.core.metrics.variation import FIXED, Variation

AnyCard = TypeVar("AnyCard", bound=Card)

COMMON_ROWS = 2_000  # enough to tell how far two models' figures are apart, and quick to score
NOT_FOLLOWED = (
    "In some groups too few patients were followed to this horizon. Their figures miss the later "
    "events: see their numbers at risk."
)


@dataclass(frozen=True)
class Scored:
    """Rows with the risks that a model gave them which had not learnt from them."""

    rows: Ints
    """Their places in the table."""
    outcome: Outcome
    risks: Floats

    def take(self, places: Ints | Bools) -> "Scored":
        return Scored(self.rows[places], self.outcome.take(places), self.risks[places])

    def performance(self, threshold: float) -> Performance:
        return performance(self.outcome, self.risks, threshold)


@dataclass(frozen=True)
class HeldOut:
    scored: Scored
    trusted: Bools
    """For each scored row, whether new patients will resemble it: false for likely poison."""
    baselines: dict[str, Floats]
    """Each baseline's risks for the same rows."""
    validation: tuple[Scored, ...] = ()
    """For each group of the card's `validation`."""
    refits: Floats | None = None
    """(1 + n_folds, n_common): the final model's risks for `common`, then each fold's model's."""
    score: ScoreColumn | None = None
    """`existing_score`, for the scored rows."""

    @property
    def common(self) -> Ints:
        """The places in `scored` of the rows that every model scores."""
        n_rows = len(self.scored.rows)
        return np.linspace(0, n_rows - 1, min(n_rows, COMMON_ROWS)).round().astype(int)

    def in_table(self, places: Ints) -> Self:
        """Number the rows as a larger table does. places: each row's there."""
        return self._each(lambda part: replace(part, rows=places[part.rows]))

    def at(self, horizon: Horizon, shift: float) -> Self:
        """Judge the same follow-up at another time, by which the log odds are `shift` higher."""
        moved = self._each(lambda part: replace(part, outcome=part.outcome.at(horizon)))
        return moved.shifted(shift)

    def reweighted(self, factor: float) -> Self:
        """Count each case `factor` times as much."""

        def weighed(part: Scored) -> Scored:
            weights = part.outcome.weights * np.where(part.outcome.cases, factor, 1)
            return replace(part, outcome=part.outcome.with_weights(weights))

        return self._each(weighed)

    def shifted(self, shift: float, slope: float = 1.0) -> Self:
        """Put `shift` + `slope` × log odds in place of every model's log odds."""

        def moved(risks: Floats) -> Floats:
            return expit(shift + slope * logit(risks))

        baselines = {name: moved(risks) for name, risks in self.baselines.items()}
        own = self._each(lambda part: replace(part, risks=moved(part.risks)))
        refits = None if self.refits is None else moved(self.refits)
        return replace(own, baselines=baselines, refits=refits)

    def threshold_for(self, sensitivity: float) -> float:
        """Return the one that catches so many trusted cases. Planted ones would drag it down."""
        weights = uncensored(self.scored.outcome).weights
        cases = self.scored.outcome.positive & (weights > 0)
        cases = cases & self.trusted if (cases & self.trusted).any() else cases
        return threshold_for(self.scored.risks[cases], sensitivity, weights[cases])

    def card(self, folds: int, threshold: float, notes: tuple[str, ...]) -> Card:
        outcome, own = self.scored.outcome, self.scored.risks
        baselines = tuple(
            Baseline(name, performance(outcome, risks, threshold, own))
            for name, risks in self.baselines.items()
        )
        variations = self._variations(threshold)
        figures = performance(outcome, own, threshold, variations=variations)
        of_auc = variations.get("auc", FIXED)
        existing = compare(outcome, own, self.score, of_auc) if self.score else None
        return Card(folds, figures, baselines, notes, existing_score=existing)

    def _variations(self, threshold: float) -> dict[str, Variation]:
        """None are known of a version in format 2, which kept no refits."""
        common = self.scored.take(self.common)
        if self.refits is None or not common.outcome.weights.any():
            return {}
        outcome, share = common.outcome, len(common.rows) / len(self.scored.rows)
        judged = judged_beside(outcome, common.risks)
        sets = [headline(outcome, judged, one, threshold) for one in (common.risks, *self.refits)]
        return {name: Variation.of([one[name] for one in sets], share) for name in sets[0]}

    def _each(self, change: Callable[[Scored], Scored]) -> Self:
        return replace(
            self, scored=change(self.scored), validation=tuple(map(change, self.validation))
        )


def at_threshold(card: AnyCard, held_out: HeldOut, threshold: float) -> AnyCard:
    """Return a card with all its figures measured again."""
    again, validation = held_out.card(card.folds, threshold, card.notes), card.validation
    if validation is not None:
        groups = zip(validation.groups, held_out.validation, strict=True)
        measured = [replace(one, performance=own.performance(threshold)) for one, own in groups]
        notes = [note for note in validation.notes if note != NOT_FOLLOWED]
        if not all(can_judge(own.outcome) for own in held_out.validation):
            notes.append(NOT_FOLLOWED)
        validation = replace(validation, groups=tuple(measured), notes=tuple(notes))
    return replace(
        card,
        performance=again.performance,
        baselines=again.baselines,
        validation=validation,
        existing_score=again.existing_score,
    )
