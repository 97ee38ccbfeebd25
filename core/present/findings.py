"""The likely accidents in a training table, and the rows that training set aside."""

from collections.abc import Iterator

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
from refclass.core.present.wording import tally

SHOWN = 5  # findings, so that the figures stay in sight; the rest are folded
MOST_GROUPS = 20  # those that lost most come first
REMEDIES = {
    "cells_blanked": "Those cells were read as blank.",
    "rows_left_out": "Those rows were left out.",
    "none": "The model learnt from them as they are.",
}
UNAUDITED = "This version is older than the audit. Train it again to have its table audited."


def findings_section(findings: Json) -> Section:
    items = findings["items"]
    sought = Section("What was looked for", [Bullets(findings["looked_for"])], bool(items))
    if not items:
        proof = Line("That is no proof that the table is sound.")
        return Section("No accident was found in the table", [proof, sought], kind="panel audit")
    advice: Text = "Nothing was converted or corrected: have the table mended at its source."
    if any(found.get("remedy") == "none" for found in items):
        advice = (advice, say(" With {it}, training sets aside what it can.", it=option("remedy")))
    blocks: list[Block] = [Line(advice), *map(_finding, items[:SHOWN])]
    if rest := items[SHOWN:]:
        blocks.append(Section(f"{len(rest)} more", list(map(_finding, rest)), folded=True))
    title = f"{count(len(items), 'likely accident')} in the table"
    return Section(title, [*blocks, sought], kind="panel audit found")


def screening_section(report: Json) -> Section:
    blocks: list[Block] = [Line(set_aside(report))]
    if acted := report.get("set_aside"):
        rows: list[list[Text]] = [
            [
                one["code"].replace("_", " ").capitalize(),
                one["column"] or "",
                one["group"] or "",
                tally(one["rows"]),
                one["remedy"].replace("_", " "),
            ]
            for one in acted
        ]
        blocks.append(
            Table(["Finding", "Column", "Group", "Rows", "Remedy"], rows, (3,), "set aside")
        )
    if report["weight_removed"]:
        blocks += _weights(report)
    if report["weight_removed"] or acted:
        blocks.append(Slot("suspects"))
    return Section("What was set aside", blocks, kind="panel")


def set_aside(report: Json) -> str:
    """Say how the counts of suspect rows add up."""
    rows, out, down = report["rows"], report["rows_left_out"], report.get("rows_weighed_down")
    blanked = report.get("rows_with_blanked_cells")
    if not (report["weight_removed"] or blanked):
        return "Nothing was set aside: every row counts in full."
    text = f"Of {count(rows, 'row')}, {out:,} had no weight"
    if down is None:
        return f"{text}. With those that were weighed down, {_removed(report)}"
    if by_audit := report["rows_left_out_by_audit"]:
        text += f" ({by_audit:,} of them because of a finding)"
    text += f", {down:,} had less, and {rows - out - down:,} counted in full."
    if down:
        text += (
            f" In all, {_removed(report)} The {report['rows_under_half_weight']:,} that kept under "
            "half of theirs, those with none included, are the rows that are not trusted."
        )
    return f"{text} Of those that were learnt from, {blanked:,} lost a cell." if blanked else text


def _removed(report: Json) -> str:
    return f"{percent(report['weight_removed'])} of the table’s weight was removed."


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
    if report.get("rows_weighed_down") != 0:
        yield Note(report["note"])
        before, after = (number(report[f"variance_{when}"], 3) for when in ("before", "after"))
        facts: list[tuple[str, Text]] = [("Widest variance", f"{before} before, {after} after")]
        if report["duality_gap"] is not None:
            facts.append(("Solver’s duality gap", number(report["duality_gap"], 2)))
        yield Section("The screen’s own figures", [Facts(facts)], folded=True)


def _finding(found: Json) -> Block:
    done = REMEDIES.get(found.get("remedy") or "")
    words = Line((said(found), f" {done}" if done else ""))
    return Group(
        [words, _bars(found["picture"])] if found["picture"] else [words], "beside finding"
    )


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
