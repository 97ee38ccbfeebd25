"""What each column adds to the risk: as pictures, and as numbers that give any risk."""

from collections.abc import Iterator, Sequence

from refclass.core.present.blocks import (
    Block,
    Bullets,
    Drawn,
    Facts,
    Group,
    Line,
    Note,
    Number,
    Picture,
    Section,
    Table,
    Text,
)
from refclass.core.present.disclosure import LEAST
from refclass.core.present.figures import Json, bar, number, signed
from refclass.core.present.markup import el
from refclass.core.present.plot import GUIDE, Axis, Plot
from refclass.core.present.wording import column_title, outcome_of

SHOWN = 8  # pictures; the rest are folded
SCREENFUL = 20  # columns, at a line each
LEAST_REACH = 1  # in points, so that small effects do not look large
LEAST_POINTS = 0.005  # fewer are written as 0.00
_PARTS = ("points", "low", "high")
FLAT = 0.04  # of the width, at each end: a curve goes on beyond its outer knots
WITHIN = 0.005  # points, by which a curve that is read at round numbers may be off
DIGITS = 6


def curves_section(curves: Sequence[Json], model: Json) -> Section:
    """model: the version's description."""
    drawn = [curve for curve in curves if curve["points"]]
    knots = [point for curve in drawn for point in curve["points"]]
    ends = [-LEAST_REACH, LEAST_REACH, *(knot[end] for knot in knots for end in ("low", "high"))]
    columns = {column["name"]: column for column in model["columns"]}
    pictures = [_picture(one, columns[one["feature"]], min(ends), max(ends)) for one in drawn]
    blocks: list[Block] = [_introduction(model), Group(pictures[:SHOWN], "multiples")]
    if rest := pictures[SHOWN:]:
        blocks.append(Section(f"{len(rest)} more", [Group(rest, "multiples")], folded=True))
    return Section("What moves the risk", blocks, kind="panel")


def curve_summary(curves: Sequence[Json], model: Json) -> list[Block]:
    """Return a screenful: where each column earns its fewest points, and its most."""
    columns = {column["name"]: column for column in model["columns"]}
    rows: list[list[Text]] = []
    for curve in filter(lambda curve: curve["points"], curves[:SCREENFUL]):
        ranked = sorted(curve["points"], key=lambda point: point["points"])
        ends = (f"{signed(at['points'])} at {_value(at).text}" for at in (ranked[0], ranked[-1]))
        rows.append([column_title(columns[curve["feature"]]), *ends])
    rest = [Note(f"And {len(curves) - SCREENFUL} more.")] * (len(curves) > SCREENFUL)
    return [_introduction(model), Table(["Column", "Fewest points", "Most points"], rows), *rest]


def curve_tables(curves: Sequence[Json], model: Json) -> Iterator[Block]:
    """Yield each curve's points by value, in a table that has the column's name."""
    columns = {column["name"]: column for column in model["columns"]}
    longest = max((abs(point["points"]) for one in curves for point in one["points"]), default=0)

    def row(value: Text, at: Json) -> list[Text]:
        figures = (Number(signed(at[part]), at[part]) if part in at else "" for part in _PARTS)
        return [value, *figures, Drawn(el("span"), bar(at["points"], longest))]

    yield _introduction(model)
    for curve in curves:
        rows = [row(_value(point), point) for point in curve["points"]]
        if abs(curve["unmeasured"]) >= LEAST_POINTS:
            rows.append(row("not measured", {"points": curve["unmeasured"]}))
        header = ["Value", "Points", "95% from", "to", ""]
        blocks: list[Block] = [Table(header, rows, range(1, 4), curve["feature"])]
        if curve["type"] == "number":
            beyond = "is flat" if curve["flat_beyond"] else "goes on"
            blocks.append(Note(f"It is straight between these values, and {beyond} beyond them."))
        yield Section(column_title(columns[curve["feature"]]), blocks)


def _introduction(model: Json) -> Line:
    return Line(
        f"Points add up to the log odds of {outcome_of(model)}. Zero is the average patient, and "
        "0.7 points double the odds. The columns that matter most come first."
    )


def _value(point: Json) -> Number:
    value = point["value"]
    return Number(value if isinstance(value, str) else number(value, 6), value)


def _picture(curve: Json, column: Json, least: float, most: float) -> Picture:
    """least, most: the points that every picture spans, so that their heights compare."""
    title, knots = column_title(column), curve["points"]
    if curve["type"] == "number":
        first, last = knots[0]["value"], knots[-1]["value"]
        margin = FLAT * (last - first or 1) * curve["flat_beyond"]
        plot = Plot(Axis(first - margin, last + margin), Axis(least, most), 230, 120)
        plot.line([(plot.x.low, 0), (plot.x.high, 0)], GUIDE)
        whole = [knots[0] | {"value": plot.x.low}, *knots, knots[-1] | {"value": plot.x.high}]
        plot.band((at["value"], at["low"], at["high"]) for at in whole)
        plot.line((at["value"], at["points"]) for at in whole)
        quoted = [knots[at] for at in sorted({0, len(knots) // 2, len(knots) - 1})]
    else:
        quoted = sorted(knots, key=lambda at: -at["points"])
        levels = Axis.of([at["value"] for at in quoted])
        plot = Plot(Axis(least, most), levels, 190, 20 * len(quoted))
        plot.line([(0, levels.low), (0, levels.high)], GUIDE)
        for place, at in enumerate(quoted):
            plot.whisker((at["low"], place), (at["high"], place))
        plot.points((at["points"], place) for place, at in enumerate(quoted))
    remarks = {
        "Set to only rise.": column.get("direction") == "increasing",
        "Set to only fall.": column.get("direction") == "decreasing",
        f"Not being measured earns {signed(curve['unmeasured'])}.": abs(curve["unmeasured"])
        >= LEAST_POINTS,
    }
    told = ", ".join(f"{signed(at['points'])} at {_value(at).text}" for at in quoted)
    caption = " ".join(remark for remark, applies in remarks.items() if applies)
    return plot.picture(f"Points for {title}: {told}.", title, caption)


def formula_blocks(formula: Json, model: Json) -> Iterator[Block]:
    """formula: as `training.report` gives it, with curves that are fit to show."""
    curves, line, limit = formula["curves"], formula["recalibration"], formula["blank_limit"]
    beyond = "use the outer value’s" if all(c["flat_beyond"] for c in curves) else "extend the line"
    steps = [
        "Read each predictor’s points from its table. Between two values, join their points by a "
        f"straight line. Beyond the outer values, {beyond}. A level that training never "
        "saw earns 0.",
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
        f"The curves are read at round numbers, each to within {WITHIN} points. A level that fewer "
        f"than {LEAST} patients had is not listed, and may earn points: an admin key gets them."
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
