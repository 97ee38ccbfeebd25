"""What the estimators share: a version, and all that can be done with one."""

import inspect
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from refclass.app.schemas.models import Statement
from refclass.core.data.arrays import Floats
from refclass.core.data.cohort import Cohort
from refclass.core.data.features import learn_features
from refclass.core.data.frames import read_patients, to_pandas
from refclass.core.data.outcome import Outcome
from refclass.core.data.patients import patient_column
from refclass.core.explain.answer import Answer
from refclass.core.explain.model import Model, Progress, unwatched
from refclass.core.notices import InputError, Notice, option, parts_of
from refclass.core.screening.leakage import find_leaks
from refclass.core.screening.weights import Screening
from refclass.core.training import evaluation, revision
from refclass.core.training.evaluation import Evaluation, LocalRows
from refclass.core.training.options import Options, RevisionOptions, checked
from refclass.core.training.pipeline import Study, train
from refclass.core.training.report import report_of
from refclass.core.training.strata import find_strata, stratum_names
from refclass.core.training.version import Version
from refclass.inputs import (
    TableInputs,
    column_of,
    read_levels,
    read_local,
    read_outcome,
    read_score,
)
from refclass.results import (
    CardResult,
    ChartResult,
    CurvesResult,
    EvaluationResult,
    FindingsResult,
    Report,
    Result,
    SubgroupsResult,
)
from refclass.saving import plain_state, restore_state, save_estimator

EXPLAINED_AT_ONCE = 500
Shown = TypeVar("Shown", bound=Result)
IN_PYTHON = {option("exclude"): "X.drop()"}


