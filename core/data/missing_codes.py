"""Numbers, such as 999 or -9, that may stand for "not measured"."""

import numpy as np

from refclass.core.data.values import Values

# Surveys count down from the nines for "refused" and "does not apply".
_NINES = [10**digits - 1 for digits in range(2, 9)]
_HIGH_CODES = sorted(
    {9, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99}
    | {nines - less for nines in _NINES for less in (0, 1, 2)}
    | {nines // 9 * digit for nines in _NINES for digit in (7, 8)}
)
CODES = np.array([*(-code for code in _HIGH_CODES), -8, -7, -1, *_HIGH_CODES], dtype=float)
PILE = 3  # cells with one value, alone at the end of a column, are seldom chance
PILE_GAP = 0.25  # of the other values' range
LONE_GAP = 2.0  # a long tail leaves smaller gaps by itself


def suspected_codes(values: Values) -> tuple[float, ...]:
    """Return the usual codes that stand apart at either end of a column of numbers."""
    numbers = values.different_numbers
    if len(numbers) < 2 or not (numbers[0] in CODES or numbers[-1] in CODES):
        return ()
    is_code = np.isin(numbers, CODES)
    if is_code.all():
        return ()
    first, last = np.flatnonzero(~is_code)[[0, -1]]
    low, high = numbers[first], numbers[last]
    width = max(high - low, 1)
    found: list[float] = []
    for end, beyond in (low, numbers[:first][::-1]), (high, numbers[last + 1 :]):
        for place, code in enumerate(beyond):
            piled = values.count(np.isin(values.numbers, beyond[place:])) >= PILE
            # Small whole numbers leave gaps by chance, and -1, 0, 1 is a scale.
            apart = abs(code - end) > max(3, (PILE_GAP if piled else LONE_GAP) * width)
            if apart or (code < 0 <= end and (code < -1 or (piled and high > 3))):
                found += beyond[place:].tolist()
                break
            end = code
    return tuple(sorted(found))
