"""What a risk is the risk of, in the words that follow "Risk of"."""

from refclass.core.present.figures import number

# Labels and column names that mean nothing by themselves.
_BARE_LABELS = {"1", "1.0", "2", "0", "yes", "y", "true", "t", "positive", "present", "event"}
_BARE_TARGETS = {"outcome", "status", "target", "label", "class", "y", "event", "result"}


def outcome_name(
    target: str, label: str, horizon: float | None = None, time_unit: str | None = None
) -> str:
    """Return "relapse within 5 years". A label such as `1` or `yes` gives way to its column."""
    name = label
    if label.casefold() in _BARE_LABELS:
        name = target
        if target.casefold() in _BARE_TARGETS:
            name = "the outcome" if horizon is None else "the event"
    return name if horizon is None else f"{name} {within(horizon, time_unit)}"


def within(horizon: float, time_unit: str | None) -> str:
    if time_unit is None:
        return f"by time {number(horizon)}"
    return f"within {number(horizon)} {time_unit.removesuffix('s') if horizon == 1 else time_unit}"
