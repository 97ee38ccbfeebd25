"""A version's card. Each function takes its description, as `GET /models/{name}` gives it."""

from collections.abc import Iterator, Sequence
from typing import Any

from refclass.core.present.blocks import (
    Block,
    Bullets,
    Caution,
    Estimate,
    Facts,
    Line,
    Note,
    Number,
    Section,
    Strong,
    Table,
    Text,
    said,
)
from refclass.core.present.decisions import decision_section, score_section
from refclass.core.present.figures import Json, count, fixed, number, percent
from refclass.core.present.findings import (
    findings_section,
    screening_section,
    set_aside,
    was_set_aside,
)
from refclass.core.present.naming import threshold_text
from refclass.core.present.performance import (
    NO_FIGURES,
    figures_table,
    groups_blocks,
    performance_blocks,
    rivals_of,
    who_was_measured,
)
from refclass.core.present.wording import OPTIONS, SHARES, by_when, outcome_of, tally

LEAK = "outcome_leak"
READABLE_TERMS = 5  # a longer sum tells a reader nothing
MOST_WARNINGS, MOST_LEVELS = 4, 8  # in a screenful, and of one column
SAID_ELSEWHERE = {
    *("name", "dataset_id", "target", "positive_label", "features", "exclude", "columns"),
    *("promote", "reason"),
}


def card_summary(model: Json) -> list[Block]:
    """Return a screenful."""
    card, warnings = model["card"], model["card"]["warnings"]
    blocks: list[Block] = [purpose(model), *(Caution(said(w)) for w in warnings[:MOST_WARNINGS])]
    if rest := warnings[MOST_WARNINGS:]:
        blocks.append(Note(f"And {count(len(rest), 'more warning')}."))
    if was_set_aside(card["screening"]):
        blocks.append(Line(set_aside(card["screening"])))
    blocks += [measured_on(model), figures_table(dict(list(rivals_of(card).items())[:2]))]
    if score := card.get("existing_score"):
        blocks.append(Line(score["verdict"]))
    return blocks


def card_blocks(model: Json, findings: Json | None = None) -> Iterator[Block]:
    card = model["card"]
    yield purpose(model)
    if leaks := [said(one) for one in card["warnings"] if one["code"] == LEAK]:
        flattery = Line("If so, the figures are far better than it will do on a new patient.")
        title = "This model may have been told the answer"
        yield Section(title, [Bullets(leaks), flattery], kind="alarm")
    if findings:
        yield findings_section(findings)
    yield from (Caution(said(w)) for w in other_warnings(card, findings) if w["code"] != LEAK)
    yield from figure_sections(model, "How well it predicts")
    if was_set_aside(card["screening"]):
        yield screening_section(card["screening"])
    if model["rule"]:
        yield _rule(model["rule"], outcome_of(model))


def has_figures(card: Json) -> bool:
    """Figures that are withheld are None, or in the API those of no rows."""
    return bool(card["performance"] and card["performance"]["rows"])


def purpose(model: Json) -> Line:
    return Line(
        (
            "It gives the risk of ",
            Strong(outcome_of(model)),
            f", from {count(len(model['columns']), 'column')}, and alerts from a risk of ",
            Strong(threshold_text(model["decision_threshold"])),
            ".",
        ),
        "lead",
    )


def measured_on(model: Json) -> Line:
    card = model["card"]
    source = f"Each was held out of training in one of {card['folds']} folds."
    source = source if card["folds"] else "They are those of the local table."
    return Line(f"{who_was_measured(card['performance'], outcome_of(model))} {source}")


def figure_sections(model: Json, title: str) -> Iterator[Block]:
    card, threshold = model["card"], model["decision_threshold"]
    if not has_figures(card):
        yield Section(title, [NO_FIGURES], kind="panel")
        return
    figures = performance_blocks(rivals_of(card), notes=card["notes"])
    yield Section(title, [measured_on(model), *figures], kind="panel")
    yield from score_section(card["existing_score"], card["performance"], threshold)
    yield from _gains(card)
    if found := card["validation"]:
        where = "over time" if found["in_time"] else f"at another {found['by']}"
        table = groups_blocks(found["by"], found["groups"], card["performance"], "The whole card")
        yield Section(
            f"How it holds up {where}", [*map(Line, found["notes"]), *table], kind="panel"
        )
    yield from decision_section(rivals_of(card), threshold)


def _gains(card: Json) -> Iterator[Block]:
    """Yield what each further column adds, for a model that was kept to a few."""
    rows: list[list[Text]] = []
    before = 0.5
    for place, one in enumerate(card.get("column_gains") or (), 1):
        auc = one["auc"]["estimate"] if one["auc"] else before
        gain = Number(f"{auc - before:+z.3f}", auc - before)
        used = "yes" if one["used"] else "no"
        rows.append([f"{place}. {one['feature']}", Estimate(one["auc"], fixed), gain, used])
        before = auc
    if rows:
        header = ["Column", f"AUC{by_when(card['performance'])} so far", "Gain", "In the model"]
        how = Note(
            "Each AUC is out of fold, with that many columns. Every fold chose its own, so a line "
            "gives the worth of one more column, and names the whole table’s choice."
        )
        table = Table(header, rows, (2,), "column gains")
        yield Section("What each further column adds", [table, how], kind="panel")


