"""What a committee asks of a model: its thresholds, its sites, and its rival."""

from collections.abc import Callable, Sequence

from refclass.app.cli.terminal import Json, heading, say, table
from refclass.core.present.figures import count, fixed, interval, number, percent

PATIENTS = 1000
USUAL_THRESHOLDS = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
FOREST_WIDTH = 21
COMPARED: dict[str, tuple[str, Callable[[float], str]]] = {
    "auc": ("AUC", fixed),
    "brier": ("Brier score", fixed),
    "error": ("error", percent),
    "sensitivity": ("sensitivity", percent),
    "specificity": ("specificity", percent),
}


def show_thresholds(figures: Json, own: float) -> None:
    """Show round thresholds, but not those at which nearly everyone or nobody is alerted."""
    rows, shown = figures["rows"], []
    for point in figures.get("decision_curve", ()):
        threshold, caught = point["threshold"], point["true_positives"]
        alerts = caught + point["false_positives"]
        if threshold == own or (threshold in USUAL_THRESHOLDS and 0 < alerts < 0.98 * rows):
            counts = (PATIENTS * n / rows for n in (alerts, caught, figures["positives"] - caught))
            benefits = (PATIENTS * point[name] for name in ("net_benefit", "treat_all"))
            label = f"{number(100 * threshold, 3)}%{' (in use)' * (threshold == own)}"
            shown.append([label, *(f"{value:z,.1f}" for value in (*counts, *benefits))])
    if shown:
        heading(f"By threshold, per {PATIENTS:,} patients")
        header = ["threshold", "alerts", "cases caught", "missed", "net benefit", "if all alerted"]
        table(header, shown, range(1, 6))


def show_validation(validation: Json) -> None:
    by, groups = validation["by"], validation["groups"]
    heading(f"Validation by {by}")
    header = [by, "rows", "positives", "AUC", f"0{0.5:^{FOREST_WIDTH - 2}}1"]
    table([*header, "observed less expected", "calibration slope"], map(_row, groups), range(1, 3))
    for remark in validation["notes"]:
        say(remark, indent=2)


def show_differences(differences: Sequence[Json]) -> None:
    heading("Columns that differ most from training")
    for found in differences:
        say(found["message"], indent=2)
    if not differences:
        say("None clearly does.", indent=2)


def show_comparison(version: int, comparison: Json) -> None:
    own, other, gaps = (comparison[part] for part in ("performance", "other", "difference"))
    names = [f"version {number}" for number in (version, comparison["version"])]
    heading(f"Against {names[1]}, on the same {count(own['rows'], 'row')}")
    rows = (
        [label, *(interval(part[name], write) for part in (own, other, gaps))]
        for name, (label, write) in COMPARED.items()
    )
    table(["with 95% intervals", *names, "difference"], rows)
    if auc := gaps["auc"]:
        better = names[0] if auc["low"] > 0 else names[1] if auc["high"] < 0 else "neither version"
        say(f"{better.capitalize()} has a clearly higher AUC.", indent=2)


def _row(group: Json) -> list[str]:
    found = group["performance"]
    calibration = found["calibration"]
    return [
        group["level"],
        f"{found['rows']:,}",
        f"{found['positives']:,}",
        interval(found["auc"], fixed),
        _whisker(found["auc"]),
        interval(calibration["observed_less_expected"], lambda share: f"{share:z.1%}"),
        interval(calibration["slope"], lambda slope: f"{slope:z.2f}"),
    ]


def _whisker(auc: Json | None) -> str:
    if auc is None:
        return ""
    low, at, high = (round(auc[part] * (FOREST_WIDTH - 1)) for part in ("low", "estimate", "high"))
    return f"{'.' * low}{'–' * (at - low)}●{'–' * (high - at)}".ljust(FOREST_WIDTH, ".")
