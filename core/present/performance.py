"""How well a model predicts: its figures beside its rivals', its plots, and its groups."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from refclass.core.present.blocks import (
    Badge,
    Block,
    Drawn,
    Estimate,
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
from refclass.core.present.figures import Json, count, fixed, number, percent
from refclass.core.present.markup import el
from refclass.core.present.plot import DOT, GUIDE, MAIN, SERIES, Axis, Plot, stroke
from refclass.core.present.wording import (
    by_when,
    gap,
    gloss,
    hundredths,
    rate_of,
    tally,
)

Rivals = Mapping[str, Json]
"""Figures by the name of what they are of, the model's own first."""

BASELINES = {
    "logistic_regression": "Logistic regression",
    "best_sparse_rule": "Best single rule",
    "points_chart": "Points chart",
    "before_recalibration": "Before recalibration",
}
MOST_NAMED = 8  # of the groups that have no figures; a longer list reads like one of patients
NO_FIGURES = gap("No figures.", f"Fewer than {LEAST} of these patients had one of the outcomes.")


@dataclass(frozen=True)
class Measure:
    name: str
    meaning: str
    write: Callable[[float], str] = percent
    under: str | None = None
    """The part of the figures that holds it, if they do not hold it themselves."""


def _gap(share: float) -> str:
    return f"{share:+z.1%}"


MEASURES = {
    "auc": Measure("AUC", "1 is perfect, 0.5 is chance", fixed),
    "c_index": Measure("Uno’s C", "Earlier events have higher risks", fixed, "follow_up"),
    "slope": Measure(
        "Calibration slope", "Under 1, risks are too extreme", hundredths, "calibration"
    ),
    "observed_less_expected": Measure(
        "Observed less expected", "Over 0, risks are too low", _gap, "calibration"
    ),
    "brier": Measure("Brier score", "Lower is better", fixed),
    "error": Measure("Error", "Predictions that were wrong"),
    "sensitivity": Measure("Sensitivity", "Cases that it caught"),
    "specificity": Measure("Specificity", "Non-cases that it cleared"),
    "positive_predictive_value": Measure("Positive predictive value", "Alerts that were right"),
    "negative_predictive_value": Measure("Negative predictive value", "All-clears that were right"),
}


def estimate(figures: Json, key: str) -> Estimate:
    measure = MEASURES[key]
    holder = (figures.get(measure.under) or {}) if measure.under else figures
    return Estimate(holder.get(key), measure.write)


def rivals_of(measured: Json, name: str = "This model") -> dict[str, Json]:
    """measured: a card or an evaluation."""
    others = {BASELINES.get(b["name"], b["name"]): b["performance"] for b in measured["baselines"]}
    return {name: measured["performance"], **others}


def who_was_measured(figures: Json, outcome: str) -> str:
    rows, cases, rate = figures["rows"], figures["positives"], percent(rate_of(figures))
    text = f"Of {count(rows, 'patient')}, {cases:,} were cases ({outcome})"
    if patients := figures["patients"]:
        text = f"Of {rows:,} rows from {patients:,} patients, {cases:,} rows were cases ({outcome})"
    if figures["weighted"]:
        return f"{text}. They are weighted to a rate of {rate}."
    allowed = " once those who left early are allowed for" * bool(figures["follow_up"])
    return f"{text}: {rate}{allowed}."


def figures_table(
    rivals: Rivals,
    keys: Sequence[str] = tuple(MEASURES),
    badges: Mapping[str, str] | None = None,
    name: str = "performance",
) -> Table:
    """badges: a warning for some of the first rival's figures, by their keys."""
    own, rows = next(iter(rivals.values())), []
    for key in keys:
        if key != "c_index" or own["follow_up"]:
            first, *others = (estimate(figures, key) for figures in rivals.values())
            title = (MEASURES[key].name, gloss(MEASURES[key].meaning))
            rows.append([title, with_badge(first, (badges or {}).get(key)), *others])
    return Table([f"Measure{by_when(own)}", *rivals], rows, name=name, kind="stacked")


def with_badge(figure: Text, badge: str | None) -> Text:
    return (figure, " ", Badge(badge)) if badge else figure


def performance_blocks(
    rivals: Rivals,
    drawn: int | None = None,
    badges: Mapping[str, str] | None = None,
    notes: Sequence[str] = (),
) -> Iterator[Block]:
    """drawn: how many of the rivals have their ROC curve shown. By default, all."""
    own = next(iter(rivals.values()))
    plots = [calibration_picture(own)] if own["calibration"]["bins"] else []
    if own["roc"]:
        plots.insert(0, _roc(dict(list(rivals.items())[:drawn])))
    yield figures_table(rivals, badges=badges)
    yield Note(" ".join(["Ranges are 95% intervals.", *notes]))
    yield Group(plots, "multiples squares")
    if own.get("follow_up"):
        yield Section("Follow-up", list(_follow_up(own["follow_up"], by_when(own))))


def calibration_picture(figures: Json) -> Picture:
    bins, when = figures["calibration"]["bins"], by_when(figures)
    highest = max(value for one in bins for value in (one["mean_risk"], one["observed"]["high"]))
    top = next((end for end in (0.05, 0.1, 0.2, 0.4, 0.6, 0.8) if highest <= end), 1)
    plot = Plot(Axis(0, top, f"Predicted risk{when}", True), Axis(0, top, "Observed", True))
    plot.line([(0, 0), (top, top)], GUIDE)
    for one in bins:
        plot.whisker(*((one["mean_risk"], one["observed"][end]) for end in ("low", "high")))
    points = [(one["mean_risk"], one["observed"]["estimate"]) for one in bins]
    plot.points(points)
    pairs = ", ".join(f"{percent(risk, 0)} against {percent(seen, 0)}" for risk, seen in points)
    caption = "Each dot is a group of like risk. True risks lie on the diagonal."
    return plot.picture(
        f"Predicted and observed risk: {pairs}.", "Calibration", caption, repeats=True
    )


