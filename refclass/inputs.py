"""The tables, patients and columns that a Python user hands to an estimator."""

import warnings
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter, ValidationError
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_consistent_length, validate_data

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.declarations import ColumnDeclaration, Declaration, check_declaration
from refclass.core.data.features import FeatureMap
from refclass.core.data.frames import text_cells, to_pandas
from refclass.core.data.outcome import Outcome
from refclass.core.metrics.existing import ScoreColumn
from refclass.core.notices import InputError, Notice, counted, say, unknown_column
from refclass.core.training.evaluation import LocalRows
from refclass.core.training.mapping import ColumnMapping, sources


class TableInputs(BaseEstimator):
    """Takes tables with numbers, categories and missing cells, with scikit-learn's manners."""

    columns: Mapping[Any, Mapping[str, Any]] | None
    _headings: tuple[str, ...] | None = None
    """The training frame's column names, of whatever type, as text. None for an array."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _declarations(self) -> dict[str, Declaration]:
        declared = self._renamed(self.columns or {})
        return {str(name): _declared(name, said) for name, said in declared.items()}

    def _table(self, X: Any, reset: bool) -> pd.DataFrame:
        """Return a table with the model's columns, under the model's names for them."""
        X = to_pandas(X)
        if reset:
            self._headings = tuple(map(str, X.columns)) if isinstance(X, pd.DataFrame) else None
        if isinstance(X, pd.DataFrame) and X.size:
            X = X if reset else self._in_order(X)
            validate_data(self, X, reset=reset, skip_check_array=True)
        elif (texts := text_cells(X)) is not None:
            cells = validate_data(self, texts, reset=reset, dtype=None, ensure_all_finite=False)
            X = pd.DataFrame(cells).infer_objects()
        else:
            cells = validate_data(self, X, reset=reset, dtype=float, ensure_all_finite="allow-nan")
            X = pd.DataFrame(cells, copy=False)
        return X.set_axis(self._names(), axis="columns")

    def _names(self) -> list[str]:
        """Columns that have no text for a name are named by their place, as in scikit-learn."""
        unnamed = (f"x{index}" for index in range(self.n_features_in_))
        return list(getattr(self, "feature_names_in_", unnamed))

    def _in_order(self, table: pd.DataFrame) -> pd.DataFrame:
        """Match columns by name. scikit-learn checks only names that are text."""
        named = hasattr(self, "feature_names_in_")
        known, given = self._names() if named else self._headings, list(map(str, table.columns))
        if known is None or given == list(known):
            return table
        if sorted(given) == sorted(known):
            return table.iloc[:, pd.Index(given).get_indexer(pd.Index(known))]
        if not named and len(given) == len(known):
            if any(name in known and name != own for name, own in zip(given, known, strict=True)):
                message = f"The columns must be those that `fit` had: {', '.join(known)}."
                raise InputError("unknown_column", message)
            message = "The columns are not named as in `fit`, so they are matched by position."
            warnings.warn(message, stacklevel=6)
        return table

    def _renamed(self, by_heading: Mapping[Any, Any]) -> dict[str, Any]:
        """Return a mapping whose keys are columns, such as 0 and 1, under the model's names."""
        names = dict(zip(self._headings or (), self._names(), strict=False))
        return {names.get(str(key), key): value for key, value in by_heading.items()}

    def _named(self, patient: Any) -> dict[str, Any]:
        if isinstance(patient, pd.DataFrame):
            if len(patient) != 1:
                message = "explain takes one patient: give it one row, or use explain_all."
                raise InputError("not_one_patient", message)
            patient = patient.astype(object).iloc[0]
        if isinstance(patient, pd.Series) and not hasattr(self, "feature_names_in_"):
            patient = self._in_order(patient.to_frame().T).iloc[0].to_numpy()
        if isinstance(patient, Mapping | pd.Series):
            return self._renamed(dict(patient))
        if len(patient) != self.n_features_in_:
            message = f"A patient has {self.n_features_in_} values in this model."
            raise InputError("not_one_patient", message)
        return dict(zip(self._names(), patient, strict=True))


def _declared(name: str, said: Any) -> Declaration:
    try:
        declared = Declaration(**said)
        check_declaration(name, declared)
    except TypeError:
        known = ", ".join(field.name for field in fields(ColumnDeclaration))
        message = f"Declare '{name}' by a dict with keys among {known}. min and max are numbers."
        raise InputError("invalid_declaration", message, "columns") from None
    return declared


