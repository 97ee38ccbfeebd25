"""A class as a sentence in the user's units."""

from itertools import product

import numpy as np

from refclass.core.arrays import Floats
from refclass.core.data.features import FeatureMap
from refclass.core.linear.halfspace import rounded
from refclass.core.personalized.explain.pairs import Sparse

EVERYONE = "All past patients"
MOST_LISTED = 3  # levels; more are given as a sum


def in_units_of_lead(features: FeatureMap, normal: Floats, group: Sparse) -> Sparse:
    """Put a class's weightiest number first, with a weight of 1 or −1, and its levels last."""

    def rank(place: int) -> tuple[bool, float]:
        feature = group.used[place]
        return features.features[feature].kind != "number", -abs(normal[feature])

    order = sorted(range(len(group.used)), key=rank)
    scale = abs(float(group.weights[order[0]])) or 1.0
    used = [group.used[place] for place in order]
    return Sparse(used, group.weights[order] / scale, group.threshold / scale)


def condition(features: FeatureMap, group: Sparse, values: Floats) -> str:
    """Return what members have, such as "age is at least 62.5 years".

    values: (n_features,), of a patient for whom the rounded words must hold as the class does.
    """
    kinds = [features.features[feature].kind for feature in group.used]
    if "number" not in kinds and len(kinds) <= MOST_LISTED and (found := _levels(features, group)):
        return found
    sign = -1 if group.weights[0] < 0 else 1
    *weights, limit = rounded(sign * group.weights, sign * group.threshold, values[group.used])
    bound = f"at {'least' if sign > 0 else 'most'} {limit}"
    if kinds == ["number"] and weights == ["1"]:
        column = features.column_of(group.used[0])
        return f"{column.title} is {bound} {column.unit or ''}".rstrip()
    parts: list[str] = []
    for feature, kind, weight in zip(group.used, kinds, weights, strict=True):
        size, title = weight.removeprefix("-"), features.titles[feature]
        if kind == "number":
            part = title if size == "1" else f"{size} × {title}"
        else:
            part = f"{size} if {_level(features, feature, True)}"
        parts.append(f"{'minus' if weight[0] == '-' else 'plus'} {part}" if parts else part)
    return f"{', '.join(parts)}{',' * (len(parts) > 1)} comes to {bound}"


def _levels(features: FeatureMap, group: Sparse) -> str:
    """Return the least combinations of levels that admit a patient. Empty if none is needed."""
    sizes, floor = np.abs(group.weights), float(group.weights.clip(max=0).sum())
    enough = [
        {place for place, has in enumerate(met) if has}
        for met in product((1, 0), repeat=len(sizes))
        if floor + sizes @ met >= group.threshold
    ]
    least = [sorted(met) for met in enough if not any(other < met for other in enough)]
    return ", or ".join(
        " and ".join(_level(features, group.used[at], group.weights[at] > 0) for at in met)
        for met in least
    )


def _level(features: FeatureMap, feature: int, present: bool) -> str:
    column, level = features.column_of(feature), features.level_of(feature)
    if not present and level and len(column.levels) == 2:
        return f"{column.title} is {column.levels[0]}"
    return f"{column.title} is {'' if present else 'not '}{level or 'blank'}"
