"""Each column's points by value."""

from refclass.app.cli.terminal import Json, heading, say, table
from refclass.core.present.figures import bar, number, signed


def show_curves(curves: list[Json], columns: list[Json]) -> None:
    """columns: the model's, for their labels and units."""
    say("Points are log odds, from the average patient's. The column that matters most is first.")
    declared = {column["name"]: column for column in columns}
    longest = max((abs(point["points"]) for c in curves for point in c["points"]), default=0)
    for curve in curves:
        column = declared[curve["feature"]]
        heading(column["label"] or column["name"])
        if not (curve["unmeasured"] or any(point["points"] for point in curve["points"])):
            say("It earns no points.", indent=2)
            continue
        earned = [
            (_value(point), point["points"], f"{signed(point['low'])} to {signed(point['high'])}")
            for point in curve["points"]
        ]
        if curve["unmeasured"]:
            earned.append(("not measured", curve["unmeasured"], ""))
        rows = ([at, signed(points), band, bar(points, longest)] for at, points, band in earned)
        table([column["unit"] or "value", "points", "95% band", ""], rows, range(1, 3))
        if curve["type"] == "number":
            beyond = "is flat" if curve["flat_beyond"] else "goes on"
            say(f"The curve is straight between these values, and {beyond} beyond them.", indent=2)


def _value(point: Json) -> str:
    return point["value"] if isinstance(point["value"], str) else number(point["value"], 6)
