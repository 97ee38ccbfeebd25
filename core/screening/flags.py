"""What a screen saw in each training row, in words that can be checked against the record."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress

import numpy as np

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.cohort import Cohort
from refclass.core.screening.scale import FARTHEST, Scale

NOTHING = "nothing unusual"
WEIGHTLESS = "its sample weight is 0"
UNEXPECTED = "kept in full, but the rule expects the other label"
FAR = "far from all other rows"
CROWDED = "one of a crowd of near copies"
POCKETED = "in a pocket of rows that share this label, against the trend of the rest"
FLIPPED = "rows with values like these almost always have the other label"
STRETCHING = "among the rows that stretch the table most in one direction"
WEIGHT_DIGITS = 2  # so that a row that is all but certainly honest, or poison, reads 1 or 0
MINOR = 0.25  # of a row's largest loss of weight; a smaller cause is not worth naming
NOTABLE = 5  # robust deviations, which is 3.4 standard deviations of a normal column


@dataclass(frozen=True)
class RowFlags:
    """Its arrays are (n_rows,)."""

    scale: Scale
    """The robust one, on which a reason gives a cell's distance."""
    weights: Floats
    suspicion: Floats
    pruned: Bools
    """Too far from all other rows to be believed."""
    losses: Mapping[str, Floats]
    """The share of its weight that each row lost, by reason."""
    variance_before: float
    variance_after: float

    def reasons(self, cohort: Cohort) -> list[str]:
        """Return one reason for each of the rows that were screened."""
        reasons = [UNEXPECTED if doubted else NOTHING for doubted in self.suspicion > 0.5]
        features, marked = cohort.features, np.flatnonzero(self.weights < 1)
        lost = np.column_stack(list(self.losses.values()))[marked]
        named = (lost >= MINOR * lost.max(axis=1, keepdims=True)).tolist()
        deviations = self.scale.deviations(features.values(cohort.cells[marked]))
        deviations[:, [feature.kind != "number" for feature in features.features]] = 0
        for row, causes, own in zip(marked.tolist(), named, deviations, strict=True):
            parts = [FAR] if self.pruned[row] else list(compress(self.losses, causes))
            if (size := abs(own[furthest := int(np.abs(own).argmax())])) >= NOTABLE:
                shown = f"over {FARTHEST:,.0f}" if size >= FARTHEST else f"{size:,.0f}"
                side = "above" if own[furthest] > 0 else "below"
                title = features.column_of(furthest).title
                parts.append(f"{title} is {shown} robust deviations {side} the median")
            reasons[row] = "; ".join(parts)
        return reasons
