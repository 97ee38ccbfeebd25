"""A class as a sentence in the user's units."""

from itertools import compress, product
from operator import le

from refclass.core.arrays import Floats
from refclass.core.data.columns import Column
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
            column = features.column_of(feature)
            part = f"{size} if {column.title} is {features.level_of(feature) or 'blank'}"
        parts.append(f"{'minus' if weight[0] == '-' else 'plus'} {part}" if parts else part)
    return f"{', '.join(parts)}{',' * (len(parts) > 1)} comes to {bound}"


def _levels(features: FeatureMap, group: Sparse) -> str:
    """Return the least combinations of levels that admit a patient. Empty if none is needed."""
    scores: dict[Column, list[float]] = {}
    for feature, weight in zip(group.used, group.weights.tolist(), strict=True):
        column, level = features.column_of(feature), features.features[feature].level
        if level is None:
            return ""
        scores.setdefault(column, [0.0] * len(column.levels))[level] = weight
    floors = product(*(sorted(set(own), reverse=True) for own in scores.values()))
    enough = [met for met in floors if sum(met) >= group.threshold]
    least = [a for a in enough if not any(a != b and all(map(le, b, a)) for b in enough)]
    return ", or ".join(
        " and ".join(
            _among(column, [score >= floor for score in own])
            for (column, own), floor in zip(scores.items(), met, strict=True)
            if floor > min(own)
        )
        for met in least
    )


def _among(column: Column, admitted: list[bool]) -> str:
    inside = list(compress(column.levels, admitted))
    outside = [level for level in column.levels if level not in inside]
    if len(inside) <= len(outside):
        return f"{column.title} is {'either ' * (len(inside) > 1)}{' or '.join(inside)}"
    return f"{column.title} is {'neither' if len(outside) > 1 else 'not'} {' nor '.join(outside)}"