def other_warnings(card: Json, findings: Json | None) -> list[Json]:
    """Return the card's warnings, less those that the findings give in full."""
    told = {(one["code"], one["column"]) for one in findings["items"]} if findings else set()
    told |= {("maybe_missing_code", column) for code, column in told if code == "missing_code"}
    return [one for one in card["warnings"] if (one["code"], one["feature"]) not in told]


def subgroups_section(subgroups: Sequence[Json], model: Json) -> Section:
    rows: list[list[Text]] = [
        [
            *(_sum_in_words(group[part]) for part in ("reference_class", "rule")),
            tally(group["size"]),
            *(Estimate(group[part]) for part in ("error", "error_outside")),
        ]
        for group in subgroups
    ]
    header = ["Group", "Rule", "Members", "Error in it", "Error outside it"]
    text = "The errors are on held-out patients, who had no say in the rule or the group."
    if model["card"].get("revision"):
        text += " These rules are those of the model as it was trained, before its revision."
    found: list[Block] = [Line(text), Table(header, rows, (2,), "subgroups", "stacked")]
    title = "Groups that a simple rule predicts best"
    return Section(title, found if rows else [Line("None was found.")], kind="panel")


def making_section(model: Json) -> Section:
    title = f"The {count(len(model['columns']), 'column')} that it asks for"
    inputs = Section(title, [columns_table(model)], folded=True)
    return Section("How it was made", [making(model), inputs], kind="panel")


def making(model: Json) -> Facts:
    card, revision = model["card"], model["card"].get("revision")
    facts: list[tuple[str, Text]] = [
        (
            OPTIONS.get(name) or name.replace("_", " ").capitalize(),
            threshold_text(value) if name in SHARES else setting(value),
        )
        for name, value in model["options"].items()
        if value not in (None, [], ()) and name not in SAID_ELSEWHERE
    ]
    if revision and (revision["intercept"], revision["slope"]) != (0, 1):
        facts.append(("Recalibration", recalibration(revision)))
    if unused := [name for name in model["ignored_columns"] if name != model["target"]]:
        facts.append(("Columns not used", _some(unused, 30)))
    facts += [("Software", setting(card["software"])), ("File’s SHA-256", model["fingerprint"])]
    return Facts(facts)


def columns_table(model: Json) -> Table:
    def row(column: Json) -> list[Text]:
        seen = _some(column["levels"], MOST_LEVELS)
        if column["low"] is not None:
            seen = f"{number(column['low'], 6)} to {number(column['high'], 6)}"
        share = column["missing_share"]
        declared = (model["options"].get("columns") or {}).get(column["name"], {})
        return [column["name"], seen, Number(percent(share, 0), share), setting(declared)]

    header = ["Column", "In training", "Missing", "Declared"]
    return Table(header, list(map(row, model["columns"])), (2,), "columns")


def recalibration(revision: Json) -> str:
    return f"{revision['intercept']:z.4f} + {revision['slope']:.4f} × the trained log odds"


def setting(value: Any) -> str:
    """Write an option's value, or a column's declaration."""
    if isinstance(value, dict):
        given = ((k, v) for k, v in value.items() if v not in (None, [], (), {}) and v is not False)
        return ", ".join(f"{name.replace('_', ' ')} {setting(part)}" for name, part in given)
    if isinstance(value, list | tuple):
        return ", ".join(map(setting, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return number(value, 12) if isinstance(value, float) else str(value)


def _rule(rule: Json, outcome: str) -> Section:
    def row(term: Json) -> list[Text]:
        state = {"level": f" is {term['level']}", "missing": " is missing"}.get(term["kind"], "")
        fill = 1 if term["kind"] == "missing" else term["fill"]
        figures = (Number(number(value, 6), value) for value in (term["weight"], fill))
        return [term["feature"] + state, *figures]

    text = (
        f"It alerts for {outcome} when the sum of weight × value reaches "
        f"{number(rule['threshold'], 6)}. A statement counts 1 if it is true, and 0 if not."
    )
    table = Table(
        ["Variable", "Weight", "Value if blank"], list(map(row, rule["terms"])), (1, 2), "rule"
    )
    return Section("The rule", [Line(text), table], kind="panel")


def _sum_in_words(condition: Json) -> str:
    terms = len(condition["terms"])
    return f"A weighted sum of {terms} terms" if terms > READABLE_TERMS else str(condition["text"])


def _some(names: Sequence[str], most: int) -> str:
    return ", ".join(
        names if len(names) <= most + 1 else [*names[:most], f"and {len(names) - most} more"]
    )
