"""Explainable clinical prediction, as scikit-learn estimators.

The names in `__all__` are the whole public Python interface. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from refclass.estimators import (
        PersonalizedClassifier,
        PersonalizedSurvival,
        RobustHalfspaceClassifier,
    )
    from refclass.loading import load

__all__ = ["PersonalizedClassifier", "PersonalizedSurvival", "RobustHalfspaceClassifier", "load"]


def __getattr__(name: str) -> Any:
    """Import numpy and its kin at first use, so that the command line starts without them."""
    if name not in __all__:
        raise AttributeError(f"module 'refclass' has no attribute '{name}'")
    return getattr(import_module(f"refclass.{'loading' if name == 'load' else 'estimators'}"), name)


def __dir__() -> list[str]:
    return __all__
