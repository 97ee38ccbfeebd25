"""What acting on the risks is worth: decision curves, thresholds, and the score already in use."""

from collections.abc import Iterator, Mapping, Sequence

from refclass.core.present.blocks import (
    Block,
    Facts,
    Group,
    Heading,
    Line,
    Note,
    Number,
    Picture,
    Section,
    Slot,
    Strong,
    Table,
    Text,
)
from refclass.core.present.figures import Json, number
from refclass.core.present.layout import as_text, as_tree
from refclass.core.present.naming import threshold_text
from refclass.core.present.performance import Rivals, figures_table
from refclass.core.present.plot import BROAD, DOT, GUIDE, SERIES, Axis, Plot
from refclass.core.present.wording import by_when, rate_of

PATIENTS = 1000
USUAL_THRESHOLDS = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
BELOW_ZERO = 0.2  # of the highest net benefit: how far down the plot goes

COUNTS = {
    "alerts": "Alerts",
    "caught": "Cases caught",
    "missed": "Cases missed",
    "net_benefit": "Net benefit",
}

Curve = Sequence[Json]


def decision_section(rivals: Rivals, own: float) -> Iterator[Block]:
    """own: the model's threshold."""
    figures = next(iter(rivals.values()))
    if not figures["decision_curve"]:
        return
    rows: list[list[Text]] = [
        [
            threshold_text(one["threshold"]) + " (in use)" * (one["threshold"] == own),
            *(_per_thousand(one[part]) for part in (*COUNTS, "treat_all")),
        ]
        for one in _yields(figures["decision_curve"], figures)
        if one["threshold"] == own
        or (one["threshold"] in USUAL_THRESHOLDS and 0 < one["alerts"] < 0.98)
    ]
    table = Table(
        ["Threshold", *COUNTS.values(), "If all alerted"], rows, range(1, 6), "thresholds"
    )
    how = Note(
        f"Per {PATIENTS:,} patients. Net benefit is the cases caught{by_when(figures)}, less the "
        "false alerts at the worth that the threshold gives them. The last column is the net "
        "benefit of alerting on everyone."
    )
    curves = {name: one["decision_curve"] for name, one in rivals.items()}
    beside = Group([_picture(curves, figures, own), Slot("threshold")], "beside")
    yield Section("Which threshold to use", [beside, table, how], kind="panel decisions")


def threshold_stops(figures: Json, own: float, recalibrated: Curve = ()) -> list[Json]:
    """Return each place of the page's slider: where its marker goes, and what it then says.

    recalibrated: the decision curve that recalibrating on these rows would give.
    """
    plot = _frame(figures, own)
    after = {one["threshold"]: one for one in _yields(recalibrated, figures)}

    def stop(now: Json) -> Json:
        threshold = now["threshold"]
        change = ". These figures hold for the risks as they are."
        if then := after.get(threshold):
            change = f": here it would then give {_per_thousand(then['alerts']).text} alerts."
        blocks: list[Block] = [
            Heading(f"At {threshold_text(threshold)}{by_when(figures)}, per {PATIENTS:,} patients"),
            Facts([(name, _per_thousand(now[part])) for part, name in COUNTS.items()], "tiles"),
            Line(f"{worth(threshold)} {_verdict(now)}"),
            Note(f"Recalibrating changes every risk, and so what this threshold means{change}"),
        ]
        return {
            "now": now,
            "recalibrated": then,
            "marker": threshold <= plot.x.high
            and plot.place(threshold, PATIENTS * now["net_benefit"]),
            "spoken": " ".join(as_text(blocks[:2]).split()),
            "tree": as_tree(blocks, 3),
        }

    return list(map(stop, _yields(figures["decision_curve"], figures)))


def worth(threshold: float) -> str:
    odds = threshold / (1 - threshold)
    if odds > 1:
        return (
            f"This threshold says that one false alert is as bad as {number(odds, 2)} missed cases."
        )
    alerts = f"{number(1 / odds, 2)} false alert{'' if number(odds, 2) == '1' else 's'}"
    return f"This threshold says that catching one case is worth {alerts}."


