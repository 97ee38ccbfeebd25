"""Small SVG charts. Each shape has its own colours, so a chart needs no stylesheet.

Nothing is told apart by colour alone.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from refclass.core.present.blocks import Picture, Text
from refclass.core.present.figures import number
from refclass.core.present.markup import Element, el

BLUE, ORANGE, GREY = "#1a66a8", "#b8480b", "#7d8b97"
TYPE_SIZE = 12
LETTER_WIDTH = 0.56 * TYPE_SIZE  # on average, in a sans-serif face

Style = Mapping[str, str | float]
MAIN: Style = {"stroke": BLUE, "stroke_width": 2.4}
SECOND: Style = {"stroke": ORANGE, "stroke_width": 1.6, "stroke_dasharray": "6 3"}
THIRD: Style = {"stroke": "currentColor", "stroke_width": 1.4, "stroke_dasharray": "1.5 2.5"}
FOURTH: Style = {"stroke": "#1c6b45", "stroke_width": 1.4, "stroke_dasharray": "8 2 2 2"}
SERIES = (MAIN, SECOND, THIRD, FOURTH)
BROAD: Style = {"stroke": GREY, "stroke_width": 3, "stroke_opacity": 0.7}
GUIDE: Style = {"stroke": GREY}
GRID: Style = {"stroke": GREY, "stroke_opacity": 0.25}
FILLED: Style = {"fill": ORANGE, "stroke": ORANGE}
HOLLOW: Style = {"fill": "#e3eff9", "stroke": BLUE}
DOT: Style = {"fill": BLUE, "stroke": "#fff"}

Point = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    title: str = ""
    in_percent: bool = False
    names: Sequence[str] = ()
    """For an axis of categories: the labels of 0, 1, 2 and so on."""

    @classmethod
    def of(cls, names: Sequence[str]) -> "Axis":
        """Return an upright axis of categories, with the first at the top."""
        return cls(len(names) - 0.5, -0.5, names=names)

    def share(self, value: float) -> float:
        """Return how far along a value lies. One beyond an end is drawn at that end."""
        # Halves, so that the widest range of floats does not overflow.
        return min(max((value / 2 - self.low / 2) / (self.high / 2 - self.low / 2 or 1), 0), 1)

    def ticks(self, most: int = 5) -> list[tuple[float, str]]:
        """Return round values, and their labels."""
        if self.names:
            return list(enumerate(self.names))
        least = self.high / most - self.low / most
        if least < 1e-300:
            return [(self.low, number(self.low))]
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * 0.999)
        steps = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
        return [(at * step, self._label(at * step)) for at in steps]

    def _label(self, value: float) -> str:
        text = f"{number(100 * value)}%" if self.in_percent else number(value, 10)
        return text.replace("-", "−")


@dataclass
class Plot:
    """Shapes are given in the axes' values, and drawn in order. A `name` enters the legend."""

    x: Axis
    y: Axis
    width: float = 220
    height: float = 220
    shapes: list[Element] = field(default_factory=list)
    legend: list[tuple[Element, str]] = field(default_factory=list)

    def place(self, x: float, y: float) -> Point:
        return self.width * self.x.share(x), self.height * (1 - self.y.share(y))

    def line(self, points: Iterable[Point], style: Style = MAIN, name: str = "") -> None:
        self.shapes.append(stroke(self._path(points), style))
        self._name(stroke("M-10 0H10", style), name)

    def band(self, spans: Iterable[tuple[float, float, float]], colour: str = BLUE) -> None:
        """spans: each an x, with its low and its high y."""
        given = list(spans)
        outline = [(x, low) for x, low, _ in given] + [(x, high) for x, _, high in given[::-1]]
        self.shapes.append(el("path", d=self._path(outline), fill=colour, fill_opacity=0.16))

    def points(self, points: Iterable[Point], style: Style = DOT, name: str = "") -> None:
        places = (self.place(*point) for point in points)
        self.shapes += (el("circle", cx=x, cy=y, r=4, **style) for x, y in places)
        self._name(el("circle", r=4, **style), name)

    def whisker(self, start: Point, end: Point) -> None:
        self.line((start, end), {"stroke": BLUE, "stroke_width": 1.3})

    def bars(self, bars: Iterable[tuple[Point, Point]], style: Style, name: str = "") -> None:
        """bars: each by two opposite corners."""
        for (x0, y0), (x1, y1) in bars:
            outline = self._path(((x0, y0), (x1, y0), (x1, y1), (x0, y1)))
            self.shapes.append(el("path", d=f"{outline}z", **style))
        self._name(el("rect", x=-8, y=-5, width=16, height=10, **style), name)

    def picture(
        self, alternative: str, title: str = "", caption: Text = "", repeats: bool = False
    ) -> Picture:
        across = [(self.place(at, 0)[0], text) for at, text in self.x.ticks(int(self.width // 42))]
        up = [(self.place(0, at)[1], _cut(text)) for at, text in self.y.ticks()]
        left = 10 + LETTER_WIDTH * max((len(text) for _, text in up), default=0)
        top, bottom = 24 if self.y.title else 8, 38 if self.x.title else 22
        rules = [f"M{at:.1f} 0v{self.height}" for at, _ in across if not self.x.names]
        rules += [f"M0 {at:.1f}h{self.width}" for at, _ in up if not self.y.names]
        svg = canvas(
            (-left, -top, left + self.width + 18, top + self.height + bottom),
            stroke("".join(rules), GRID),
            el("rect", width=self.width, height=self.height, fill="none", **GUIDE),
            self.shapes,
            (lettering(text, at, self.height + 16, "middle") for at, text in across),
            (lettering(text, -6, at + 4, "end") for at, text in up),
            self.x.title and lettering(f"{self.x.title} →", self.width, self.height + 33, "end"),
            self.y.title and lettering(f"↑ {self.y.title}", -left, -12),
        )
        return Picture(svg, alternative, title, self.legend, caption, repeats=repeats)

    def _path(self, points: Iterable[Point]) -> str:
        places = (self.place(*point) for point in points)
        return "".join(f"{'L' if at else 'M'}{x:.1f} {y:.1f}" for at, (x, y) in enumerate(places))

    def _name(self, shape: Element, name: str) -> None:
        if name:
            self.legend.append((swatch(shape), name))


def canvas(box: tuple[float, float, float, float], *shapes: object) -> Element:
    """box: left, top, width and height. The drawing shrinks to fit a narrower place."""
    view = " ".join(f"{side:.1f}" for side in box)
    return el("svg.plot", shapes, viewBox=view, width=box[2], font_size=TYPE_SIZE)


def swatch(*shapes: Element) -> Element:
    return el("svg.swatch", shapes, viewBox="-10 -8 20 16", width=20, aria_hidden="true")


def stroke(path: str, style: Style) -> Element:
    return el("path", d=path, fill="none", stroke_linejoin="round", **style)


def lettering(text: str, x: float, y: float, anchor: str = "start") -> Element:
    return el("text", text, x=x, y=y, text_anchor=anchor, fill="currentColor")


def _cut(label: str, most: int = 20) -> str:
    return label if len(label) <= most else f"{label[: most - 1]}…"
