"""What the card of either kind of model says about its own weakness."""

from collections.abc import Iterator

from refclass.core.data.arrays import Bools
from refclass.core.data.cohort import Cohort
from refclass.core.drift.comparison import shortfalls
from refclass.core.metrics.card import Card, Performance
from refclass.core.notices import Notice

FEW_OUTCOMES = 30  # with fewer, a sensitivity's interval is wider than ±15 points
PERFECT_AUC = 0.9995  # shown as 1.000
NAMED_GROUPS = 5  # in warnings; the card shows them all
WORSE_IN_GROUP = "worse_in_group"
GROUPED = (
    "Rows of one group were held out together, and the intervals allow for their being alike. "
    "They do not allow for how the folds' models differ from this one, as they do with few groups."
)


def of_weights(cohort: Cohort) -> Iterator[Notice]:
    n_rows = len(cohort.outcome)
    if cohort.outcome.is_weighted:
        text = (
            "The risks allow for the rows' weights, but the card counts each row once, so its "
            "figures and warnings are not those of the weighted population."
        )
        yield Notice("weighted_rows", text)
    if (total := cohort.outcome.weights.sum()) < FEW_OUTCOMES < n_rows:
        text = (
            f"The weights add up to {total:.3g}, which is taken as the number of patients, so "
            "the model learns little. If they are relative, scale them to a mean of 1."
        )
        yield Notice("small_weights", text)


def weaknesses(outcome: Bools, card: Card) -> Iterator[Notice]:
    """Yield the warnings that a training table's outcomes, (n_rows,), and its card earn."""
    if (fewer := min(outcome.sum(), (~outcome).sum())) < FEW_OUTCOMES:
        text = f"Only {fewer} rows have the rarer outcome, so risks and figures are rough."
        yield Notice("few_outcomes", text)
    if (auc := card.performance.auc) is not None and auc.low <= 0.5:
        text = "On held-out rows the model is not clearly better than chance. Do not rely on it."
        yield Notice("no_better_than_chance", text)
    yield from perfection(card.performance)
    yield from worse_groups(card)


def worse_groups(card: Card) -> Iterator[Notice]:
    """Yield a warning for each group of `validate_by` that is clearly worse than the card."""
    if card.validation is None:
        return
    by, groups = card.validation.by, card.validation.groups
    found = {
        group.level: " ".join(
            one.message for one in shortfalls(card.performance, group.performance, len(groups))
        )
        for group in groups
    }
    worse = [f"With {by} '{level}' held out: {said}" for level, said in found.items() if said]
    if len(worse) > NAMED_GROUPS:
        worse[NAMED_GROUPS:] = [f"{len(worse)} groups of {by} are worse in all: see the card."]
    yield from (Notice(WORSE_IN_GROUP, text, by) for text in worse)


def perfection(figures: Performance) -> Iterator[Notice]:
    if (auc := figures.auc) is not None and auc.estimate >= PERFECT_AUC:
        text = (
            "The risks part the two outcomes perfectly, or nearly so, which clinical data seldom "
            "allow. Look for a column that was recorded after the outcome, and for patients who "
            f"were also learnt from. These rows vouch for an AUC of {int(auc.low * 100) / 100:.2f}."
        )
        yield Notice("perfect_auc", text)
