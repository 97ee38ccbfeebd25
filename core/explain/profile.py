"""Who is in a class: the few columns on which its members differ most from the other rows."""

import numpy as np

from refclass.core.additive.sample import Sample
from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.features import FeatureMap
from refclass.core.explain.answer import Contrast

CONTRASTS = 3  # as many as a reader keeps in mind


class Profiler:
    """The sample picks the columns; the figures are over all rows that have a value."""

    def __init__(self, features: FeatureMap, cells: Floats, sample: Sample) -> None:
        self._features, self._cells, self._sample = features, cells, sample
        self._tallies: dict[int, tuple[Floats, Bools | None, int, float]] = {}

    def profile(self, normal: Floats, edge: float, inside: Bools) -> tuple[Contrast, ...]:
        """The class is normal · standardised row ≥ edge. inside: (n_rows,), the members."""
        sample = self._sample
        gaps = np.abs(sample.columns @ ((normal @ sample.columns >= edge) * sample.weights))
        members, size = inside.astype(float), int(np.count_nonzero(inside))
        found: dict[str, Contrast] = {}
        for feature in np.argsort(-gaps, kind="stable")[: 4 * CONTRASTS].tolist():
            name = self._features.column_of(feature).name
            if len(found) == CONTRASTS or not gaps[feature]:
                break
            if name not in found and (contrast := self._contrast(feature, inside, members, size)):
                found[name] = contrast
        return tuple(found.values())

    def _contrast(self, feature: int, inside: Bools, members: Floats, size: int) -> Contrast | None:
        parts, known, rows, mean = self._tally(feature)
        size = size if known is None else int(np.count_nonzero(known & inside))
        if size in (0, rows):
            return None
        part = float(parts @ members)
        # Where the members hold nearly all of the sum, a subtraction would leave only rounding.
        rest = mean - part if abs(mean - part) > 1e-6 * abs(mean) else float(parts @ (1 - members))
        within, without = part / size * rows, rest / (rows - size) * rows
        column, kind = self._features.column_of(feature), self._features.features[feature].kind
        level = self._features.level_of(feature)
        # Exact means of two classes that differ by one member would give that member's values.
        if kind == "number":
            within, without = float(_figure(within)), float(_figure(without))
            unit = f" {column.unit}" if column.unit else ""
            text = f"{column.title} averages {_figure(within)}{unit}, against {_figure(without)}"
        else:
            within, without = round(within, 2), round(without, 2)
            text = f"{column.title} is {level or 'missing'} in {within:.0%}, against {without:.0%}"
        return Contrast(column.name, kind, level, within, without, f"{text} in the other patients")

    def _tally(self, feature: int) -> tuple[Floats, Bools | None, int, float]:
        """Each row's part of the feature's mean; which rows have a value; how many; the mean."""
        if feature not in self._tallies:
            values = self._features.values_of(feature, self._cells)
            described = self._features.features[feature]
            known = ~np.isnan(self._cells[:, described.column]) | (described.kind == "missing")
            rows = int(known.sum())
            parts = np.where(known, values, 0) / rows
            self._tallies[feature] = parts, None if known.all() else known, rows, float(parts.sum())
        return self._tallies[feature]


def _figure(number: float) -> str:
    return f"{number:.0f}" if 100 <= abs(number) < 1e9 else f"{number:.3g}"
