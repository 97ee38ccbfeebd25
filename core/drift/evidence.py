"""When a share among new patients differs from training's by enough to raise an alert.

A *window* is the latest so many patients. Windows of many lengths are tried, so that a sudden
change is seen soon and a slight one in the end, whatever came before.
"""

from typing import Any

import numpy as np
from scipy.special import rel_entr

from refclass.core.data.arrays import Bools, Floats, Ints

FALSE_ALERTS = 0.005  # a month, per check; windows overlap, so calibration's true rate is higher
SHORTEST, LONGEST = 30, 5_000  # fewer patients may be one person trying the form
GROWTH = 1.4  # from one window to the next: a change then fills most of one of them
RECENT = 200  # an alert ends once this many patients no longer show half of its change


def windows(reached: Ints) -> Ints:
    """Return the places in a rising count of patients, newest first, at which a window ends."""
    lengths = SHORTEST * GROWTH ** np.arange(np.log(LONGEST / SHORTEST) // np.log(GROWTH) + 2)
    ends = np.unique(np.searchsorted(reached, lengths).clip(max=len(reached) - 1))
    return ends[reached[ends] >= SHORTEST] if len(reached) else ends[:0]


def evidence(hits: Any, size: Any, usual_hits: Any, usual_size: Any) -> Floats:
    """Return the log likelihood ratio for two samples' having different shares: half of G.

    Training's share is a sample too, so no number of new patients makes its own error a change.
    """
    pooled = ((hits + usual_hits) / np.maximum(size + usual_size, 1e-9)).clip(1e-12, 1 - 1e-12)
    new, usual = (
        rel_entr(k, n * pooled) + rel_entr(np.maximum(n - k, 0), n * (1 - pooled))
        for k, n in ((hits, size), (usual_hits, usual_size))
    )
    found: Floats = new + usual
    return found


def needed(lengths: Ints, monthly: int, tests: float | Floats) -> Floats:
    """Return the evidence that a window must reach: it allows for every look in a month."""
    return np.log(tests * (1 + monthly / lengths) / FALSE_ALERTS)


def odds_differ(share: Any, usual: Any, ratio: float) -> Bools:
    odds, usual_odds = share * (1 - usual), usual * (1 - share)
    found: Bools = (odds > ratio * usual_odds) | (usual_odds > ratio * odds)
    return found


def strongest(
    surplus: Floats, changes: Floats, matters: Bools, lengths: Ints
) -> tuple[int, ...] | None:
    """Return the index of the greatest evidence beyond what is needed, of a change that goes on.

    surplus, changes, matters: (n_windows, ...), for windows of these rising lengths.
    """
    surplus = np.where(matters, surplus, 0)
    recent = min(int(np.searchsorted(lengths, RECENT)), len(lengths) - 1)
    # A change that has ended must not hide a later one.
    for tried in (surplus, surplus[: recent + 1]):
        best = tuple(map(int, np.unravel_index(tried.argmax(), tried.shape)))
        latest = changes[min(best[0], recent), *best[1:]]
        if surplus[best] > 0 and latest / changes[best] >= 0.5:
            return best
    return None