def read_local(
    features: FeatureMap,
    table: pd.DataFrame,
    outcome: Outcome,
    columns: Mapping[str, Any],
    notices: list[Notice],
) -> LocalRows:
    """Return the rows that `explain` would take. columns: how the table holds the model's."""
    try:
        given = {
            name: {**said, "levels": _as_text(said.get("levels", {}))}
            for name, said in columns.items()
        }
        mappings = TypeAdapter(dict[str, ColumnMapping]).validate_python(given)
    except (ValidationError, TypeError, AttributeError):
        message = "Map each of columns by a dict with keys among column, levels, factor and absent."
        raise InputError("invalid_option", message, "columns") from None
    halves = {c.name: c.cells_of(table) for c in features.columns if c.part_of in table.columns}
    table, blank = table.assign(**halves), np.full(len(table), np.nan)
    mapped = {
        name: mappings.get(name, ColumnMapping()).apply(_cells(table[source])) if source else blank
        for name, source in sources(features.columns, mappings, list(table.columns)).items()
    }
    cells = features.read_table(pd.DataFrame(mapped))
    refused = features.implausible(cells).any(axis=1) | np.isnan(cells).all(axis=1)
    if refused.any():
        template = "{rows} left out, for an implausible value or for having none."
        rows = counted(refused.sum(), "row was", "rows were")
        notices.append(Notice("bad_rows", say(template, rows=rows)))
    kept = np.flatnonzero(~refused & (outcome.weights > 0))
    return LocalRows(kept, cells[kept], outcome.take(kept), cells[refused], tuple(notices))


def _as_text(levels: Mapping[Any, Any]) -> dict[str, str]:
    return {str(theirs): str(ours) for theirs, ours in levels.items()}


def _cells(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "fiu":
        return column.to_numpy(float, na_value=np.nan)
    return column.to_numpy(object)


def column_of(table: pd.DataFrame, given: Any, argument: str) -> pd.Series:
    """Return a column that is given by its name in the table, or as a value for each row."""
    if isinstance(given, str):
        if given not in table.columns:
            raise unknown_column(given, map(str, table.columns), argument)
        return table[given]
    if np.shape(given) != (len(table),):
        message = f"{argument} must name a column of X, or have one value a row."
        raise InputError("invalid_option", message, argument)
    name = getattr(given, "name", None)
    return pd.Series(np.asarray(given), name=name if name and isinstance(name, str) else argument)


def read_levels(table: pd.DataFrame, by: Any) -> dict[str, pd.Series]:
    """Return the columns of `by`, which is one column or a list, each under a name of its own."""
    several = isinstance(by, list | tuple) and len(by) != len(table)
    found: dict[str, pd.Series] = {}
    for place, given in enumerate(by if several else [] if by is None else [by], 1):
        levels = column_of(table, given, "by")
        found[f"{levels.name} {place}" if levels.name in found else str(levels.name)] = levels
    return found


def read_score(table: pd.DataFrame, given: Any) -> ScoreColumn | None:
    if given is None:
        return None
    cells = column_of(table, given, "existing_score")
    values = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    if (~np.isfinite(values) & cells.notna()).any() or cells.nunique() < 2:
        message = "existing_score must hold numbers that differ, or blanks."
        raise InputError("not_a_number", message, "existing_score")
    return ScoreColumn(str(cells.name), values)


def read_outcome(
    table: pd.DataFrame, seen: Outcome, groups: Any, sample_weight: Any
) -> tuple[Outcome, list[Notice]]:
    """Return the outcome with its patients and weights. seen: a row that has none weighs 0."""
    check_consistent_length(table, seen.positive)
    if isinstance(groups, str):
        groups = column_of(table, groups, "groups")
    if isinstance(sample_weight, str):
        sample_weight = column_of(table, sample_weight, "sample_weight")
    weights, notices = seen.weights * _weights(sample_weight, seen.positive), []
    if blank := int(np.sum(seen.weights == 0)):
        rows = counted(blank, "row was", "rows were")
        message = say("{rows} left out, for a blank time or status.", rows=rows)
        notices.append(Notice("rows_without_outcome", message))
    return seen.with_weights(weights).with_patients(groups), notices


def _weights(sample_weight: Any, outcome: Bools) -> Floats:
    """Return the rows' weights, (n_rows,)."""
    if sample_weight is None or np.isscalar(sample_weight):
        sample_weight = np.full(len(outcome), 1.0 if sample_weight is None else sample_weight)
    weights: Floats = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, copy=True, input_name="sample_weight"
    )
    if weights.shape != outcome.shape:
        problem = f"must have one number for each of the {len(outcome):,} rows"
    elif (weights < 0).any():
        problem = "must not be negative"
    elif any(rows.any() and not weights[rows].any() for rows in (outcome, ~outcome)):
        problem = "is zero for every row of a class. Each class needs a non-zero weight"
    else:
        return weights
    raise InputError("invalid_weights", f"sample_weight {problem}.", "sample_weight")
