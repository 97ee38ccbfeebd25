"""What each column adds to the risk: as pictures, and as numbers."""

from collections.abc import Iterator, Sequence

from refclass.core.present.blocks import (
    Block,
    Drawn,
    Group,
    Line,
    Note,
    Number,
    Picture,
    Section,
    Table,
    Text,
)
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
