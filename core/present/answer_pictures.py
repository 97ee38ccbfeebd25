"""The drawings in an answer. Each is made from the answer's own figures, so none can disagree."""

import math
from collections.abc import Sequence
from itertools import islice, pairwise

from refclass.core.present.blocks import Drawn, Picture
from refclass.core.present.figures import Json, bar, percent
from refclass.core.present.markup import Element, el
from refclass.core.present.naming import risk_text, within
from refclass.core.present.plot import (
    BLUE,
    FILLED,
    GREY,
    GUIDE,
    HOLLOW,
    MAIN,
    ORANGE,
    SECOND,
    THIRD,
    Axis,
    Plot,
    Style,
    canvas,
    lettering,
    stroke,
    swatch,
)

ENDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)  # of a scale of risks
GAUGE_WIDTH, LANE_WIDTH, LANE_HEIGHT = 320, 110, 16
LEAST_POINTS = 2  # a lane's least span, so that small effects do not look large
MOST_ICONS, ICON_WIDTH, ICON_HEIGHT = 100, 14, 18
FADED: Style = {"fill": GREY, "fill_opacity": 0.5}
PERSON = "m0-7a3 3 0 1 0 .01 0zm-5 14v-3a4 4 0 0 1 4-4h2a4 4 0 0 1 4 4v3z"


def gauge(answer: Json, with_risk: bool) -> Picture:
    """Draw the risk and its interval beside the threshold, on a scale that suits them."""
    risk, limit = answer["risk"], answer["decision_threshold"]
    doubt = answer.get("risk_interval") or {"low": risk, "high": risk}
    end = next((end for end in ENDS if end >= max(doubt["high"], 2 * limit)), 1.0)
    low, high, own, cut = (
        GAUGE_WIDTH * at / end for at in (doubt["low"], doubt["high"], risk, limit)
    )
    tone = GREY if not with_risk else ORANGE if risk >= limit else BLUE
    shapes = (
        el("rect", y=-4, width=GAUGE_WIDTH, height=8, rx=4, fill=GREY, fill_opacity=0.25),
        el("rect", x=low, y=-4, width=high - low, height=8, fill=tone, fill_opacity=0.55),
        stroke(f"M{cut:.1f} -10v20", {"stroke": "currentColor", "stroke_width": 2}),
        with_risk and el("circle", cx=own, r=7, fill=tone, stroke="#fff", stroke_width=2),
        lettering("0%", -10, 4, "end"),
        lettering(percent(end, 0), GAUGE_WIDTH + 10, 4),
    )
    return Picture(_unspoken(canvas((-36, -11, GAUGE_WIDTH + 92, 22), shapes)), "")


class Lanes:
    """The bars of a waterfall, one to a row of its table. The dashed line is the threshold."""

    def __init__(self, sums: Sequence[float], cut: float) -> None:
        least, most = min(cut, *sums), max(cut, *sums)
        middle, half = least / 2 + most / 2, max(most / 2 - least / 2, LEAST_POINTS / 2)
        self._axis, self._cut = Axis(middle - half, middle + half), cut
        self._longest = max((abs(b - a) for a, b in pairwise(sums)), default=0)

    def heading(self, name: str) -> Drawn:
        return Drawn(self._lane(lettering(name, self._at(self._cut), 4, "middle")))

    def stop(self, total: float) -> Drawn:
        diamond = el("path", d=f"M{self._at(total):.1f} -5l5 5l-5 5l-5-5z", fill="currentColor")
        return Drawn(self._lane(self._line(), diamond))

    def step(self, start: float, points: float) -> Drawn:
        left, right = sorted(map(self._at, (start, start + points)))
        style = FILLED if points > 0 else HOLLOW
        box = el("rect", x=left, y=-6, width=max(right - left, 0.5), height=12, **style)
        return Drawn(self._lane(box, self._line()), bar(points, self._longest))

    def _at(self, points: float) -> float:
        return LANE_WIDTH * self._axis.share(points)

    def _line(self) -> Element:
        """It runs on over the cell's padding, to meet the next row's."""
        return stroke(f"M{self._at(self._cut):.1f} -12v24", THIRD)

    def _lane(self, *shapes: Element) -> Element:
        return _unspoken(canvas((-6, -LANE_HEIGHT / 2, LANE_WIDTH + 12, LANE_HEIGHT), shapes))


