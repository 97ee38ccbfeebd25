"""What the card of either kind of model says about its own weakness."""

from collections.abc import Iterator

from refclass.core.arrays import Bools
from refclass.core.metrics.card import Card
from refclass.core.notices import Notice

FEW_OUTCOMES = 30  # with fewer, a sensitivity's interval is wider than ±15 points
GROUPED = "Rows of one group were held out together, and the intervals allow for their being alike."


def weaknesses(outcome: Bools, card: Card) -> Iterator[Notice]:
    """Yield the warnings that a training table's outcomes, (n_rows,), and its card earn."""
    if (fewer := min(outcome.sum(), (~outcome).sum())) < FEW_OUTCOMES:
        text = f"Only {fewer} rows have the rarer outcome, so risks and figures are rough."
        yield Notice("few_outcomes", text)
    if (auc := card.performance.auc) is not None and auc.low <= 0.5:
        text = "On held-out rows the model is not clearly better than chance. Do not rely on it."
        yield Notice("no_better_than_chance", text)
