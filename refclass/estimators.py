"""The public estimators: the learners, with what it takes to keep them."""

import inspect
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

from sklearn.utils.validation import check_is_fitted

from refclass.app.store.model_files import format_of, restore_model
from refclass.core.training import personalized_estimator as personalized
from refclass.core.training import robust_estimator as robust
from refclass.core.training.estimator import TableClassifier
from refclass.saving import check_format, plain, plain_reports, restore_reports, save_estimator


class SavableClassifier(TableClassifier):
    """Pickles hold the stored format's plain values, so they outlast moves of private modules."""

    _kind: ClassVar[str]
    _warns = True
    _keeps_held_out = False

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted estimator as a folder, which `refclass.load` opens without running code.

        An estimator that was saved there before is replaced. Anything else there is refused.
        """
        check_is_fitted(self)
        save_estimator(self, Path(path))

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_model" in state:
            state |= plain_reports(state)
            state |= {"_model": plain(self._model), "_format": format_of(self._model)}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = self._defaults() | state
        if "_model" in state:
            format = state.pop("_format", 1)  # the first release's pickles name none
            check_format(format)
            state |= restore_reports(state)
            state["_model"] = restore_model(self._kind, plain(state["_model"]), format)
        super().__setstate__(state)

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        """Return the parameters' defaults, for those that were added since a file was written."""
        ours = next(base for base in cls.__mro__ if base.__module__ == __name__)
        return {name: given.default for name, given in inspect.signature(ours).parameters.items()}


class PersonalizedClassifier(SavableClassifier, personalized.PersonalizedClassifier):
    __doc__ = personalized.PersonalizedClassifier.__doc__
    _kind = "personalized"


class RobustHalfspaceClassifier(SavableClassifier, robust.RobustHalfspaceClassifier):
    __doc__ = robust.RobustHalfspaceClassifier.__doc__
    _kind = "robust"
