"""What acting on the risks is worth: decision curves, thresholds, and the score already in use."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from refclass.core.present.blocks import (
    Block,
    Estimate,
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
from refclass.core.present.figures import Json, fixed, number
from refclass.core.present.layout import as_text, as_tree
from refclass.core.present.markup import el
from refclass.core.present.performance import Rivals, repeating
from refclass.core.present.plot import BROAD, DOT, GUIDE, SERIES, Axis, Plot
from refclass.core.present.wording import by_when, level, rate_of

PATIENTS = 1000
USUAL_THRESHOLDS = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
BELOW_ZERO = 0.2  # of the highest net benefit: how far down the plot goes

Curve = Sequence[Json]


@dataclass(frozen=True)
class Yield:
    """What one threshold gives, as shares of all patients."""

    threshold: float
    alerts: float
    caught: float
    missed: float
    net_benefit: float
    treat_all: float

    @classmethod
    def at(cls, point: Json, figures: Json) -> "Yield":
        caught, wrong = point.get("true_positive_share"), point.get("false_positive_share")
        if caught is None or wrong is None:
            caught, wrong = (
                point[f"{side}_positives"] / figures["rows"] for side in ("true", "false")
            )
        missed, benefits = (
            max(rate_of(figures) - caught, 0),
            (point["net_benefit"], point["treat_all"]),
        )
        return cls(point["threshold"], caught + wrong, caught, missed, *benefits)

    @property
    def counts(self) -> dict[str, Number]:
        named = {
            "Alerts": self.alerts,
            "Cases caught": self.caught,
            "Cases missed": self.missed,
            "Net benefit": self.net_benefit,
        }
        return {name: _per_thousand(share) for name, share in named.items()}


def decision_section(rivals: Rivals, own: float) -> Iterator[Block]:
    """own: the model's threshold."""
    figures = next(iter(rivals.values()))
    if not figures.get("decision_curve"):
        return
    rows: list[list[Text]] = [
        [
            level(one.threshold) + " (in use)" * (one.threshold == own),
            *one.counts.values(),
            _per_thousand(one.treat_all),
        ]
        for one in _yields(figures)
        if one.threshold == own or (one.threshold in USUAL_THRESHOLDS and 0 < one.alerts < 0.98)
    ]
    header = ["Threshold", "Alerts", "Cases caught", "Missed", "Net benefit", "If all alerted"]
    curves = {name: one["decision_curve"] for name, one in rivals.items()}
    table: list[Block] = [
        Note(
            f"Per {PATIENTS:,} patients, with cases counted{by_when(figures) or ' as above'}. Net "
            "benefit is the cases caught, less the false alerts at the worth that the threshold "
            "gives them."
        ),
        Table(header, rows, range(1, 6), "thresholds"),
    ]
    beside = Group([_picture(curves, figures, own, marked=True), Slot("threshold")], "beside")
    yield Section("Which threshold to use", [beside, *table], kind="panel decisions")


def threshold_stops(figures: Json, own: float, recalibrated: Curve = ()) -> list[Json]:
    """Return each place of the page's slider: where its marker goes, and what it then says.

    recalibrated: the decision curve that recalibrating on these rows would give.
    """
    plot = _frame(figures, own)
    after = {point["threshold"]: Yield.at(point, figures) for point in recalibrated}
    stops = []
    for one in _yields(figures):
        then, when = after.get(one.threshold), by_when(figures)
        change = ". These figures hold for the risks as they are."
        if then:
            change = f": on this table, it would then give {then.counts['Alerts'].text} alerts."
        blocks: list[Block] = [
            Heading(f"At {level(one.threshold)}{when}, per {PATIENTS:,} patients"),
            Facts(list(one.counts.items()), "tiles"),
            Line(f"{worth(one.threshold)} {_verdict(one)}"),
            Note(f"Recalibrating changes every risk, and so what this number means{change}"),
        ]
        stops.append(
            {
                "threshold": one.threshold,
                "marker": plot.place(one.threshold, PATIENTS * one.net_benefit),
                "in_view": one.threshold <= plot.x.high,
                "spoken": " ".join(as_text(blocks[:2]).split()),
                "tree": as_tree(blocks, 3),
                "now": vars(one),
                "recalibrated": then and vars(then),
            }
        )
    return stops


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
    row: list[Text] = [f"AUC{by_when(figures)}"]
    row += [Estimate(score[key], fixed) for key in ("model_auc", "auc", "difference")]
    header = ["Measure", "This model", name, "Difference"]
    remarks = [
        "Both were measured on the same rows, and the difference’s interval is paired.",
        f"Lower values of {name} go with the outcome, so it was read that way."
        * score["lower_is_worse"],
        "Rows with no score were left out of both." * (score["blank"] != 0),
        "For its decision curve, the score was turned into a risk on these very rows.",
    ]
    blocks: list[Block] = [
        Line(Strong(score["verdict"])),
        Table(header, [row], name="existing score", kind="stacked"),
        Note(" ".join(filter(None, remarks))),
    ]
    if score["model_decision_curve"]:
        curves = {"This model": score["model_decision_curve"], name: score["decision_curve"]}
        blocks = [Group([Group(blocks), _picture(curves, figures, own)], "beside")]
    yield Section(f"Against {name}, the score in use", blocks, kind="panel")


def _yields(figures: Json) -> list[Yield]:
    return [Yield.at(point, figures) for point in figures.get("decision_curve", ())]


def _per_thousand(share: float) -> Number:
    value = PATIENTS * share
    return Number(f"{value:z,.{1 if 0 < abs(value) < 10 else 0}f}", value)


def _verdict(one: Yield) -> str:
    if one.net_benefit > max(one.treat_all, 0):
        return "Here the model does better than alerting everyone, or nobody."
    rival = "everyone" if one.treat_all > 0 else "nobody"
    return f"Here the model does no better than alerting {rival}."


def _frame(figures: Json, own: float) -> Plot:
    """The thresholds worth a look end soon after the last one at which anyone is alerted."""
    last = max([own, *(one.threshold for one in _yields(figures) if one.alerts)])
    end = next((end for end in (0.05, 0.1, 0.2, 0.4, 0.6, 0.8) if end >= last), 1)
    top = 1.05 * PATIENTS * rate_of(figures) or 1
    benefit = Axis(-BELOW_ZERO * top, top, f"Net benefit per {PATIENTS:,} patients")
    return Plot(Axis(0, end, f"Alert threshold{by_when(figures)}", True), benefit, 400, 210)


def _picture(
    curves: Mapping[str, Curve], figures: Json, own: float, marked: bool = False
) -> Picture:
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
    if marked:
        near = min(points(first, "net_benefit") or [(own, 0)], key=lambda at: abs(at[0] - own))
        x, y = plot.place(*near)
        plot.shapes.append(el("circle.marker", cx=x, cy=y, r=5.5, **DOT))
    caption = "A model helps where its curve lies above both grey lines."
    return repeating(plot.picture("Net benefit by threshold.", "Decision curve", caption))
