"""Explainable clinical prediction, as two scikit-learn estimators.

These two names are the whole public Python interface. The `app` and `core` packages are private.
"""

from core.personalized.estimator import PersonalizedClassifier
from core.robust.estimator import RobustHalfspaceClassifier

__all__ = ["PersonalizedClassifier", "RobustHalfspaceClassifier"]
