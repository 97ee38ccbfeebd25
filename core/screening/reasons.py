"""Why a row lost weight, in words that a data steward can check against the source record."""

from itertools import compress

import numpy as np

from refclass.core.data.arrays import Floats
from refclass.core.data.features import FeatureMap
from refclass.core.screening.flags import RowFlags
from refclass.core.screening.scale import FARTHEST

NOTHING = "nothing unusual"
WEIGHTLESS = "its sample weight is 0"
UNEXPECTED = "kept in full, but the rule expects the other label"
FAR = "far from all other rows"
CROWDED = "one of a crowd of near copies"
POCKETED = "in a pocket of rows that share this label, against the trend of the rest"
FLIPPED = "rows with values like these almost always have the other label"
STRETCHING = "among the rows that stretch the table most in one direction"
MINOR = 0.25  # of a row's largest loss of weight; a smaller cause is not worth naming
NOTABLE = 5  # robust deviations, which is 3.4 standard deviations of a normal column


def give_reasons(features: FeatureMap, values: Floats, flags: RowFlags) -> tuple[str, ...]:
    """Return one reason a row. values: (n_rows, n_features)."""
    reasons = [UNEXPECTED if doubted else NOTHING for doubted in flags.suspicion > 0.5]
    marked = np.flatnonzero(flags.weights < 1)
    losses = {
        CROWDED: 1 - 1 / flags.crowding,
        POCKETED: flags.pocketed,
        FLIPPED: flags.flipped,
        STRETCHING: flags.stretching,
    }
    lost = np.column_stack(list(losses.values()))[marked]
    named = (lost >= MINOR * lost.max(axis=1, keepdims=True)).tolist()
    deviations = flags.scale.deviations(values[marked])
    deviations[:, [feature.kind != "number" for feature in features.features]] = 0
    furthest = np.abs(deviations).argmax(axis=1).tolist()
    for place, row in enumerate(marked.tolist()):
        parts = [FAR] if flags.pruned[row] else list(compress(losses, named[place]))
        deviation = float(deviations[place, furthest[place]])
        if abs(deviation) >= NOTABLE:
            parts.append(_furthest_cell(features, furthest[place], deviation))
        reasons[row] = "; ".join(parts)
    return tuple(reasons)


def _furthest_cell(features: FeatureMap, feature: int, deviation: float) -> str:
    size = f"over {FARTHEST:,.0f}" if abs(deviation) >= FARTHEST else f"{abs(deviation):,.0f}"
    side = "above" if deviation > 0 else "below"
    return f"{features.column_of(feature).title} is {size} robust deviations {side} the median"
