"""The public estimators."""

from refclass.core.personalized.estimator import PersonalizedClassifier
from refclass.core.robust.estimator import RobustHalfspaceClassifier

__all__ = ["PersonalizedClassifier", "RobustHalfspaceClassifier"]
