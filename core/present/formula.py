"""The whole model as numbers, from which a reader can work out any risk without this software."""

from collections.abc import Iterator

from refclass.core.present.blocks import Block, Bullets, Facts, Group, Note, Section, Table, Text
from refclass.core.present.disclosure import LEAST
from refclass.core.present.figures import Json, number
from refclass.core.present.wording import column_title, outcome_of

WITHIN = 0.005  # points, by which a curve that is read at round numbers may be off
DIGITS = 6


def formula_blocks(formula: Json, model: Json) -> Iterator[Block]:
    """formula: as `training.report` gives it, with curves that are fit to show."""
    curves, line, limit = formula["curves"], formula["recalibration"], formula["blank_limit"]
    beyond = "use the outer value’s" if all(c["flat_beyond"] for c in curves) else "extend the line"
    steps = [
        "Read each predictor’s points from its table. Between two values, join their points by a "
        f"straight line. Beyond the outer values, {beyond}. A level that is not listed earns 0.",
        "A blank earns the points of the line “blank”, or 0 if there is none."
        + (f" With {limit} blanks or more, give no risk." if limit else ""),
        "Add the points to the baseline. That is the log odds L, and the risk is σ(L), where "
        "σ(x) = 1 / (1 + exp(−x)).",
    ]
    if formula["subpopulations"]:
        steps.append(
            "For each sub-population in turn, take each variable’s z = (value − centre) / spread, "
            f"kept within ±{formula['reach']:g}; a statement’s value is 1 or 0. Sum weight × z and "
            "the constant, once for D and once for S. With the membership m = max(σ(D) − "
            f"{formula['outside']:g}, 0) / {1 - formula['outside']:g}, the risk becomes "
            "(1 − m) × risk + m × (ε + (1 − 2ε) × σ(S))."
        )
    facts: list[tuple[str, Text]] = [("Baseline", f"{formula['baseline']:z.4f}")]
    if line:
        steps.append("Last, the risk becomes σ(intercept + slope × ln(risk / (1 − risk))).")
        facts += [(name.capitalize(), f"{line[name]:z.4f}") for name in ("intercept", "slope")]
    yield Note(f"These numbers give any patient’s risk of {outcome_of(model)}.")
    yield Bullets(steps, ordered=True)
    yield Facts(facts, "tiles")
    columns = {column["name"]: column for column in model["columns"]}
    yield Group([_table(one, columns[one["feature"]]) for one in curves], "multiples numbers")
    for place, local in enumerate(formula["subpopulations"], 1):
        yield Section(f"Sub-population {place}", list(_subpopulation(local)))
    yield Note(
        f"The curves are read at round numbers, each to within {WITHIN} points. Points that rest "
        f"on fewer than {LEAST} patients are left out; an admin key gets them with the curves."
    )


def _table(curve: Json, column: Json) -> Table:
    rows = [
        [
            at["value"] if curve["type"] != "number" else number(at["value"], 15),
            f"{at['points']:z.4f}",
        ]
        for at in curve["points"]
    ]
    if curve["unmeasured"]:
        rows.append(["blank", f"{curve['unmeasured']:z.4f}"])
    return Table([column_title(column), "Points"], rows or [["left out", ""]], (1,))


def _subpopulation(local: Json) -> Iterator[Block]:
    parts = ("fill", "centre", "spread", "in_region", "in_rule")
    rows = [
        [term["name"], *(number(term[part], DIGITS) for part in parts)] for term in local["terms"]
    ]
    constants = (number(local[part], DIGITS) for part in ("in_region", "in_rule"))
    header = ["Variable", "Value if blank", "Centre", "Spread", "Weight in D", "Weight in S"]
    yield Table(header, [*rows, ["Constant", "", "", "", *constants]], range(1, 6))
    yield Facts([("ε", number(local["noise"], DIGITS))])
