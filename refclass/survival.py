"""Follow-up as scikit-survival writes it, and a patient's curve as its metrics call it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from refclass.core.data.arrays import Floats
from refclass.core.data.cells import level_key
from refclass.core.data.frames import to_pandas
from refclass.core.data.outcome import CENSORED, COMPETING, EVENT
from refclass.core.explain.model import Model
from refclass.core.notices import InputError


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
    """Return each row's status and time, from a structured array or a frame of those two."""
    y = to_pandas(y)
    if not isinstance(y, pd.DataFrame):
        y = pd.DataFrame(y) if getattr(getattr(y, "dtype", None), "names", None) else pd.DataFrame()
    if y.shape[1] != 2 or y.dtypes.iloc[1].kind not in "fiu":
        message = "y must be a structured array or a frame of two columns: status, and then time."
        raise InputError("invalid_option", message, "target")
    if (blank := y.isna().any(axis=1).to_numpy()).any():
        message = f"y has a blank in row {blank.argmax()}. Leave such rows out."
        raise InputError("missing_outcome", message, "target")
    return y.iloc[:, 0], y.iloc[:, 1].to_numpy(float)


def read_ends(
    status: pd.Series, event: Any, competing: Sequence[Any]
) -> tuple[np.ndarray, str | None]:
    """Return how each row's follow-up ended, and the one label that is left to mean censored."""
    codes, labels = pd.factorize(status)
    named = {_key(label): COMPETING for label in competing} | {_key(event): EVENT}
    ends = np.array([named.get(_key(label), CENSORED) for label in labels])
    left = sorted(np.flatnonzero(ends == CENSORED), key=lambda code: -np.sum(codes == code))
    if len(left) > 1:
        message = (
            f"The status in row {np.argmax(codes == left[-1])} is neither positive_label, nor in "
            "competing_labels, nor the commonest other one, which means censored."
        )
        raise InputError("unknown_label", message, "positive_label")
    return ends[codes], str(labels[left[0]]) if left else None


def _key(label: Any) -> Any:
    """True is 1, as it is to numpy."""
    key = level_key(label)
    return {level_key(True): level_key(1), level_key(False): level_key(0)}.get(key, key)
