"""A version's monitor: what has changed, the totals, and the figures over time."""

import math
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from operator import itemgetter

from refclass.core.present.blocks import (
    Aside,
    Badge,
    Block,
    Bullets,
    Estimate,
    Facts,
    Group,
    Line,
    Note,
    Picture,
    Section,
    Slot,
    Strong,
    Table,
    Text,
    said,
)
from refclass.core.present.figures import Json, count, percent
from refclass.core.present.naming import within
from refclass.core.present.plot import BLUE, HOLLOW, Axis, Plot

CHANGES = {"positive_share": "alert rate", "calibration": "calibration", "auc": "AUC"}
LOOKS_FOR = (
    "The monitor looks for a shift, another unit, a new level or more blanks in each column, and "
    "for a change in the alert rate, the calibration or the AUC."
)
LEAST_ANSWERS = 30  # the shortest window that the monitor tests
WIDTH, HEIGHT, HEADROOM, DATES = 380, 150, 1.08, 4

Pick = Callable[[Json], Json | None]


def monitor_blocks(found: Json) -> list[Block]:
    """found: a `Monitor`. The page fills the slots `revise` and `period`."""
    cards: list[Block] = []
    if any(found["cards"].values()):
        told = "Clinicians accepted {accepted:,} of its CDS cards, and overrode {overridden:,}."
        cards.append(Line(told.format(**found["cards"])))
    if found["keep_days"] is None:
        return cards
    title = f"In the last {count(found['keep_days'], 'day')}"
    note = Note(
        "The alert rate is the share of answers at or above the alert threshold. Ranges are 95% "
        "intervals."
    )
    totals = Section(title, [Facts(list(_totals(found))), *cards, note], kind="panel")
    return [_alerts(found), totals, *([_over_time(found)] if found["periods"] else [])]


def _alerts(found: Json) -> Section:
    alerts, notes = found["alerts"], [Note(note) for note in found["notes"]]
    if not alerts:
        few = found["predictions"] < LEAST_ANSWERS
        title = "Too few answers to judge" if few else "No change was found"
        return Section(title, [Line(LOOKS_FOR, "prose"), *notes], kind="panel")
    items = Bullets([(said(alert), *_effect(alert["effect"])) for alert in alerts])
    revise = [Slot("revise") for alert in alerts if alert["code"] == "calibration"]
    return Section("What has changed", [items, *revise, *notes], kind="alarm")


def _effect(share: float | None) -> tuple[Text, ...]:
    if share is None:
        return ()
    moves = f"It moves a patient's risk by about {100 * share:.0f} in 100."
    return " ", Aside(moves if share >= 0.01 else "It hardly moves the risk.")


def _totals(found: Json) -> Iterator[tuple[str, Text]]:
    def marked(figure: Text, is_marked: bool, badge: str) -> Text:
        return (figure, " ", Badge(badge)) if is_marked else figure

    codes, linked = {alert["code"] for alert in found["alerts"]}, found["with_outcome"]
    yield "Answers", Strong(f"{found['predictions']:,}")
    share = Estimate(found["positive_share"])
    yield "Alert rate", marked(share, "positive_share" in codes, "Has changed")
    is_partial = linked > 0 and not found["outcomes_complete"]
    yield "With an outcome", marked(Strong(f"{linked:,}"), is_partial, "Incomplete")
    if observed := _observed(found):
        when = f" {within(found['horizon'], found['time_unit'])}" if found["horizon"] else ""
        rate = marked(Estimate(observed), "calibration" in codes, "Not as expected")
        yield f"Observed{when}", rate
        yield "Expected", Strong(percent(found["expected"]))
    if auc := _auc(found):
        yield "AUC", marked(Estimate(auc, _score), "auc" in codes, "Worse than the card")
    if follow_up := (found["performance"] or {}).get("follow_up"):
        yield "Censored before then", Strong(f"{follow_up['censored']:,}")