def score_section(score: Json | None, figures: Json, own: float) -> Iterator[Block]:
    """Yield the comparison with a score that is already in use."""
    if not score:
        return
    name = score["column"]
    aucs = {"This model": "model_auc", name: "auc", "Difference": "difference"}
    rivals = {title: figures | {"auc": score[key]} for title, key in aucs.items()}
    remarks = [
        "Both were measured on the same rows, and the difference’s interval is paired.",
        f"Lower values of {name} go with the outcome, so it was read that way."
        * score["lower_is_worse"],
        "Rows with no score were left out of both." * (score["blank"] != 0),
        "For its decision curve, the score was turned into a risk on these very rows.",
    ]
    blocks: list[Block] = [
        Line(Strong(score["verdict"])),
        figures_table(rivals, ["auc"], name="existing score"),
        Note(" ".join(filter(None, remarks))),
    ]
    if score["model_decision_curve"]:
        curves = {"This model": score["model_decision_curve"], name: score["decision_curve"]}
        blocks = [Group([Group(blocks), _picture(curves, figures, own)], "beside")]
    yield Section(f"Against {name}, the score in use", blocks, kind="panel")


def _yields(curve: Curve, figures: Json) -> Iterator[Json]:
    """Yield what each threshold gives, as shares of all patients. Format 2 stored only counts."""
    for point in curve:
        caught, wrong = point["true_positive_share"], point["false_positive_share"]
        if caught is None:
            caught, wrong = (point[f"{s}_positives"] / figures["rows"] for s in ("true", "false"))
        missed = max(rate_of(figures) - caught, 0)
        yield point | {"alerts": caught + wrong, "caught": caught, "missed": missed}


def _per_thousand(share: float) -> Number:
    value = PATIENTS * share
    return Number(f"{value:z,.{1 if 0 < abs(value) < 10 else 0}f}", value)


def _verdict(point: Json) -> str:
    if point["net_benefit"] > max(point["treat_all"], 0):
        return "Here the model does better than alerting everyone, or nobody."
    rival = "everyone" if point["treat_all"] > 0 else "nobody"
    return f"Here the model does no better than alerting {rival}."


def _frame(figures: Json, own: float) -> Plot:
    """The thresholds worth a look end soon after the last one at which anyone is alerted."""
    alerting = (one for one in _yields(figures["decision_curve"], figures) if one["alerts"])
    last = max([own, *(one["threshold"] for one in alerting)])
    end = next((end for end in (0.05, 0.1, 0.2, 0.4, 0.6, 0.8) if end >= last), 1)
    top = 1.05 * PATIENTS * rate_of(figures) or 1
    benefit = Axis(-BELOW_ZERO * top, top, f"Net benefit per {PATIENTS:,} patients")
    return Plot(Axis(0, end, f"Alert threshold{by_when(figures)}", True), benefit, 400, 210)


def _picture(curves: Mapping[str, Curve], figures: Json, own: float) -> Picture:
    plot, first = _frame(figures, own), next(iter(curves.values()))

    def points(curve: Curve, part: str) -> list[tuple[float, float]]:
        return [
            (p["threshold"], PATIENTS * p[part]) for p in curve if p["threshold"] <= plot.x.high
        ]

    everyone = points(first, "treat_all")
    in_sight = sum(benefit >= plot.y.low for _, benefit in everyone) + 1
    for (name, curve), style in zip(curves.items(), SERIES, strict=False):
        plot.line(points(curve, "net_benefit"), style, name)
    plot.line(everyone[:in_sight], BROAD, "Alert everyone")
    plot.line([(0, 0), (1, 0)], GUIDE, "Alert nobody")
    near = min(points(first, "net_benefit") or [(own, 0)], key=lambda at: abs(at[0] - own))
    plot.points([near], {**DOT, "class": "marker"})
    caption = "A model helps where its curve lies above both grey lines."
    return plot.picture("Net benefit by threshold.", "Decision curve", caption, repeats=True)
