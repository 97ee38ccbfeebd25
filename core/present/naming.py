"""What a risk is the risk of, and how a risk is written beside its threshold."""

import re

from refclass.core.present.figures import number, percent

# Labels and column names that mean nothing by themselves.
_AFFIRMING = {"1", "1.0", "yes", "y", "true", "t", "positive", "pos", "present", "event", "case"}
_OTHERWISE_BARE = re.compile(r"[-+\d.,]+|.|no|false|negative|neg|absent|none", re.IGNORECASE)
_BARE_TARGETS = {"outcome", "status", "target", "label", "class", "y", "event", "result", "cens"}
# Usual labels that cannot follow "Risk of".
_NOUNS = {
    **dict.fromkeys(("die", "died", "dead", "deceased", "expired"), "death"),
    "malignant": "malignancy",
    "readmitted": "readmission",
    "relapsed": "relapse",
    "recurred": "recurrence",
}
MOST_DECIMALS = 3


def outcome_name(
    target: str, label: str, horizon: float | None = None, time_unit: str | None = None
) -> str:
    """Return the words that follow "Risk of", such as "relapse within 5 years".

    A label of `1` or `yes` gives way to its column. One of `0` or `no` stays beside it, since the
    column's name alone would say the opposite.
    """
    name, is_nameless = _NOUNS.get(label.casefold(), label), target.casefold() in _BARE_TARGETS
    if is_nameless and is_bare(label) and horizon is not None:
        name = "the event"
    elif label.casefold() in _AFFIRMING:
        name = "the outcome" if is_nameless else _NOUNS.get(target.casefold(), target)
    elif is_bare(label):
        name = f"{target} = {label}"
    return name if horizon is None else f"{name} {within(horizon, time_unit)}"


def is_bare(label: str) -> bool:
    return label.casefold() in _AFFIRMING or bool(_OTHERWISE_BARE.fullmatch(label))


def within(horizon: float, time_unit: str | None) -> str:
    if time_unit is None:
        return f"by time {number(horizon, 6)}"
    return (
        f"within {number(horizon, 6)} {time_unit.removesuffix('s') if horizon == 1 else time_unit}"
    )


def threshold_text(threshold: float) -> str:
    return f"{number(100 * threshold, 3)}%"


def risk_text(risk: float, threshold: float) -> str:
    """Return a risk with the decimals that it takes to show its side of the threshold."""
    limit = threshold_text(threshold)
    if risk == threshold:
        return limit
    side = 1 if risk > threshold else -1
    for decimals in range(risk < 0.0995, MOST_DECIMALS + 1):
        text = percent(risk, decimals)
        if side * (float(text.strip("<>%")) - float(limit[:-1])) > 0:
            return text
    return f"just {'over' if side > 0 else 'under'} {limit}"


def range_text(low: float, high: float, threshold: float) -> str:
    return " to ".join(dict.fromkeys(risk_text(end, threshold) for end in (low, high)))
