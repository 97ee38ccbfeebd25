"""A points chart, as the one sheet that a ward would use."""

from textwrap import shorten

from refclass.core.present.blocks import (
    Block,
    Drawn,
    Facts,
    Group,
    Line,
    Note,
    Number,
    Strong,
    Table,
    Text,
)
from refclass.core.present.disclosure import LEAST, discreet_chart
from refclass.core.present.figures import Json, percent
from refclass.core.present.markup import el
from refclass.core.present.performance import figures_table
from refclass.core.present.wording import HIDDEN, level, outcome_of, tally

COMPARED = ("auc", "brier", "sensitivity", "specificity")
LONGEST_POPULATION = 500  # characters, so that the chart stays on one sheet
_BOX = Drawn(el("span.box"))


def chart_blocks(chart: Json, model: Json, population: str | None = None) -> list[Block]:
    """model: the version's description. population: as its owners stated it."""
    chart, outcome = discreet_chart(chart), outcome_of(model)
    meant = shorten(population or "Not stated", LONGEST_POPULATION, placeholder="…")
    head = Facts([("Risk of", Strong(outcome)), ("Meant for", meant)])
    if not chart["lines"]:
        return [head, Line("No plain condition moves this model’s risk, so it has no chart.")]
    lines: list[list[Text]] = [
        [line["text"], Number(f"+{line['points']}", line["points"]), _BOX]
        for line in chart["lines"]
    ]
    steps: list[Block] = [
        Line("Add the points of every line that is true, and look the total up."),
        Table(["If", "Points", ""], lines, (1,), "lines", "lines"),
        Line(
            (
                Strong("A blank earns no points,"),
                " so the total may then be too low. Add that line’s points too, to see how high "
                "the risk could be; if that would alert, measure it.",
            )
        ),
    ]
    if chart["performance"] and model["card"]["performance"]:
        rivals = {
            "This chart": chart["performance"],
            "The full model": model["card"]["performance"],
        }
        alert = level(model["decision_threshold"])
        steps += [
            figures_table(rivals, COMPARED),
            Note(f"On held-out patients, alerting from {alert}, with 95% intervals."),
        ]
    return [head, Group([Group(steps), _totals(chart["totals"], model)], "beside chart")]


def _totals(totals: list[Json], model: Json) -> Group:
    def row(total: Json) -> list[Text]:
        rate, size = total["rate"], total["size"]
        seen = Number(HIDDEN if size is None else "" if rate is None else percent(rate, 0), rate)
        return [
            Number(str(total["points"]), total["points"]),
            Number(percent(total["risk"], int(total["risk"] < 0.1)), total["risk"]),
            "alert" * (total["risk"] >= model["decision_threshold"]),
            tally(size),
            tally(total["positives"]),
            seen,
        ]

    header = ["Total", "Risk", "Act", "Patients", "Cases", "Observed"]
    remarks = [
        f"The risk is that of {outcome_of(model)}. The patients are those of training.",
        "What was observed allows for those who left early." * bool(model.get("horizon")),
        "What was observed is weighted to the population."
        * bool(model["options"].get("outcome_rate")),
        f"Counts that would reveal fewer than {LEAST} patients are hidden."
        * any(total["size"] is None for total in totals),
    ]
    table = Table(header, list(map(row, totals)), (1, 3, 4, 5), "totals", "totals")
    return Group([table, Note(" ".join(filter(None, remarks)))])
