"""The likely accidents in a training table, and the rows that training set aside."""

import heapq
from collections.abc import Iterable, Iterator, Sequence

from refclass.core.notices import option, say
from refclass.core.present.blocks import (
    Block,
    Bullets,
    Drawn,
    Facts,
    Group,
    Line,
    Note,
    Number,
    Section,
    Slot,
    Table,
    Text,
    said,
)
from refclass.core.present.figures import BAR_WIDTH, Json, count, number, percent
from refclass.core.present.markup import el
from refclass.core.present.plot import FILLED, HOLLOW, Style
from refclass.core.present.wording import hundredths, tally

SHOWN = 5  # findings, so that the figures stay in sight; the rest are folded
MOST_GROUPS = 20  # those that lost most come first
REMEDIES = {
    "cells_blanked": " Those cells were read as blank.",
    "rows_left_out": " Those rows were left out.",
    "none": " The model learnt from them as they are.",
}
UNAUDITED = "This version is older than the audit. Train it again to have its table audited."


def findings_section(findings: Json) -> Section:
    items = findings["items"]
    sought = Section("What was looked for", [Bullets(findings["looked_for"])], folded=True)
    if not items:
        title = "No accident was found in the training table"
        proof = Line("That is no proof that the table is sound.")
        return Section(title, [proof, sought], kind="panel audit")
    advice = Line("Nothing was converted or corrected: have the table mended at its source.")
    blocks: list[Block] = [advice, *map(_finding, items[:SHOWN])]
    if rest := items[SHOWN:]:
        blocks.append(Section(f"{len(rest)} more", list(map(_finding, rest)), folded=True))
    title = f"{count(len(items), 'likely accident')} in the training table"
    return Section(title, [*blocks, sought], kind="panel audit found")


def findings_table(items: Sequence[Json], name: str = "findings") -> Table:
    rows: list[list[Text]] = [
        [
            one["code"].replace("_", " ").capitalize(),
            one["column"] or "",
            one["group"] or "",
            tally(one["rows"]),
            (one["remedy"] or "").replace("_", " "),
        ]
        for one in items
    ]
    return Table(["Finding", "Column", "Group", "Rows", "Remedy"], rows, (3,), name)


def screening_section(report: Json) -> Section:
    blocks: list[Block] = [Line(set_aside(report))]
    if report["set_aside"]:
        blocks.append(findings_table(report["set_aside"], "set aside"))
    if report["weight_removed"]:
        blocks += _weights(report)
    return Section("What was set aside", [*blocks, Slot("suspects")], kind="panel")


def was_set_aside(report: Json | None) -> bool:
    return bool(report and (report["weight_removed"] or report["rows_with_blanked_cells"]))


def set_aside(report: Json) -> str:
    """Say how the counts of suspect rows add up."""
    if not was_set_aside(report):
        return "Nothing was set aside: every row counts in full."
    rows, out, down = report["rows"], report["rows_left_out"], report["rows_weighed_down"]
    by_audit, blanked = report["rows_left_out_by_audit"], report["rows_with_blanked_cells"]
    removed = f"{percent(report['weight_removed'])} of the table’s weight was removed."
    if down is None:
        return f"Of {rows:,} rows, {out:,} were left out. With those weighed down, {removed}"
    fates = {"left out": out, "weighed down": down, "counted in full": rows - out - down}
    told = ", ".join(
        f"{n:,} {'was' if n == 1 else 'were'} {fate}" for fate, n in fates.items() if n
    )
    sentences = [
        f"Of {rows:,} rows, {told}." if out or down else f"All {rows:,} rows kept their weight.",
        by_audit and f"Findings account for {by_audit:,} of those left out.",
        down and f"In all, {removed}",
        down
        and "A row with under half of its weight, or none, is not trusted: that is "
        f"{count(report['rows_under_half_weight'], 'row')}.",
        blanked and f"In {blanked:,} of those that were learnt from, a cell was read as blank.",
    ]
    return " ".join(filter(None, sentences))


def most_suspect(rows: Iterable[dict[str, str]], most: int) -> list[dict[str, str]]:
    """rows: those of a version's row-weights file."""
    return heapq.nlargest(most, rows, lambda row: (float(row["suspicion"]), -float(row["weight"])))


def is_suspect(row: dict[str, str]) -> bool:
    return float(row["weight"]) < 1 or float(row["suspicion"]) > 0.5


def suspects_table(rows: Sequence[dict[str, str]]) -> Table:
    """People know a row by its line in the file. A version in format 1 has only its position."""
    place = "line" if "line" in rows[0] else "row"
    named = [place, *["id"] * ("id" in rows[0])]
    header = ["Line in the file" if place == "line" else "Row, from 0", *["Id"] * (len(named) - 1)]
    cells = [
        [
            *(row[name] for name in named),
            *(hundredths(float(row[name])) for name in ("suspicion", "weight")),
            row["reason"],
        ]
        for row in rows
    ]
    numbers = len(named), len(named) + 1
    return Table([*header, "Suspicion", "Weight", "Reason"], cells, numbers, kind="suspects")


def _weights(report: Json) -> Iterator[Block]:
    rows: list[list[Text]] = [
        [
            one["group"] or "(missing)",
            tally(one["rows"]),
            tally(one["rows_left_out"]),
            Number(percent(one["weight_removed"]), one["weight_removed"]),
        ]
        for one in report["by_group"][:MOST_GROUPS]
    ]
    if rows:
        header = ["Group, most affected first", "Rows", "With no weight", "Weight removed"]
        yield Table(header, rows, range(1, 4), "weight removed")
    if report["rows_weighed_down"] != 0:
        yield Note(report["note"])
        before, after = (number(report[f"variance_{when}"], 3) for when in ("before", "after"))
        facts: list[tuple[str, Text]] = [("Widest variance", f"{before} before, {after} after")]
        if report["duality_gap"] is not None:
            facts.append(("Solver’s duality gap", number(report["duality_gap"], 2)))
        yield Section("The screen’s own figures", [Facts(facts)], folded=True)


def _finding(found: Json) -> Block:
    words: list[Text] = [said(found), REMEDIES.get(found.get("remedy") or "", "")]
    if found.get("remedy") == "none" and found["code"] == "missing_code":
        words.append(say(" If it is one, declare it with {it}.", it=option("missing_values")))
    picture = [_bars(found["picture"])] if found["picture"] else []
    return Group([Line(tuple(words)), *picture], "beside finding")


def _bars(picture: Json) -> Block:
    """Draw the rows concerned beside the rest, on one scale."""
    longest = max(filter(None, (*picture["group"], *picture["rest"])), default=1)

    def bar(share: float | None, style: Style) -> Text:
        if share is None:
            return "too few"
        shape = el("rect", width=f"{100 * share / longest:.0f}%", height=10, **style)
        letters = "█" * max(round(BAR_WIDTH * share / longest), share > 0)
        drawn = Drawn(el("svg.bar", shape, width=70, height=10, aria_hidden="true"), letters)
        return Number(f"{percent(share, 0):>4} ", share), drawn

    bins = zip(picture["bins"], picture["group"], picture["rest"], strict=True)
    rows = [
        [name, bar(own, FILLED), bar(rest, HOLLOW)]
        for name, own, rest in bins
        if (own, rest) != (0, 0)
    ]
    header = [picture["axis"], picture["group_label"], picture["rest_label"]]
    return Group([Note(picture["measure"]), Table(header, rows, kind="pairs")])
