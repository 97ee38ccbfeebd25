"""How a version does on another table, beside its card."""

from collections.abc import Iterator, Mapping, Sequence

from refclass.core.present.blocks import (
    Block,
    Bullets,
    Caution,
    Line,
    Section,
    Strong,
    Table,
    Text,
    said,
)
from refclass.core.present.decisions import decision_section, score_section
from refclass.core.present.figures import Json, count
from refclass.core.present.performance import (
    MEASURES,
    NO_FIGURES,
    estimate,
    figures_table,
    groups_blocks,
    performance_blocks,
    rivals_of,
    who_was_measured,
    with_badge,
)
from refclass.core.present.wording import HIDDEN, outcome_of, tally

SHORTFALLS = {"worse_than_card": "Worse than the card", "miscalibrated": "Miscalibrated"}
COMPARED = ("auc", "brier", "error", "sensitivity", "specificity")
LISTED = ("auc", "sensitivity", "observed_less_expected", "slope")


def evaluation_summary(evaluation: Json, model: Json) -> list[Block]:
    """Return a screenful. model: the version's description."""
    blocks: list[Block] = [
        Line(who_was_measured(evaluation["performance"], outcome_of(model))),
        *(Caution(said(one)) for one in evaluation["warnings"]),
        figures_table(_beside_card(evaluation, model), badges=badges(evaluation)),
    ]
    if score := evaluation.get("existing_score"):
        blocks.append(Line(score["verdict"]))
    for by, groups in _by_column(evaluation).items():
        figures = ((group["level"], group["performance"]) for group in groups)
        rows = [[name, tally(one["rows"]), estimate(one, "auc")] for name, one in figures]
        blocks.append(Table([by, "Rows", "AUC"], rows, (1,)))
    return blocks


def evaluation_blocks(evaluation: Json, model: Json) -> Iterator[Block]:
    own, warnings = evaluation["performance"], evaluation["warnings"]
    yield Line(who_was_measured(own, outcome_of(model)), "lead") if own else NO_FIGURES
    if shortfalls := [said(one) for one in warnings if one["code"] in SHORTFALLS]:
        advice = Line(
            "Look first at the columns that differ. If the file is sound, recalibrate the model "
            "or train on patients like these."
        )
        title = "Its risks are miscalibrated here"
        if any(one["code"] == "worse_than_card" for one in warnings):
            title = "It does clearly worse here than its card says"
        yield Section(title, [Bullets(shortfalls), advice], kind="alarm")
    yield from (Caution(said(one)) for one in warnings if one["code"] not in SHORTFALLS)
    if (differences := evaluation.get("differences")) is not None:
        found = (
            Bullets([*map(said, differences)], True) if differences else Line("None clearly does.")
        )
        yield Section("Columns that differ most from training", [found], kind="panel differences")
    if not own:
        return
    rivals, beside = rivals_of(evaluation), _beside_card(evaluation, model)
    simpler = dict(list(rivals.items())[1:])
    figures = performance_blocks(beside | simpler, len(beside), badges(evaluation))
    yield Section("How well it predicts", list(figures), kind="panel")
    yield from score_section(evaluation.get("existing_score"), own, model["decision_threshold"])
    if evaluation.get("comparison"):
        yield _comparison(evaluation["comparison"])
    for by, groups in _by_column(evaluation).items():
        yield Section(f"By {by}", list(groups_blocks(by, groups, own, "All rows")), kind="panel")
    yield from decision_section(rivals, model["decision_threshold"])


def evaluations_table(entries: Sequence[tuple[Text, Json]]) -> Table:
    """entries: each evaluation, after what to call it."""
    rows: list[list[Text]] = []
    for name, evaluation in entries:
        own, found = evaluation["performance"], badges(evaluation)
        figures = (with_badge(estimate(own, k), found.get(k)) if own else HIDDEN for k in LISTED)
        rows.append([name, tally(own and own["rows"]), *figures])
    header = ["Table", "Rows", *(MEASURES[key].name for key in LISTED)]
    return Table(header, rows, (1,), "evaluations", "stacked")


def badges(evaluation: Json) -> dict[str, str]:
    """Return a badge for each figure that a warning is about, by that figure's key."""
    found = {}
    for warning in evaluation["warnings"]:
        if badge := SHORTFALLS.get(warning["code"]):
            # One code covers two figures, and stored warnings tell them apart only by name.
            named = (
                key for key in LISTED if MEASURES[key].name.lower() in warning["message"].lower()
            )
            found[next(named, "observed_less_expected")] = badge
    return found


def _beside_card(evaluation: Json, model: Json) -> dict[str, Json]:
    card = model["card"]["performance"]
    return {"On this table": evaluation["performance"]} | ({"On its card": card} if card else {})


def _by_column(evaluation: Json) -> Mapping[str, list[Json]]:
    """A column's numbers come in their order, and not in that of their text."""
    columns: dict[str, list[Json]] = {}
    for group in sorted(evaluation["groups"], key=_as_number):
        columns.setdefault(group.get("by") or evaluation["by"], []).append(group)
    return columns


def _as_number(group: Json) -> tuple[bool, float]:
    try:
        return False, float(group["level"])
    except (TypeError, ValueError):
        return True, 0


def _comparison(found: Json) -> Section:
    own, gaps, rival = found["performance"], found["difference"], f"Version {found['version']}"
    auc = gaps["auc"] or {"low": 0, "high": 0}
    better = "This version" if auc["low"] > 0 else rival if auc["high"] < 0 else "Neither version"
    how = (
        f" Both were measured on the same {count(own['rows'], 'row')}, each at its own threshold. "
        "A difference is clear when its interval leaves out 0."
    )
    verdict = Line((Strong(f"{better} has a clearly higher AUC."), how))
    rivals = {"This version": own, rival: found["other"], "Difference": gaps}
    table = figures_table(rivals, COMPARED, name="comparison")
    return Section(f"Against {rival.lower()}", [verdict, table], kind="panel")
