"""The risks behind a card, from which it can be drawn again at another threshold."""

from dataclasses import dataclass, replace
from typing import Self, TypeVar

from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.outcome import Outcome
from refclass.core.metrics.card import Baseline, Card, Performance
from refclass.core.metrics.performance import performance

AnyCard = TypeVar("AnyCard", bound=Card)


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

    def in_table(self, places: Ints) -> Self:
        """Number the rows as a larger table does. places: each row's there."""
        scored, *parts = (replace(s, rows=places[s.rows]) for s in (self.scored, *self.validation))
        return replace(self, scored=scored, validation=tuple(parts))

    def card(self, folds: int, threshold: float, notes: tuple[str, ...]) -> Card:
        baselines = tuple(
            Baseline(name, replace(self.scored, risks=risks).performance(threshold))
            for name, risks in self.baselines.items()
        )
        return Card(folds, self.scored.performance(threshold), baselines, notes)


def at_threshold(card: AnyCard, held_out: HeldOut, threshold: float) -> AnyCard:
    """Return a card with all its figures measured again."""
    again, validation = held_out.card(card.folds, threshold, card.notes), card.validation
    if validation is not None:
        groups = zip(validation.groups, held_out.validation, strict=True)
        measured = (replace(one, performance=own.performance(threshold)) for one, own in groups)
        validation = replace(validation, groups=tuple(measured))
    return replace(
        card, performance=again.performance, baselines=again.baselines, validation=validation
    )
