"""What the user may choose about training, and which choices contradict each other."""

from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, Literal

from core.notices import InputError

MOST_NOISE = 0.25
LARGEST_STEP = 100  # normals have length 1, so a longer step only overflows


@dataclass(frozen=True)
class Options:
    """The estimator's parameters of the same names."""

    method: Literal["tuned", "paper"] = "tuned"
    sparsity: int = 2
    class_terms: int | None = None
    decision_threshold: float | None = None
    min_sensitivity: float | None = None
    max_noise_rate: float | None = None
    list_rows: int | None = None
    steps: int | None = None
    step_size: float | None = None
    random_state: int = 0


def read_options(estimator: Any) -> Options:
    """Return an estimator's options, or refuse them."""
    given = Options(**{field.name: getattr(estimator, field.name) for field in fields(Options)})
    _check_ranges(given)
    _check_together(given)
    return given


def _check_ranges(given: Options) -> None:
    def whole(value: Any, least: int) -> bool:
        return isinstance(value, Integral) and int(value) >= least

    def share(value: Any, most: float = 1) -> bool:
        return isinstance(value, Real) and 0 < float(value) <= most

    def need(option: str, holds: bool, wanted: str) -> None:
        optional = getattr(Options, option) is None
        if not holds and not (optional and getattr(given, option) is None):
            raise InputError("invalid_option", f"{option} must be {wanted}.", option)

    threshold = given.decision_threshold
    need("method", given.method in ("tuned", "paper"), "'tuned' or 'paper'")
    need("sparsity", whole(given.sparsity, 1) and given.sparsity <= 3, "1, 2 or 3")
    need("class_terms", whole(given.class_terms, 1), "a whole number from 1")
    need("decision_threshold", share(threshold) and threshold != 1, "above 0 and below 1")
    need("min_sensitivity", share(given.min_sensitivity), "above 0 and at most 1")
    need("max_noise_rate", share(given.max_noise_rate, MOST_NOISE), "above 0 and at most 0.25")
    need("list_rows", whole(given.list_rows, given.sparsity), "a whole number, at least sparsity")
    need("steps", whole(given.steps, 0), "a whole number from 0")
    need("step_size", share(given.step_size, LARGEST_STEP), f"above 0 and at most {LARGEST_STEP}")
    need("random_state", whole(given.random_state, 0), "a whole number from 0")


def _check_together(given: Options) -> None:
    if given.decision_threshold is not None and given.min_sensitivity is not None:
        option, reason = "min_sensitivity", "sets decision_threshold itself. Give one of the two"
    elif given.method == "paper" and given.min_sensitivity is not None:
        option, reason = "min_sensitivity", "needs method 'tuned'. Or give decision_threshold"
    elif given.method == "tuned" and given.list_rows is not None:
        option, reason = "list_rows", "sizes the list of method 'paper'. Leave it out"
    else:
        return
    raise InputError("contradictory_options", f"{option} {reason}.", option)
