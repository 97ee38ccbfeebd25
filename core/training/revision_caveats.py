"""What a revised version's card admits."""

from collections.abc import Iterator
from dataclasses import replace

from refclass.core.metrics.card import Performance
from refclass.core.notices import Notice
from refclass.core.training.caveats import FEW_OUTCOMES, perfection


def unflagged(figures: Performance) -> Performance:
    """Return the figures without those that another threshold would change, as far as can be."""
    return replace(
        figures,
        sensitivity=None,
        specificity=None,
        positive_predictive_value=None,
        negative_predictive_value=None,
    )


def what_was_fitted(slope: bool) -> str:
    if slope:
        opening = "The intercept and the slope were fitted to these rows, so their calibration"
    else:
        opening = (
            "The table cannot vouch for another slope, so only the intercept was fitted to these "
            "rows. Their mean risk"
        )
    remedy = "test it on another table. The fit does not flatter the AUC."
    return f"{opening} looks right by construction: {remedy}"


def weaknesses(figures: Performance, sensitivity: float | None) -> Iterator[Notice]:
    if (fewer := min(figures.positives, figures.rows - figures.positives)) < FEW_OUTCOMES:
        message = f"Only {fewer} rows of the local table have the rarer outcome"
        yield Notice("few_outcomes", f"{message}, so the revision and its figures are rough.")
    if figures.auc and figures.auc.low <= 0.5:
        message = "On the local table the model is not clearly better than chance."
        yield Notice("no_better_than_chance", f"{message} Do not rely on it.")
    yield from perfection(figures)
    if sensitivity and figures.sensitivity and figures.sensitivity.estimate < sensitivity:
        message = "This model's risks move with its threshold, and it catches fewer than you asked."
        yield Notice("sensitivity_not_assured", message)
    elif sensitivity:
        yield from unassured(figures.positives, sensitivity)


def unassured(cases: int, sensitivity: float) -> Iterator[Notice]:
    if (most := cases / (cases + 1)) < sensitivity:
        message = (
            f"{cases} positive rows can vouch for a sensitivity of {most:.1%} at most. The "
            "threshold catches all of them, but may miss more new ones than you asked."
        )
        yield Notice("sensitivity_not_assured", message)