class Estimator(TableInputs):
    """Pickles hold the stored format's plain values, so they outlast moves of private modules."""

    screening_: Screening | None
    _version: Version
    _kind: ClassVar[str]
    _options: ClassVar[type[Options]]

    def fit(
        self,
        X: Any,
        y: Any,
        groups: ArrayLike | None = None,
        progress: Progress = unwatched,
        sample_weight: ArrayLike | None = None,
        report_by: ArrayLike | None = None,
        validate_by: ArrayLike | None = None,
        existing_score: ArrayLike | None = None,
    ) -> Self:
        """Audit the table, learn the model, and measure it out of fold.

        progress: called with the share of the work that is done.

        Each of the others is (n_rows,), or names a column of X.

        groups: each row's patient. No split parts a patient's rows.
        sample_weight: how many patients each row stands for.
        report_by: such as each row's site or date, by which the table is audited.
        validate_by: each row's site or date. `card_.validation` then has each site, or each later
            period, as scored by a model that was built without it.
        existing_score: a score to compare with, and not learn from.
        """
        options = self._read_options()
        if y is None:
            raise ValueError("This estimator requires y to be passed, but the target y is None.")
        table = self._table(X, reset=True)
        seen, labels, origin = self._learn_outcome(y)
        groups = patient_column(table) if groups is None else groups
        outcome, notices = read_outcome(table, seen, groups, sample_weight)
        score = read_score(table, existing_score)
        roles = groups, sample_weight, validate_by, score and score.name
        aside = [name for name in table if name in [one for one in roles if isinstance(one, str)]]
        report_by, validate_by = (
            column_of(table, one, "by") if isinstance(one, str) else one
            for one in (report_by, validate_by)
        )
        inputs, declared = table.drop(columns=aside), self._declarations()
        declared = {name: said for name, said in declared.items() if name not in aside}
        cohort = Cohort(*learn_features(inputs, declared), outcome, *labels)
        leaks = find_leaks(cohort)
        _warn(one.message for one in (*cohort.features.training_notices(inputs), *notices, *leaks))
        patients = groups if isinstance(groups, str) else None
        asked = options.model_dump(mode="json")
        asked.update(columns={}, group_column=patients)
        origin |= {"options": asked, "ignored_columns": tuple(aside)}
        lacking, said = int(np.sum(seen.weights == 0)), (*leaks, *notices)
        study = Study(cohort, report_by, validate_by, score, {}, said, lacking, origin)
        version, self.screening_ = train(study, options, progress)
        self._version = _with_strata(version, table)
        return self

    def explain(self, patient: Any) -> Answer:
        """Answer one patient, given as a mapping, a row of a data frame or a row of an array."""
        model, named = self._model, self._named(to_pandas(patient))
        return self._with_notices(model.explain(self._cells(named)), named)

    def explain_all(self, X: Any) -> list[Answer]:
        """Answer each row of a table as `explain` does. A refusal names the row, from 0."""
        model = self._model
        answers: list[Answer] = []
        patients: list[Any] = self._table(X, reset=False).to_dict("records")
        for start in range(0, len(patients), EXPLAINED_AT_ONCE):
            block, cells = patients[start : start + EXPLAINED_AT_ONCE], []
            for row, patient in enumerate(block, start):
                try:
                    cells.append(self._cells(patient))
                except InputError as error:
                    raise InputError(error.code, f"Row {row}: {error}", error.field) from None
            answers += map(self._with_notices, model.explain_all(np.array(cells)), block)
        return answers

    def evaluate(
        self,
        X: Any,
        y: Any,
        *,
        by: Any = None,
        existing_score: ArrayLike | None = None,
        compare_with: "Estimator | None" = None,
        outcome_rate: float | None = None,
        **table: Any,
    ) -> EvaluationResult:
        """Return the card's figures on other patients.

        by: a column of X or a series, or a list of those, for each level of which to give them.
        existing_score: (n_rows,), or a column of X. By default training's, if X has it.
        compare_with: another fitted estimator, to measure on the same rows.
        outcome_rate: the population's, if these patients were sampled by outcome.
        table: `groups` and `sample_weight` as in `fit`; `positive_label`, `competing_labels` and
            `columns` as in the API, if y and X are not written as in training.
        """
        rate = checked(RevisionOptions, outcome_rate=outcome_rate).outcome_rate
        frame, local = self._local(X, y, **table)
        trained = self._version.as_trained.card.existing_score
        if existing_score is None and trained and trained.column in frame.select_dtypes("number"):
            existing_score = trained.column if frame[trained.column].nunique() > 1 else None
        if (score := read_score(frame, existing_score)) is not None:
            local = replace(local, existing_score=replace(score, values=score.values[local.rows]))
        levels = {name: one.iloc[local.rows] for name, one in read_levels(frame, by).items()}
        found, scored = evaluation.evaluate(self._version, local.in_population(rate), levels)
        if compare_with is not None:
            theirs, other = compare_with._local(X, y, **table)[1], compare_with._version
            evaluation.check_same_outcome(self._version.description, other.description, 2)
            found = evaluation.compared(found, scored, self.decision_threshold_, other, theirs, 2)
        return EvaluationResult.of(found, self._version.description)

    def revise(
        self,
        X: Any = None,
        y: Any = None,
        *,
        decision_threshold: float | None = None,
        min_sensitivity: float | None = None,
        recalibrate: bool = True,
        horizon: float | None = None,
        outcome_rate: float | None = None,
        **table: Any,
    ) -> Self:
        """Return a new estimator, with no training. This one does not change.

        X, y: local patients, on whom the risks are recalibrated and the card is drawn.
        The options are those of the API's `revise`, and table is as in `evaluate`.
        """
        options = checked(
            RevisionOptions,
            decision_threshold=decision_threshold,
            min_sensitivity=min_sensitivity,
            recalibrate=recalibrate,
            horizon=horizon,
            outcome_rate=outcome_rate,
        )
        past = self._fitted.description.card.revision
        number = past.from_version + 1 if past else 1
        if X is None and y is None and not table:
            version = revision.revise(self._version, number, options)
        else:
            frame, local = self._local(X, y, **table)
            converted = [k for k, said in (table.get("columns") or {}).items() if "factor" in said]
            version = revision.revise(self._version, number, options, local, converted)
            version = _with_strata(version, frame)
        revised, described = clone(self), version.description
        for name in vars(revised).keys() & {"decision_threshold", "min_sensitivity", "horizon"}:
            setattr(revised, name, getattr(described, name, None))
        revised.set_params(outcome_rate=outcome_rate or self.get_params()["outcome_rate"])
        fitted = {k: v for k, v in vars(self).items() if k not in vars(revised)}
        vars(revised).update(fitted, _version=version)
        return revised

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted estimator as a folder, which `refclass.load` opens without running code.

        An estimator that was saved there before is replaced. Anything else there is refused.
        """
        save_estimator(self._fitted, vars(self), self.get_params(), Path(path))

    def report(
        self,
        name: str = "The model",
        evaluations: Sequence[Evaluation] = (),
        statement: Mapping[str, str] | None = None,
    ) -> Report:
        """Return one HTML document for a committee, from which any risk can be recomputed.

        evaluations: results of `evaluate`, to include. statement: of intended use, as in the API.
        """
        stated = None if statement is None else checked(Statement, **statement).model_dump()
        return Report(report_of(self._fitted, name, stated, evaluations))

    @property
    def card_(self) -> CardResult:
        """The out-of-fold figures, beside those of simpler models."""
        return CardResult.of(self._fitted.description.card, self._version.description)

    @property
    def curves_(self) -> CurvesResult | None:
        """Each column's points by its value. None for a robust model and the method "paper"."""
        return self._shown(CurvesResult, self._model.curves())

    @property
    def chart_(self) -> ChartResult | None:
        """The points chart. None for a robust model of an earlier release."""
        return self._shown(ChartResult, self._fitted.chart)

    @property
    def warnings_(self) -> tuple[Notice, ...]:
        """What training found to be wary of."""
        return self._fitted.description.card.warnings

    @property
    def findings_(self) -> FindingsResult | None:
        """The accidents that the audit found. None for a model of the first release."""
        return self._shown(FindingsResult, self._fitted.findings)

    @property
    def subgroups_(self) -> SubgroupsResult | None:
        """The groups that a simple rule predicts best. None for a robust model."""
        return self._shown(SubgroupsResult, self._fitted.subgroups)

    @property
    def decision_threshold_(self) -> float:
        """The risk from which the prediction is positive: as given, or as training found it."""
        return self._model.decision_threshold

    def __sklearn_is_fitted__(self) -> bool:
        return "_version" in vars(self)

    def __getstate__(self) -> dict[str, Any]:
        return plain_state(super().__getstate__())

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(restore_state(self._kind, state))

    @property
    def _fitted(self) -> Version:
        if not self.__sklearn_is_fitted__():  # scikit-learn's own check is slow
            check_is_fitted(self)
        return self._version

    @property
    def _model(self) -> Model:
        return self._fitted.model

    def _shown(self, kind: type[Shown], value: object) -> Shown | None:
        return None if value is None else kind.of(value, self._version.description)

    def _learn_outcome(self, y: Any) -> tuple[Outcome, tuple[str, str, str], dict[str, Any]]:
        """Return the outcome; its negative label, positive label and name; and more to describe."""
        raise NotImplementedError

    def _read_outcome(self, y: Any, positive_label: Any = None) -> Outcome:
        """Return other patients' outcome, by the fitted model's labels unless others are given."""
        raise NotImplementedError

    def _read_options(self) -> Options:
        given = self.get_params()
        if (seed := given["random_state"]) is None or isinstance(seed, np.random.RandomState):
            seed = check_random_state(seed).randint(np.iinfo(np.int32).max)
        known = {name: value for name, value in given.items() if name in self._options.model_fields}
        options = checked(self._options, **known, seed=seed)
        options.check()
        return options

    def _local(
        self,
        X: Any,
        y: Any,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        columns: Mapping[str, Mapping[str, Any]] | None = None,
        **labels: Any,
    ) -> tuple[pd.DataFrame, LocalRows]:
        features, frame = self._model.features, to_pandas(X)
        if X is None or y is None:
            raise InputError("missing_outcome", "Give both the patients, X, and their outcomes, y.")
        if not (isinstance(frame, pd.DataFrame) and hasattr(self, "feature_names_in_")):
            frame = self._table(X, reset=False)
        groups = patient_column(frame) if groups is None else groups
        outcome, said = read_outcome(frame, self._read_outcome(y, **labels), groups, sample_weight)
        return frame, read_local(features, frame, outcome, columns or {}, said)

    def _table(self, X: Any, reset: bool) -> pd.DataFrame:
        """New patients may lack the columns that the model does not use."""
        X = to_pandas(X)
        if not reset and isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_"):
            used = {
                name for one in self._model.features.columns for name in (one.name, one.part_of)
            }
            X = X.assign(**dict.fromkeys(set(self._names()) - used - set(X), np.nan))
        return super()._table(X, reset)

    def _read_patients(self, X: Any) -> Floats:
        cells, notices = read_patients(self._model.features, self._table(X, reset=False))
        codes = dict.fromkeys(notice.code for notice in notices)  # one of a kind, however wide
        _warn(" ".join(one.message for one in notices if one.code == code) for code in codes)
        return cells

    def _cells(self, patient: Mapping[str, Any]) -> Floats:
        version = self._version
        return version.model.features.read_patient(patient, version.description.ignored_columns)

    def _with_notices(self, answer: Answer, patient: Mapping[str, Any]) -> Answer:
        notices = self._version.model.features.reading_notices(patient)
        return replace(answer, warnings=(*answer.warnings, *notices)) if notices else answer


def _with_strata(version: Version, table: pd.DataFrame) -> Version:
    assert version.held_out is not None
    described = version.description
    names: Sequence[str] = stratum_names(map(str, table), described.columns, described.options)
    return replace(version, strata=find_strata(table[names].iloc[version.held_out.scored.rows]))


def _warn(messages: Iterable[str]) -> None:
    """Point to the first caller outside this package."""
    for message in messages:
        frame, level = inspect.currentframe(), 1
        while frame is not None and frame.f_globals.get("__package__") == __package__:
            frame, level = frame.f_back, level + 1
        words = (IN_PYTHON.get(part, part.text) for part in parts_of(message))
        warnings.warn("".join(words) or str(message), stacklevel=level)
