"""What a card says of its own making, and of its model's weakness."""

from collections.abc import Iterator

from refclass.core.data.cohort import Cohort
from refclass.core.data.outcome import Outcome
from refclass.core.drift.comparison import shortfalls
from refclass.core.metrics.card import Card, Performance
from refclass.core.metrics.held_out import Scored
from refclass.core.metrics.intervals import rarer_patients
from refclass.core.notices import Notice, counted, joined, say
from refclass.core.present.figures import percent
from refclass.core.training.options import Options

FEW_OUTCOMES = 30  # with fewer, a sensitivity's interval is wider than ±15 points
PERFECT_AUC = 0.9995  # shown as 1.000
NAMED_GROUPS = 5  # in warnings; the card shows them all
WORSE_IN_GROUP = "worse_in_group"
CHOSEN = "The decision threshold was chosen on"  # so opens a note that a new threshold outdates
WEIGHTED_TO = "The rows are weighted to a population"  # and so one that a new rate outdates


def notes(
    cohort: Cohort, scored: Scored, options: Options, own: tuple[str, ...]
) -> tuple[str, ...]:
    """Return how a trained version's figures were got. own: the learner's notes."""
    n_rows = int((cohort.outcome.weights > 0).sum())
    found = {
        "Each row was scored by a model built without it, on fewer rows than this one has.": True,
        f"The figures are from {len(scored.rows):,} of the {n_rows:,} rows, drawn at random.": (
            len(scored.rows) < n_rows
        ),
        "One patient's rows were held out together, and the intervals allow for their being "
        "alike.": scored.outcome.patients is not None,
        "Each row counts by its weight, here as in training.": cohort.outcome.is_weighted,
        "Each fold chose its own columns, so the choice does not flatter these figures.": (
            options.max_columns
        ),
        f"{CHOSEN} the held-out rows, so the sensitivity here is no independent test of it.": (
            options.sensitivity
        ),
        "The table was screened before it was split. Held-out rows count with their labels as "
        "given, so poison among them makes these figures look worse.": options.screened_share,
    }
    applying = (note for note, applies in found.items() if applies)
    return (*applying, *of_population(options.outcome_rate), *own)


def of_population(rate: float | None) -> Iterator[str]:
    if rate is not None:
        yield f"{WEIGHTED_TO} in which {percent(rate)} have the outcome, and so are the risks."


def weaknesses(outcome: Outcome, card: Card) -> Iterator[Notice]:
    """Yield the warnings that the rows which were learnt from, and their card, earn."""
    if (total := outcome.weights.sum()) < FEW_OUTCOMES < (outcome.weights > 0).sum():
        text = (
            f"The weights add up to {total:.3g}, which is taken as the number of patients, so "
            "the model learns little. If they are relative, scale them to a mean of 1."
        )
        yield Notice("small_weights", text)
    if (fewer := rarer_patients(outcome)) < FEW_OUTCOMES:
        text = say(
            "Only {patients} the rarer outcome, so risks and figures are rough.",
            patients=counted(fewer, "patient has", "patients have"),
        )
        yield Notice("few_outcomes", text)
    if (auc := card.performance.auc) is not None and auc.low <= 0.5:
        text = "On these rows the model is not clearly better than chance. Do not rely on it."
        yield Notice("no_better_than_chance", text)
    yield from perfection(card.performance)
    yield from worse_groups(card)


def worse_groups(card: Card) -> Iterator[Notice]:
    """Yield a warning for each group of `validate_by` that is clearly worse than the card."""
    if card.validation is None:
        return
    by, groups, worse = card.validation.by, card.validation.groups, []
    for group in groups:
        found = shortfalls(card.performance, group.performance, len(groups))
        if said := joined(one.message for one in found):
            template = "With {by} '{level}' held out: {said}"
            worse.append(say(template, by=by, level=group.level, said=said))
    if len(worse) > NAMED_GROUPS:
        rest = say("{all} groups of {by} are worse in all: see the card.", all=len(worse), by=by)
        worse[NAMED_GROUPS:] = [rest]
    yield from (Notice(WORSE_IN_GROUP, text, by) for text in worse)


def perfection(figures: Performance) -> Iterator[Notice]:
    if (auc := figures.auc) is not None and auc.estimate >= PERFECT_AUC:
        text = say(
            "The risks part the two outcomes perfectly, or nearly so, which clinical data seldom "
            "allow. Look for a column that was recorded after the outcome, and for patients who "
            "were also learnt from."
        )
        yield Notice("perfect_auc", text)


def unassured(cases: int, sensitivity: float | None) -> Iterator[Notice]:
    if sensitivity and cases / (cases + 1) < sensitivity:
        message = say(
            "{cases} too few to vouch for a sensitivity of {wanted:.1%}. The threshold catches all "
            "of them, but may miss more new ones than you asked.",
            cases=counted(cases, "positive row is", "positive rows are"),
            wanted=sensitivity,
        )
        yield Notice("sensitivity_not_assured", message)
