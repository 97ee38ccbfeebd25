"""The public estimators."""

from refclass.core.personalized import estimator as personalized
from refclass.core.robust import estimator as robust


class PersonalizedClassifier(personalized.PersonalizedClassifier):
    __doc__ = personalized.PersonalizedClassifier.__doc__
    _finds_leaks = True


class RobustHalfspaceClassifier(robust.RobustHalfspaceClassifier):
    __doc__ = robust.RobustHalfspaceClassifier.__doc__
    _finds_leaks = True
