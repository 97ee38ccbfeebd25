"""A points chart, as the one sheet that a ward would use."""

import math
from collections.abc import Sequence
from itertools import groupby
from textwrap import shorten
from typing import Any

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
from refclass.core.present.card import has_figures
from refclass.core.present.disclosure import LEAST, discreet_chart
from refclass.core.present.figures import Json, percent
from refclass.core.present.markup import el
from refclass.core.present.naming import risk_text, threshold_text
from refclass.core.present.performance import figures_table
from refclass.core.present.wording import gap, outcome_of, tally

COMPARED = ("auc", "brier", "sensitivity", "specificity")
LONGEST_POPULATION = 500  # characters, so that the chart stays on one sheet
USUAL_LINES = 8  # a chart with more needs smaller type, for the same reason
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
        head,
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
    if chart["performance"] and has_figures(model["card"]):
        rivals = {"This chart": chart["performance"], "Full model": model["card"]["performance"]}
        alert = threshold_text(model["decision_threshold"])
        steps += [
            figures_table(rivals, COMPARED),
            Note(f"On held-out patients, alerting from {alert}, with 95% intervals."),
        ]
    else:
        steps.append(gap("No figures.", "Nothing here shows how well this chart predicts."))
    possible = _possible_totals(chart["lines"])
    totals = [total for total in chart["totals"] if total["points"] in possible]
    kind = "beside chart" + " large" * (len(lines) <= USUAL_LINES)
    return [Group([Group(steps), _totals(totals, model)], kind)]


def _possible_totals(lines: Sequence[Json]) -> set[int]:
    """Lines on one column are not free of each other: age ≥ 80 brings age ≥ 65 with it."""

    def meets(line: Json, value: Any) -> bool:
        if line["levels"]:
            return value in line["levels"]
        return (line["low"] is None or value >= line["low"]) and (
            line["high"] is None or value < line["high"]
        )

    totals = {0}
    for _, group in groupby(lines, lambda line: line["feature"]):
        own = list(group)
        cuts = (line["levels"] or (-math.inf, line["low"], line["high"]) for line in own)
        values = {value for some in cuts for value in some} - {None}
        earned = {sum(line["points"] for line in own if meets(line, one)) for one in values}
        totals |= {total + more for total in totals for more in earned}
    return totals


def _totals(totals: list[Json], model: Json) -> Group:
    def row(total: Json) -> list[Text]:
        rate = total["rate"]
        return [
            Number(str(total["points"]), total["points"]),
            Number(risk_text(total["risk"], model["decision_threshold"]), total["risk"]),
            "alert" * (total["risk"] >= model["decision_threshold"]),
            tally(total["size"]),
            tally(total["positives"]),
            Number("" if rate is None else percent(rate, 0), rate),
        ]

    header = ["Total", "Risk", "", "Patients", "Cases", "Observed"]
    remarks = [
        f"The risk is that of {outcome_of(model)}. The patients are those of training.",
        "One with several rows may count at several totals."
        * bool(model["options"].get("group_column")),
        "What was observed allows for those who left early." * bool(model.get("horizon")),
        "What was observed is weighted to the population."
        * bool(model["options"].get("outcome_rate")),
        f"Counts that would reveal fewer than {LEAST} patients are hidden."
        * any(total["positives"] is None for total in totals),
    ]
    table = Table(header, list(map(row, totals)), (1, 3, 4, 5), "totals", "totals")
    return Group([table, Note(" ".join(filter(None, remarks)))])
