"""The words and numbers that a model's card, chart, evaluations and report share."""

from datetime import datetime

from refclass.core.present.blocks import Drawn, Line, Number, Strong
from refclass.core.present.figures import Json
from refclass.core.present.markup import el
from refclass.core.present.naming import outcome_name, within

HIDDEN = "hidden"
# What the page's controls are called, and so the options in a card or a report.
OPTIONS = {
    "header_row": "Line with the column names",
    "positive_label": "Give the risk of",
    "id_column": "Column that names each row",
    "group_column": "Column that names each patient",
    "report_by": "Compare groups by",
    "validate_by": "Validate by",
    "max_noise_rate": "Rows that may be wrong",
    "decision_threshold": "Alert threshold",
    "min_sensitivity": "Sensitivity",
    "sparsity": "Variables in a rule",
    "class_terms": "Variables that define a class",
    "missing_values": "Values that mean not measured",
    "target": "Outcome column",
    "type": "Type",
    "exact": "Keep every spelling apart",
    "known_in_advance": "Known at the time of prediction",
    "min": "Refuse values under",
    "max": "Refuse values over",
    "unit": "Unit",
    "direction": "As the value rises, the risk",
    "words_missing": "Words mean not measured",
    "hidden_rows": "Hidden rows",
    "remedy": "Set aside what looks wrong",
    "encoding": "Encoding",
    "separator": "Separator",
    "decimal": "Decimal mark",
    "sheet": "Workbook sheet",
    "by": "Also by each level of",
    "compare_with": "Compare with",
    "reference_column": "Column of references",
    "label_column": "Column of outcomes",
    "dataset_id": "Table",
    "time_column": "Follow-up",
    "start_column": "Start date",
    "horizon": "Horizon",
    "time_unit": "Unit of time",
    "competing_labels": "Competing events",
    "chart_lines": "Lines in the points chart",
    "max_columns": "Most columns",
    "existing_score": "Score already in use",
    "outcome_rate": "Outcome rate in the population",
}
SHARES = ("decision_threshold", "min_sensitivity", "max_noise_rate", "outcome_rate")
_DEEDS = {
    "described": "Statement changed",
    "hook_saved": "Hook saved",
    "hook_removed": "Hook removed",
    "ledger_deleted": "Ledger deleted",
}


def outcome_of(model: Json) -> str:
    """Return what follows "the risk of". model: a version's description."""
    declared = (model["options"].get("columns") or {}).get(model["target"], {})
    name = declared.get("label") or model["target"]
    return outcome_name(name, model["positive_label"], model.get("horizon"), model.get("time_unit"))


def by_when(figures: Json) -> str:
    """Return " within 5 years" for censored figures, and nothing for others."""
    found = figures.get("follow_up")
    return f" {within(found['horizon'], found['time_unit'])}" if found else ""


def column_title(column: Json) -> str:
    title, unit = column.get("label") or column["name"], column.get("unit")
    return f"{title} ({unit})" if unit and f"({unit})" not in title else str(title)


def rate_of(figures: Json) -> float:
    """Return the outcome's rate. Before weights and censoring, it was not stored."""
    found = figures.get("rate")
    return float(found["estimate"] if found else figures["positives"] / figures["rows"])


def deed(event: Json) -> str:
    """Return an event of a model's history, in words."""
    action, version, earlier = event["action"], event["version"], event["from_version"]
    if action in _DEEDS:
        return _DEEDS[action] + (f" for version {version}" if version else "")
    if action == "promoted":
        return f"Version {version} made live" + (f", in place of {earlier}" if earlier else "")
    return f"Version {version} {action}" + (f" from {earlier}" if earlier else "")


def day(moment: datetime) -> str:
    return f"{moment.day} {moment:%B %Y}"


def hundredths(value: float) -> str:
    return f"{value:z.2f}"


def tally(amount: int | None) -> Number:
    return Number(HIDDEN if amount is None else f"{amount:,}", amount)


def gloss(text: str) -> Drawn:
    """Return a few words of help, for which a terminal's table has no room."""
    return Drawn(el("span.hint", f" {text}"))


def gap(opening: str, text: str) -> Line:
    """Return the mark of something that is unknown or withheld."""
    return Line((Strong(opening), f" {text}"), "gap")
