"""A class that is a weighted sum, as a sentence in the user's units."""

import math
from collections.abc import Collection

from refclass.core.data.arrays import Floats
from refclass.core.data.features import FeatureMap
from refclass.core.explain.pairs import Sparse
from refclass.core.linear.halfspace import rounded

FLAG_LEVELS = ("0", "1")


def in_units_of_lead(features: FeatureMap, normal: Floats, group: Sparse) -> Sparse:
    """Put a class's weightiest number first, with a weight of 1 or −1, and its levels last."""

    def rank(place: int) -> tuple[bool, bool, float]:
        feature = group.used[place]
        is_level = features.features[feature].kind != "number"
        return is_level, features.column_of(feature).spans_0_to_1, -abs(normal[feature])

    order = sorted(range(len(group.used)), key=rank)
    scale = abs(float(group.weights[order[0]])) or 1.0
    used = [group.used[place] for place in order]
    return Sparse(used, group.weights[order] / scale, group.threshold / scale)


def patients(features: FeatureMap, group: Sparse, values: Floats, whole: Collection[int]) -> str:
    return f"Patients for whom {condition(features, group, values, whole)}"


def condition(
    features: FeatureMap, group: Sparse, values: Floats, whole: Collection[int] = ()
) -> str:
    """Return what members have, such as "age is at least 62.5 years".

    values: (n_features,), of a patient for whom the rounded words must hold as the class does.
    whole: the features that are whole numbers. Those that are only 0 or 1 read as two levels.
    """
    counts = [feature for feature in whole if values[feature].is_integer()]
    flags = [at for at in counts if features.column_of(at).spans_0_to_1 and 0 <= values[at] <= 1]
    kinds = ["flag" if at in flags else features.features[at].kind for at in group.used]
    one_column = len({*features.sources[group.used].tolist()}) == 1
    if one_column and {*kinds} <= {"level", "flag"} and (found := _levels(features, group)):
        return found
    sign = -1 if group.weights[0] < 0 else 1
    *weights, limit = rounded(sign * group.weights, sign * group.threshold, values[group.used])
    side = "at least" if sign > 0 else "at most"
    if kinds == ["number"] and weights == ["1"]:
        column = features.column_of(group.used[0])
        if group.used[0] in counts:
            limit = str(sign * math.ceil(group.threshold / abs(group.weights[0])))
        return f"{column.title} is {side} {limit} {column.unit or ''}".rstrip()
    parts: list[str] = []
    for feature, kind, weight in zip(group.used, kinds, weights, strict=True):
        size, title = weight.removeprefix("-"), features.titles[feature]
        if kind == "number":
            part = title if size == "1" else f"{size} × {title}"
        else:
            level = "1" if kind == "flag" else features.level_of(feature) or "blank"
            part = f"{size} if {features.column_of(feature).title} is {level}"
        parts.append(f"{'minus' if weight[0] == '-' else 'plus'} {part}" if parts else part)
    return f"{', '.join(parts)}{',' * (len(parts) > 1)} comes to {side} {limit}"


def _levels(features: FeatureMap, group: Sparse) -> str:
    """Return which levels of one column admit a patient. Empty if all or none do."""
    column = features.column_of(group.used[0])
    scores = dict.fromkeys(column.levels or FLAG_LEVELS, 0.0)
    for feature, weight in zip(group.used, group.weights.tolist(), strict=True):
        scores[features.level_of(feature) or "1"] = weight
    inside = [level for level, score in scores.items() if score >= group.threshold]
    outside = [level for level in scores if level not in inside]
    if not (inside and outside):
        return ""
    if len(inside) <= len(outside):
        return f"{column.title} is {'either ' * (len(inside) > 1)}{' or '.join(inside)}"
    return f"{column.title} is {'neither' if len(outside) > 1 else 'not'} {' nor '.join(outside)}"
