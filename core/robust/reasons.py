"""Why a row lost weight, in words that a data steward can check against the source record."""

import numpy as np

from core.arrays import Floats
from core.features import FeatureMap
from core.robust.lesson import Findings
from core.robust.scale import FARTHEST, Scale

NOTHING = "nothing unusual"
STRIKING = 10  # robust deviations; a normal column passes this once in 10¹¹ rows


def give_reasons(
    features: FeatureMap, values: Floats, scale: Scale, findings: Findings
) -> tuple[str, ...]:
    """Return one reason a row. values: (n_rows, n_features); scale: their robust scale."""
    reasons = [NOTHING] * len(values)
    marked = np.flatnonzero((findings.weights < 1) | findings.filtered)
    deviations = scale.deviations(values[marked])
    furthest = np.abs(deviations).argmax(axis=1)
    for place, (row, feature) in enumerate(zip(marked.tolist(), furthest.tolist(), strict=True)):
        deviation = float(deviations[place, feature])
        parts = []
        if findings.pruned[row]:
            parts.append("far from all other rows")
        else:
            if findings.crowds[row] > 1:
                parts.append(f"one of about {findings.crowds[row]:.0f} near copies with this label")
            if findings.contradicted[row]:
                parts.append("rows with values like these have the other label")
            if findings.filtered[row]:
                parts.append("unusual among the rows with its label")
        if findings.pruned[row] or findings.filtered[row] or abs(deviation) >= STRIKING:
            parts.append(_furthest_cell(features, feature, deviation))
        reasons[row] = "; ".join(filter(None, parts))
    return tuple(reasons)


def _furthest_cell(features: FeatureMap, feature: int, deviation: float) -> str:
    if features.features[feature].kind != "number" or abs(deviation) < 2:
        return ""
    size = f"over {FARTHEST:,.0f}" if abs(deviation) >= FARTHEST else f"{abs(deviation):,.0f}"
    side = "above" if deviation > 0 else "below"
    return f"{features.column_of(feature).title} is {size} robust deviations {side} the median"
