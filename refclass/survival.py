"""Follow-up as scikit-survival writes it, and a patient's curve as its metrics call it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.cells import is_missing, level_key
from refclass.core.data.follow_up import follow_up_of
from refclass.core.data.frames import to_pandas
from refclass.core.data.outcome import CENSORED, COMPETING, EVENT, Horizon, Outcome
from refclass.core.explain.model import Model
from refclass.core.notices import InputError, on_line


@dataclass(frozen=True, eq=False)
class SurvivalCurve:
    """One patient's chance of not yet having had the event. Call it with times."""

    x: Floats
    """The training table's times."""
    _log_odds: float
    _model: Model

    @property
    def y(self) -> Floats:
        return self(self.x)

    def __call__(self, times: ArrayLike) -> Floats:
        shifts = self._model.shifts(np.atleast_1d(np.asarray(times, float)))
        return expit(-self._log_odds - shifts).reshape(np.shape(times))[()]

    def __repr__(self) -> str:
        return f"SurvivalCurve(from {self.x[0]:g} to {self.x[-1]:g})"


def read_follow_up(y: Any) -> tuple[pd.Series, Floats]:
    """Return each row's status and time, from a structured array or a frame of those two.

    A row that lacks either has no status, and a time of 0.
    """
    y = to_pandas(y)
    if not isinstance(y, pd.DataFrame):
        y = pd.DataFrame(y) if getattr(getattr(y, "dtype", None), "names", None) else pd.DataFrame()
    if y.shape[1] != 2 or y.dtypes.iloc[1].kind not in "fiu":
        message = "y must be a structured array or a frame of two columns: status, and then time."
        raise InputError("invalid_option", message, "target")
    times = y.iloc[:, 1].to_numpy(float, na_value=np.nan)
    blank = np.isnan(times) | y.iloc[:, 0].map(is_missing).to_numpy(bool)
    return y.iloc[:, 0].astype(object).mask(blank), np.where(blank, 0, times)


def read_ends(
    status: pd.Series, event: Any, competing: Sequence[Any], censored: Any
) -> tuple[Ints, str | None]:
    """Return how each row's follow-up ended, and the one label that is left to mean censored.

    censored: that label, if it is known. R's codes, 1 and 2, must not pass for 0 and 1.
    """
    named = {_key(label): COMPETING for label in competing}
    if _key(event) in named:
        message = "The event cannot be one of competing_labels too."
        raise InputError("contradictory_options", message, "competing_labels")
    named[_key(event)] = EVENT
    codes, labels = pd.factorize(status)
    left = [at for at, label in enumerate(labels) if _key(label) not in named]
    usual = labels[max(left, key=lambda at: np.sum(codes == at))] if left else None
    censored = usual if censored is None else censored
    if strange := [at for at in left if _key(labels[at]) != _key(censored)]:
        message = (
            f"The status in row {np.argmax(codes == strange[0])} is neither the event, nor a "
            "competing event, nor the one that means censored. y's first column must be the "
            "status. Name its labels as positive_label and competing_labels."
        )
        raise InputError("unknown_label", message, "positive_label")
    ends = np.array([*(named.get(_key(label), CENSORED) for label in labels), CENSORED])
    return ends[codes], None if usual is None else str(usual)


def outcome_of(status: pd.Series, times: Floats, ends: Ints, horizon: Horizon) -> Outcome:
    """A row with a blank weighs 0, so that every other row keeps its place."""
    seen = follow_up_of(times, ends, horizon, lambda place: on_line(place, "row {}"))
    return Outcome.of(seen, np.where(status.notna(), 1.0, 0.0))


def label_list(labels: Any) -> list[Any]:
    return [] if labels is None else [labels] if np.isscalar(labels) else list(labels)


def _key(label: Any) -> Any:
    """True is 1, as it is to numpy."""
    key = level_key(label)
    return {level_key(True): level_key(1), level_key(False): level_key(0)}.get(key, key)
