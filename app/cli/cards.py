"""A model's card, and the same figures on another dataset."""

from collections.abc import Callable

from refclass.app.cli.findings import show_findings
from refclass.app.cli.terminal import Json, heading, say, say_warning, table
from refclass.app.cli.validation import (
    show_comparison,
    show_differences,
    show_thresholds,
    show_validation,
)
from refclass.app.cli.wording import for_the_command_line
from refclass.core.present.answer import READABLE_TERMS, variable
from refclass.core.present.figures import count, fixed, interval, number, percent, version_name

MOST_FINDINGS = 5  # so that the figures stay in sight; `models findings` has them all
MOST_GROUPS = 10  # of a screening report, which has the worst first
BASELINES = {
    "logistic_regression": "logistic regression",
    "best_sparse_rule": "best single rule",
    "before_recalibration": "before recalibration",
}
FIGURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "error": ("error", percent),
    "sensitivity": ("sensitivity", percent),
    "specificity": ("specificity", percent),
    "positive_predictive_value": ("positive predictive value", percent),
    "negative_predictive_value": ("negative predictive value", percent),
    "auc": ("AUC", fixed),
    "brier": ("Brier score", fixed),
}
BY_GROUP = ("error", "sensitivity", "specificity", "auc")


def show_card(model: Json, findings: Json | None) -> None:
    card, live = model["card"], model["version"] == model["live_version"]
    say(f"{version_name(model)}: {model['kind']}, {'live' if live else 'not live'}", "bold")
    say(
        f"It gives the risk that {model['target']} is {model['positive_label']}, from "
        f"{count(len(model['columns']), 'column')}. The decision threshold is "
        f"{percent(model['decision_threshold'])}."
    )
    told = {finding["message"] for finding in findings["items"]} if findings else set()
    _show_warnings([warning for warning in card["warnings"] if warning["message"] not in told])
    if findings:
        show_findings(findings, MOST_FINDINGS)
    if model.get("rule"):
        _show_rule(model["rule"], model["positive_label"])
    title = f"Out of fold, in {card['folds']} folds" if card["folds"] else "On the local table"
    _show_figures(title, card["performance"], _baselines(card))
    for remark in card["notes"]:
        say()
        say(remark, indent=2)
    if card.get("validation"):
        show_validation(card["validation"])
    show_thresholds(card["performance"], model["decision_threshold"])
    if card["screening"]:
        _show_screening(card["screening"], model["options"]["report_by"])


def show_evaluation(model: Json, evaluation: Json) -> None:
    say(version_name(model), "bold")
    _show_warnings(evaluation["warnings"])
    beside = {"on its card": model["card"]["performance"], **_baselines(evaluation)}
    _show_figures("On this dataset", evaluation["performance"], beside)
    if evaluation.get("comparison"):
        show_comparison(model["version"], evaluation["comparison"])
    if evaluation.get("differences") is not None:
        show_differences(evaluation["differences"])
    show_thresholds(evaluation["performance"], model["decision_threshold"])
    if evaluation["groups"]:
        heading(f"By {evaluation['by']}")
        header = [evaluation["by"], "rows", "positives", *(FIGURES[name][0] for name in BY_GROUP)]
        table(header, map(_group_row, evaluation["groups"]), range(1, 3))


def _show_warnings(warnings: list[Json]) -> None:
    for warning in warnings:
        say_warning(for_the_command_line(warning["message"]))


def _show_rule(rule: Json, positive_label: str) -> None:
    heading("Rule")
    if len(rule["terms"]) <= READABLE_TERMS:
        return say(rule["text"], indent=2)
    threshold = number(rule["threshold"], 6)
    say(f"{positive_label} if the sum of weight × value reaches {threshold}.", indent=2)
    rows = ([variable(t), number(t["weight"], 6), number(t["fill"], 6)] for t in rule["terms"])
    table(["variable", "weight", "typical value"], rows, range(1, 3))


def _baselines(report: Json) -> Json:
    return {BASELINES.get(b["name"], b["name"]): b["performance"] for b in report["baselines"]}


def _show_figures(title: str, own: Json, others: Json) -> None:
    compared = {"this model": own, **others}
    rows = [
        [label, *(interval(figures[name], write) for figures in compared.values())]
        for name, (label, write) in FIGURES.items()
    ]
    slopes = (interval(figures["calibration"]["slope"], fixed) for figures in compared.values())
    patients = f" of {count(own['patients'], 'patient')}" if own.get("patients") else ""
    heading(f"{title}: {count(own['rows'], 'row')}{patients}, {own['positives']:,} positive")
    table(["with 95% intervals", *compared], [*rows, ["calibration slope", *slopes]])


def _group_row(group: Json) -> list[str]:
    found = group["performance"]
    figures = (interval(found[name], FIGURES[name][1]) for name in BY_GROUP)
    return [group["level"], f"{found['rows']:,}", f"{found['positives']:,}", *figures]


def _show_screening(report: Json, by: str | None) -> None:
    heading("Screening")
    say(
        f"{percent(report['weight_removed'])} of the weight was removed, and "
        f"{report['rows_left_out']:,} of {count(report['rows'], 'row')} left out. The variance "
        f"went from {number(report['variance_before'])} to {number(report['variance_after'])}.",
        indent=2,
    )
    if report["duality_gap"] is not None:
        say(f"The solver's duality gap is {number(report['duality_gap'], 2)}.", indent=2)
    say(report["note"], indent=2)
    if groups := report["by_group"]:
        say()
        rows = (
            [g["group"], f"{g['rows']:,}", f"{g['rows_left_out']:,}", percent(g["weight_removed"])]
            for g in groups[:MOST_GROUPS]
        )
        table([by or "", "rows", "left out", "weight removed"], rows, range(1, 4))
        if len(groups) > MOST_GROUPS:
            say(f"--json gives the other {len(groups) - MOST_GROUPS:,}.", indent=2)