def _over_time(found: Json) -> Section:
    periods, card, length = found["periods"], found["card"], found["period"]
    step, style = math.ceil(len(periods) / DATES), "%b %Y" if length == "month" else "%d %b"
    dates = [
        f"{date.fromisoformat(period['start']):{style}}" if at % step == step // 2 else ""
        for at, period in enumerate(periods)
    ]
    days = Axis(-0.5, len(periods) - 0.5, names=dates)

    def expected(period: Json) -> Json | None:
        """The card's interval for observed less expected, laid about the period's mean risk."""
        bias = card["observed_less_expected"]
        return _observed(period) and {
            end: period["expected"] + bias[end] for end in ("low", "high")
        }

    def over(title: str, figure: Pick, band: Pick, dots: str, bands: str) -> Picture:
        pairs = [(figure(period), band(period)) for period in periods]
        plot = _series(days, pairs, dots, bands, is_share=figure is not _auc)
        return plot.picture("", f"{title} by {length}")

    volumes = [period["predictions"] for period in periods]
    answers = Plot(days, Axis(0, HEADROOM * max(5, *volumes)), WIDTH, HEIGHT)
    answers.bars((((at - 0.4, 0), (at + 0.4, n)) for at, n in enumerate(volumes)), {"fill": BLUE})
    on_card = "In use", "On the card"
    rates = itemgetter("positive_share"), lambda _: card["positive_share"]
    pictures = [answers.picture("", f"Answers by {length}"), over("Alert rate", *rates, *on_card)]
    if any(map(_observed, periods)):
        names = "Observed", "Expected, within the card's error"
        pictures.append(over("Observed against expected", _observed, expected, *names))
    if any(map(_auc, periods)):
        pictures.append(over("AUC", _auc, lambda _: card["auc"], *on_card))
    table = Section(f"Figures by {length}", [_table(found)], folded=True)
    return Section("Over time", [Slot("period"), Group(pictures, "beside"), table], kind="panel")


def _series(
    days: Axis,
    pairs: Sequence[tuple[Json | None, Json | None]],
    dots: str,
    bands: str,
    is_share: bool,
) -> Plot:
    """pairs: each period's figure, and the band in which the card leads one to expect it."""
    ends = [one[end] for pair in pairs for one in pair if one for end in ("low", "high")]
    up = Axis(0, min(1, HEADROOM * max([0.05, *ends])), in_percent=True)
    plot = Plot(days, up if is_share else Axis(min([0.45, *ends]), 1), WIDTH, HEIGHT)
    spans = [
        ((at - 0.5, band["low"]), (at + 0.5, band["high"]))
        for at, (_, band) in enumerate(pairs)
        if band
    ]
    plot.bars(spans, {"fill": HOLLOW["fill"], "shape_rendering": "crispEdges"}, bands)
    figures = [(at, figure) for at, (figure, _) in enumerate(pairs) if figure]
    for at, figure in figures:
        plot.whisker((at, figure["low"]), (at, figure["high"]))
    plot.points(((at, figure["estimate"]) for at, figure in figures), name=dots)
    return plot


def _table(found: Json) -> Table:
    header = ["From (UTC)", "Answers", "Alert rate", "Outcomes", "Observed", "Expected", "AUC"]
    rows: list[list[Text]] = [
        [
            period["start"],
            f"{period['predictions']:,}",
            percent(period["positive_share"]["estimate"]) if period["positive_share"] else "",
            f"{period['with_outcome']:,}",
            Estimate(_observed(period)),
            percent(period["expected"]) if _observed(period) else "",
            Estimate(_auc(period), _score),
            ", ".join(
                dict.fromkeys(one["feature"] or CHANGES[one["code"]] for one in period["alerts"])
            ),
        ]
        for period in reversed(found["periods"])
    ]
    share, auc = Estimate(found["card"]["positive_share"]), Estimate(found["card"]["auc"], _score)
    rows.append(["On the card", "", share, "", "", "", auc, ""])
    return Table([*header, "Changes"], rows, range(1, 7), f"Figures by {found['period']}", "summed")


def _observed(figures: Json) -> Json | None:
    """Incomplete outcomes may be the cases alone, so their rate is not shown."""
    return figures["observed"] if figures["outcomes_complete"] else None


def _auc(figures: Json) -> Json | None:
    auc: Json | None = (figures["performance"] or {}).get("auc")
    return auc


def _score(auc: float) -> str:
    return f"{auc:.2f}"