def groups_blocks(by: str, groups: Sequence[Json], whole: Json, name: str) -> Iterator[Block]:
    """Yield a forest plot, as a table. whole, name: the figures of all rows, which come last."""
    shown = [(group["level"], group["performance"]) for group in groups if group["performance"]]
    keys = ("auc", "observed_less_expected", "slope", "sensitivity", "specificity")
    header: list[Text] = [by, "Rows", f"Cases{by_when(whole)}", *(MEASURES[k].name for k in keys)]
    header.insert(4, gloss("AUC from 0.4 to 1"))
    rows = []
    for title, figures in [*shown, (name, whole)]:
        row: list[Text] = [title, tally(figures["rows"]), tally(figures["positives"])]
        row += [estimate(figures, key) for key in keys[:3]]
        row += [Estimate(figures[key], lambda share: percent(share, 0)) for key in keys[3:]]
        rows.append([*row[:4], _whisker(figures["auc"], whole["auc"]), *row[4:]])
    if shown:
        yield Table(header, rows, (1, 2), f"by {by}", "forest stacked summed")
    if hidden := [group["level"] for group in groups if not group["performance"]]:
        names = ", ".join(filter(None, hidden)) if len(hidden) <= MOST_NAMED else ""
        which = names and f"{': ' if all(hidden) else ', including '}{names}"
        yield Note(
            f"No figures are given for {count(len(hidden), 'group')}{which}. "
            f"Each has fewer than {LEAST} patients of one outcome, or would give such a count away."
        )


def _roc(rivals: Rivals) -> Picture:
    drawn = [(name, figures) for name, figures in rivals.items() if figures["roc"]]
    plot = Plot(Axis(0, 1, "False alerts among non-cases", True), Axis(0, 1, "Sensitivity", True))
    plot.line([(0, 0), (1, 1)], GUIDE)
    for (name, figures), style in zip(drawn, SERIES, strict=False):
        plot.line(
            [(p["false_positive_rate"], p["sensitivity"]) for p in figures["roc"]], style, name
        )
    own = drawn[0][1]
    if own["sensitivity"] and own["specificity"]:
        at = 1 - own["specificity"]["estimate"], own["sensitivity"]["estimate"]
        plot.points([at], name="At its threshold")
    areas = ", ".join(f"{name} {hundredths(figures['auc']['estimate'])}" for name, figures in drawn)
    return plot.picture(f"ROC curves, with their areas: {areas}.", "ROC curve", repeats=True)


def _follow_up(found: Json, when: str) -> Iterator[Block]:
    unit, median = found["time_unit"] or "", found["median_follow_up"]
    ends = {
        "events": "had the event at any time",
        "censored": "left before the horizon with their outcome unknown",
        "competing": f"had a competing event{when}",
    }
    told = [
        f"{'a few' if found[end] is None else tally(found[end]).text} {what}"
        for end, what in ends.items()
        if found[end] != 0 and (found[end] or end != "events")
    ]
    if told:
        yield Line(f"Of these rows, {'; '.join(told)}.")
    if median:
        yield Line(f"The median follow-up is {number(median, 3)} {unit}".rstrip() + ".")
    if found["censoring_depends_on_risk"]:
        yield Note("Those who left early differed in risk from the rest. The figures allow for it.")
    times = found["at_risk"]
    top = min(1, 1.1 * max((one["risk"]["high"] for one in times), default=0)) or 1
    title = f"Time ({unit})" if unit else "Time"
    plot = Plot(Axis(0, found["horizon"], title), Axis(0, top, "Observed risk", True), 380, 170)
    plot.band((one["time"], one["risk"]["low"], one["risk"]["high"]) for one in times)
    plot.line((one["time"], one["risk"]["estimate"]) for one in times)
    rows: list[list[Text]] = [
        [Number(number(one["time"]), one["time"]), tally(one["at_risk"]), Estimate(one["risk"])]
        for one in times
    ]
    table = Table([title, "At risk", "Observed risk by then"], rows, (1,), "numbers at risk")
    yield Group([table, plot.picture("Observed risk over time.", repeats=True)], "beside")


def _whisker(auc: Json | None, whole: Json | None) -> Text:
    if not (auc and whole):
        return ""
    axis, width, letters = Axis(0.4, 1), 120, 12
    shares = [axis.share(auc[part]) for part in ("low", "estimate", "high")]
    low, at, high = (width * share for share in shares)
    shapes = (
        stroke(f"M0 13H{width}M{width * axis.share(whole['estimate']):.1f} 0v26", GUIDE),
        stroke(f"M{low:.1f} 13H{high:.1f}", MAIN),
        el("circle", cx=at, cy=13, r=4.5, **DOT),
    )
    left, dot, right = (round(letters * share) for share in shares)
    text = f"{'.' * left}{'–' * (dot - left)}●{'–' * (right - dot)}".ljust(letters + 1, ".")
    return Drawn(el("svg", shapes, width=width, height=26, aria_hidden="true"), text)
