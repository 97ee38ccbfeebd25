"""Numbers and times, written for reading."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

Json = dict[str, Any]

ABSENT = "n/a"
BAR_WIDTH = 12


def percent(share: float, decimals: int = 1) -> str:
    """Rounding never turns a small chance into none, or a large one into certainty."""
    least = 10.0 ** -(decimals + 2)
    if 0 < share < least:
        return f"<{least:.{decimals}%}"
    if 1 - least < share < 1:
        return f">{1 - least:.{decimals}%}"
    return f"{share:.{decimals}%}"


def fixed(value: float) -> str:
    return f"{value:z.3f}"


def number(value: float, digits: int = 4) -> str:
    """Round to significant digits, with no exponent for everyday sizes."""
    return f"{float(f'{value:.{digits}g}'):z.{max(digits, 12)}g}"


def signed(points: float) -> str:
    return f"{points:+z.2f}" if abs(points) < 1e6 else f"{points:+.3g}"


def bar(points: float, longest: float) -> str:
    """Draw log odds. The full width is one point at least, so small effects do not look large."""
    return "-+"[points > 0] * round(abs(points) / max(longest, abs(points), 1) * BAR_WIDTH)


def digits_to_part(one: float, other: float, write: Callable[[float, int], str], least: int) -> int:
    """Return the digits with which two numbers that differ do not look equal."""
    parting = (digits for digits in range(least, 18) if write(one, digits) != write(other, digits))
    return next(parting, least)


def interval(figure: Json | None, write: Callable[[float], str] = percent) -> str:
    if figure is None:
        return ABSENT
    return f"{write(figure['estimate'])} ({write(figure['low'])} to {write(figure['high'])})"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def local_time(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"


def version_name(model: Json) -> str:
    """model: anything with a `name` and a `version`, which is null until a training ends."""
    return model["name"] + (f" version {model['version']}" if model["version"] else "")