def icons(record: Json, name: str, across: int, kind: str) -> Picture:
    """Draw a record as people: one for each patient, or its rate per 100 if they are more."""
    size, positives, left = record["size"], record["positives"], record["censored"] or 0
    had = f"{positives:,} of {size:,} had the outcome"
    if left:  # the events over the size would be too low a risk
        had = f"{positives:,} had the event"
    if size <= MOST_ICONS:
        groups, caption = [(positives, FILLED, had), (left, FADED, f"{left} left follow-up")], ""
    else:
        rate = record["rate"]
        share = min(max(round(MOST_ICONS * rate), rate > 0), MOST_ICONS - (rate < 1))
        groups, caption = [(share, FILLED, had)], f"Their risk is drawn as {share} in {MOST_ICONS}."
    people = [
        f"M{ICON_WIDTH * (at % across + 0.5):g} {ICON_HEIGHT * (at // across + 0.5):g}{PERSON}"
        for at in range(min(size, MOST_ICONS))
    ]
    box = (0, 0, ICON_WIDTH * across, ICON_HEIGHT * math.ceil(len(people) / across))
    shapes, legend, waiting = [], [], iter(people)
    for amount, style, meaning in groups:
        if amount or style is FILLED:
            shapes.append(el("path", d="".join(islice(waiting, amount)), **style))
            legend.append((swatch(el("path", d=f"M0 0{PERSON}", **style)), meaning))
    shapes.append(el("path", d="".join(waiting), **HOLLOW))
    return Picture(canvas(box, shapes), "", name, legend, caption, f"icons.{kind}")


def over_time(answer: Json) -> Picture:
    """Draw the patient's risk by each time, beside what happened to the class."""
    own = answer["risk_over_time"]
    theirs = (answer["reference_class"] or {}).get("risk_over_time") or ()
    unit, horizon = answer["time_unit"], answer["horizon"]
    highest = max(*(at["high"] for at in own), *(at["risk"] for at in theirs), 1e-3)
    times = Axis(0, max(own[-1]["time"], horizon), (unit or "time").capitalize())
    plot = Plot(times, Axis(0, min(1.1 * highest, 1), in_percent=True), 330, 110)
    plot.band([(0, 0, 0), *((at["time"], at["low"], at["high"]) for at in own)])
    plot.line([(horizon, 0), (horizon, 1)], GUIDE)
    for curve, style, name in (
        (own, MAIN, "This patient"),
        (theirs, SECOND, "The class, as observed"),
    ):
        if points := [(at["time"], at["risk"]) for at in curve if at["time"] <= times.high]:
            plot.line([(0, 0), *points], style, name)
    plot.points([(horizon, answer["risk"])])
    return plot.picture(_in_words(answer, own, theirs))


def _in_words(answer: Json, own: Sequence[Json], theirs: Sequence[Json]) -> str:
    """Give both curves at the horizon, and at their times that are nearest to round ones."""
    rounds = [time for time, _ in Axis(0, own[-1]["time"]).ticks(4) if time] + [answer["horizon"]]
    observed = {at["time"]: f" (class {percent(at['risk'], 0)})" for at in theirs}
    nearest = [min(own, key=lambda at: abs(at["time"] - one)) for one in rounds]
    parts = (
        f"{risk_text(at['risk'], answer['decision_threshold'])} "
        f"{within(at['time'], answer['time_unit'])}{observed.get(at['time'], '')}"
        for at in own
        if at in nearest
    )
    return f"This patient's risk is {', '.join(parts)}."


def _unspoken(svg: Element) -> Element:
    """The words beside it say the same, so a screen reader skips it."""
    return Element(svg.tag, {**svg.attributes, "aria-hidden": "true"}, svg.children)
