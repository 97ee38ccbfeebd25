"""Other libraries' classifiers, each behind the same encoding of a table."""

from collections.abc import Callable
from typing import Any

from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC


def _xgboost() -> Any:
    from xgboost import XGBClassifier

    return XGBClassifier(n_jobs=1, random_state=0)


def _ebm() -> Any:
    from interpret.glassbox import ExplainableBoostingClassifier

    # One curve a feature. The default's pairwise terms and 14 bags take minutes a fit.
    return ExplainableBoostingClassifier(interactions=0, outer_bags=2, n_jobs=1, random_state=0)


PEERS: dict[str, Callable[[], Any]] = {
    "logistic": lambda: LogisticRegression(max_iter=1000),
    "linear_svm": lambda: SVC(kernel="linear"),
    "rbf_svm": SVC,
    "xgboost": _xgboost,
    "forest": lambda: RandomForestClassifier(random_state=0),
    "ebm": _ebm,
}


def peer(name: str) -> Pipeline:
    return make_pipeline(_encoder(), StandardScaler(), PEERS[name]())


def _encoder() -> ColumnTransformer:
    return make_column_transformer(
        (SimpleImputer(strategy="median"), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
