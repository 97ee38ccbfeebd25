"""Other libraries' classifiers, each behind the same encoding of a table."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def _lightgbm() -> Any:
    from lightgbm import LGBMClassifier

    # Small, slow trees: the defaults overfit tables of a few hundred rows.
    sizes = {"n_estimators": 250, "learning_rate": 0.025, "num_leaves": 6, "reg_lambda": 5}
    return LGBMClassifier(**sizes, colsample_bytree=0.5, n_jobs=1, random_state=0, verbose=-1)


def _ridge() -> Any:
    search = {"C": np.logspace(-3, 1, 9)}
    return GridSearchCV(LogisticRegression(max_iter=1000), search, scoring="neg_log_loss", cv=3)


def _ebm() -> Any:
    from interpret.glassbox import ExplainableBoostingClassifier

    # One curve a feature. The default's pairwise terms and 14 bags take minutes a fit.
    return ExplainableBoostingClassifier(interactions=0, outer_bags=2, n_jobs=1, random_state=0)


PEERS: dict[str, Callable[[], Any]] = {
    "Ridge regression": _ridge,
    "EBM": _ebm,
    "LightGBM": _lightgbm,
    "Random forest": lambda: RandomForestClassifier(random_state=0),
}


def peer(name: str) -> Pipeline:
    return make_pipeline(encoded(), PEERS[name]())


def encoded() -> Pipeline:
    """Return a step that fills numbers' blanks, expands categories and standardises."""
    columns = make_column_transformer(
        (SimpleImputer(strategy="median"), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(columns, StandardScaler())
