"""Rules and reference classes as users see them: halfspaces in the table's own units."""

import math
import operator
from dataclasses import dataclass, field

import numpy as np

from refclass.core.data.arrays import Floats
from refclass.core.data.features import FeatureMap, TermKind

LEAST_DIGITS = 3
ROUNDING_SLACK = 0.25  # the share of a patient's distance from the line that `text` may misstate
LARGEST = float(np.finfo(float).max)


@dataclass(frozen=True)
class Coefficient:
    """One weighted feature of a halfspace."""

    feature: str
    """The column's name."""
    kind: TermKind
    """The value is the cell for `number`, and 1 or 0 for `level` and `missing`."""
    level: str | None
    """For kind `level`, the condition in words, such as `≥ 3`, or the one level; else null."""
    weight: float
    """What the value is multiplied by, in the column's own unit."""
    fill: float
    """The typical value, which stands in when a cell is absent. A blank meets no condition: 0."""
    low: float | None = field(default=None, kw_only=True)
    """For a condition on a number: it is met by this value or more."""
    high: float | None = field(default=None, kw_only=True)
    """For a condition on a number: it is met by a value below this."""
    levels: tuple[str, ...] | None = field(default=None, kw_only=True)
    """For a condition on a category: it is met by any of these."""


@dataclass(frozen=True)
class Term(Coefficient):
    """One weighted feature, with this patient's value."""

    value: float
    """This patient's value, or `fill` if it is assumed."""
    imputed: bool
    """Whether `value` is assumed, because the patient's cell is missing."""
    contribution: float
    """weight × (value − fill): how far this value moves the sum from a typical patient's."""


@dataclass(frozen=True)
class Condition:
    """A halfspace with no patient given. It holds when Σ weight × value ≥ threshold."""

    text: str
    """Rounded for reading; compute with `terms` and `threshold`."""
    terms: tuple[Coefficient, ...]
    """The summands."""
    threshold: float
    """The least sum for which it holds."""


@dataclass(frozen=True)
class Halfspace:
    """A halfspace beside one patient. It holds when Σ weight × value ≥ threshold."""

    text: str
    """Rounded for reading, but with the same outcome for this patient."""
    terms: tuple[Term, ...]
    """The summands, with this patient's values."""
    threshold: float
    """The least sum for which it holds."""


def margin_of(weights: Floats, threshold: float, values: Floats) -> float:
    """Return one patient's Σ weight × value − threshold, summed exactly and never infinite.

    weights, values: (n_features,), in original units. The halfspace holds when this is ≥ 0.
    """
    bound = LARGEST / (len(weights) + 2)
    products = list(map(operator.mul, weights.tolist(), values.tolist()))
    if max(map(abs, products), default=0) > bound:
        products = [min(max(product, -bound), bound) for product in products]
    return math.fsum([*products, -threshold])


def margins_of(weights: Floats, threshold: float, values: Floats) -> Floats:
    """Return `margin_of` for many rows, (n_rows, n_features), in ordinary rounding."""
    with np.errstate(over="ignore", invalid="ignore"):
        found = values @ weights - threshold
    for row in np.flatnonzero(~np.isfinite(found)):
        found[row] = margin_of(weights, threshold, values[row])
    return found


def describe(
    features: FeatureMap, weights: Floats, threshold: float, cells: Floats, prefix: str = ""
) -> Halfspace:
    """Return a halfspace with one patient's values put in.

    weights: (n_features,), in original units; zeros are left out. cells: (n_columns,).
    prefix: what the text starts with, such as "present if ".
    """
    used, values = _used(weights), features.values(cells)
    text = formula(features, used, weights[used], threshold, values[used])
    terms = terms_of(features, used, weights[used], cells, values)
    return Halfspace(prefix + text, terms, float(threshold))


def terms_of(
    features: FeatureMap, used: list[int], weights: Floats, cells: Floats, values: Floats
) -> tuple[Term, ...]:
    """weights: of the used features. cells, values: all of one patient's."""
    terms = []
    for index, weight in zip(used, weights.tolist(), strict=True):
        name, kind, level, fill = features.identities[index]
        value = float(values[index])
        assumed = kind != "missing" and math.isnan(cells[features.features[index].column])
        contribution = max(-LARGEST, min(weight * (value / 2 - fill / 2) * 2, LARGEST))
        terms.append(Term(name, kind, level, weight, fill, value, assumed, contribution))
    return tuple(terms)


def describe_condition(
    features: FeatureMap, weights: Floats, threshold: float, prefix: str = ""
) -> Condition:
    """Return a halfspace with no patient; its text is rounded to suit a typical one."""
    used = _used(weights)
    terms = []
    for index in used:
        name, kind, level, fill = features.identities[index]
        terms.append(Coefficient(name, kind, level, float(weights[index]), fill))
    text = formula(features, used, weights[used], threshold, features.fills[used])
    return Condition(prefix + text, tuple(terms), float(threshold))


def _used(weights: Floats) -> list[int]:
    """A halfspace that holds for everyone or no one still shows a term, with weight 0."""
    return np.flatnonzero(weights).tolist() or [0]


def formula(
    features: FeatureMap, used: list[int], weights: Floats, threshold: float, values: Floats
) -> str:
    """Return a halfspace as an inequality. weights, values: of the used features."""
    *shown, limit = rounded(weights, threshold, values)
    parts = [f"{shown[0]} × {features.titles[used[0]]}"]
    for weight, index in zip(shown[1:], used[1:], strict=True):
        sign = "-" if weight.startswith("-") else "+"
        parts.append(f"{sign} {weight.removeprefix('-')} × {features.titles[index]}")
    return f"{' '.join(parts)} ≥ {limit}"


def rounded(weights: Floats, threshold: float, values: Floats) -> list[str]:
    """Return the weights and then the threshold, with the digits that these values need."""
    numbers, exact = [*weights.tolist(), float(threshold)], margin_of(weights, threshold, values)
    for digits in range(LEAST_DIGITS, 18):
        short = [float(f"{number:.{digits}g}") for number in numbers]
        misstated = margin_of(np.array(short[:-1]), short[-1], values) - exact
        if abs(misstated) <= ROUNDING_SLACK * abs(exact):
            break
    return [repr(number + 0.0).removesuffix(".0") for number in short]
