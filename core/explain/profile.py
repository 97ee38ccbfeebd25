"""Who is in a class: the few columns on which its members differ most from the other rows."""

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.features import FeatureMap
from refclass.core.explain.answer import Contrast
from refclass.core.explain.record import Records
from refclass.core.explain.strata import Words
from refclass.core.linear.scaling import learn_scaling

CONTRASTS = 3  # as many as a reader keeps in mind
MOST_ROWS = 2048  # evenly spaced, so that the cost does not grow with the table


class Profiler:
    def __init__(self, features: FeatureMap, cells: Floats, records: Records) -> None:
        self._features, self._records = features, records
        self._step = -(-len(cells) // MOST_ROWS)
        self._cells, self._rows = cells, records.order[:: self._step]
        values = features.values(cells[self._rows])
        standard = learn_scaling(values, np.ones(len(values))).standardise(values)
        self._columns = np.ascontiguousarray((standard - standard.mean(axis=0)).T)
        self._tallies: dict[int, tuple[Floats, Bools]] = {}

    def profile(self, members: Words) -> tuple[Contrast, ...]:
        inside = np.unpackbits(members.view(np.uint8))[: len(self._cells) : self._step]
        sides = np.array([inside, inside ^ 1], float)
        if inside.all():
            return ()
        gaps = np.abs(self._columns @ inside.astype(np.float32))
        found: dict[int, Contrast] = {}
        for feature in (-gaps).argsort(kind="stable")[: 4 * CONTRASTS].tolist():
            if len(found) == CONTRASTS or not gaps[feature]:
                break
            column = self._features.features[feature].column
            if column not in found and (contrast := self._contrast(feature, sides)):
                found[column] = contrast
        return tuple(found.values())

    def _contrast(self, feature: int, sides: Floats) -> Contrast | None:
        """The means are over the rows that have a value."""
        parts, known = self._tally(feature)
        means = []
        for side, (part, size) in zip(sides, (sides @ parts).tolist(), strict=True):
            few = size < self._records.sure_rows
            if few and not self._records.has_enough((side * known).nonzero()[0] * self._step):
                return None
            means.append(part / size * len(side))
        column, kind = self._features.column_of(feature), self._features.features[feature].kind
        level = self._features.level_of(feature)
        if level and np.count_nonzero(parts[:, 0]) < self._records.sure_rows:
            return None
        # Exact means of two classes that differ by one member would give that member's values.
        if kind == "number":
            figures, unit = [*map(_figure, means)], f" {column.unit}" if column.unit else ""
            text = f"{column.title} averages {figures[0]}{unit}, against {figures[1]}"
            within, without = map(float, figures)
        else:
            within, without = (round(mean, 2) for mean in means)
            text = f"{column.title} is {level or 'missing'} in {within:.0%}, against {without:.0%}"
        return Contrast(column.name, kind, level, within, without, f"{text} in the other patients")

    def _tally(self, feature: int) -> tuple[Floats, Bools]:
        """Each row's value over the number of rows, so that no sum overflows; and if it has one."""
        if feature not in self._tallies:
            described = self._features.features[feature]
            cells = self._cells[self._rows]
            known = ~np.isnan(cells[:, described.column]) | (described.kind == "missing")
            parts = np.where(known, self._features.values_of(feature, cells), 0) / len(known)
            self._tallies[feature] = np.column_stack([parts, known]), known
        return self._tallies[feature]


def _figure(number: float) -> str:
    return f"{number:.0f}" if 100 <= abs(number) < 1e9 else f"{number:.3g}"
