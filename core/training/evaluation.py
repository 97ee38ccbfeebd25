"""A version's figures on another table."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from refclass.core.additive.recalibration import learn_recalibration
from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.cells import level_key
from refclass.core.data.outcome import Outcome
from refclass.core.data.parallel import fan_out
from refclass.core.drift.comparison import Difference, difference, shortfalls
from refclass.core.drift.evidence import odds_differ
from refclass.core.drift.wording import ColumnDifference, differences
from refclass.core.explain.model import Model, Progress, unwatched
from refclass.core.metrics.card import Baseline, DecisionPoint, ExistingScore, Performance
from refclass.core.metrics.censoring import (
    can_judge,
    judged_beside,
    rate,
)
from refclass.core.metrics.decisions import decision_curve
from refclass.core.metrics.existing import ScoreColumn
from refclass.core.metrics.held_out import HeldOut, Scored
from refclass.core.notices import InputError, Notice, counted, joined, option, quoted, say
from refclass.core.present.naming import within
from refclass.core.screening.grouping import LEAST_GROUP, MISSING_GROUP, SMALL_GROUPS
from refclass.core.training.caveats import perfection
from refclass.core.training.description import Description
from refclass.core.training.population import in_population
from refclass.core.training.seen_rows import count_seen, row_hashes
from refclass.core.training.validation import MOST_LEVELS, natural
from refclass.core.training.version import Version

TIME_RATIO, TIME_ODDS_RATIO = 4, 2.5  # the nearest units, days and weeks, differ sevenfold
SEARCHED_ROWS = 500  # a task, for a model that searches for each risk: Dask cannot stop a task


@dataclass(frozen=True)
class LocalRows:
    """The rows of another table that have an outcome, and that the model can take."""

    rows: Ints
    """Their places in the table."""
    cells: Floats
    outcome: Outcome
    refused: Floats
    """The cells of the rows that it cannot take, which may show why."""
    warnings: tuple[Notice, ...] = ()
    existing_score: ScoreColumn | None = None
    filename: str | None = None
    fingerprint: str | None = None

    def __post_init__(self) -> None:
        if not len(self.rows):
            causes = joined(warning.message for warning in self.warnings)
            raise InputError("no_usable_rows", say("No row can be used. {why}", why=causes))

    def in_population(self, rate: float | None) -> "LocalRows":
        return replace(self, outcome=in_population(self.outcome, rate)) if rate else self

    @property
    def as_given(self) -> tuple[Floats, int]:
        """All the rows' cells, and how many patients they are."""
        cells = np.vstack([self.cells, self.refused]) if len(self.refused) else self.cells
        return cells, round(self.outcome.n_patients * len(cells) / len(self.cells))


@dataclass(frozen=True)
class GroupPerformance:
    level: str
    performance: Performance
    by: str | None = None
    """The column that it is a level of. Null if an earlier release evaluated it."""


@dataclass(frozen=True)
class Comparison:
    """Two versions on the rows that both can take."""

    version: int
    """The other one."""
    performance: Performance
    other: Performance
    difference: Difference
    """This version's figures less the other's."""


@dataclass(frozen=True)
class Evaluation:
    """How a version does on a dataset."""

    performance: Performance
    baselines: tuple[Baseline, ...]
    """The simpler models that were fitted beside this one, on the same rows."""
    by: str | None
    """The first column of the request's `by`."""
    groups: tuple[GroupPerformance, ...]
    """The figures for each level of each column of `by`."""
    warnings: tuple[Notice, ...]
    filename: str | None = None
    """The dataset's. Null in format 1, as are `fingerprint` and `differences`."""
    fingerprint: str | None = None
    differences: tuple[ColumnDifference, ...] | None = None
    """Up to ten columns, those that differ most from training first."""
    comparison: Comparison | None = None
    """Null without `compare_with`."""
    existing_score: ExistingScore | None = None
    """The model beside a score that is already in use. Null without one."""
    recalibrated_curve: tuple[DecisionPoint, ...] = ()
    """The decision curve that a recalibration on this table would have. Empty if none could be."""


def evaluate(
    version: Version,
    local: LocalRows,
    by: Mapping[str, pd.Series],
    progress: Progress = unwatched,
) -> tuple[Evaluation, Scored]:
    """Return the figures, and the risks behind them. by: each column's level for each local row."""
    held_out, threshold = score_rows(version, local, progress), version.model.decision_threshold
    figures = held_out.card(0, threshold, ())
    warnings = [*flattery(version, local, "The model", "training_data"), *local.warnings]
    warnings += other_time_unit(version, held_out.scored)
    warnings += shortfalls(version.description.card.performance, figures.performance)
    warnings += perfection(figures.performance)
    groups = []
    for name, levels in by.items():
        parts = {level: held_out.scored.take(rows) for level, rows in _groups(name, levels, local)}
        judged = {level: part for level, part in parts.items() if can_judge(part.outcome)}
        groups += [GroupPerformance(k, v.performance(threshold), name) for k, v in judged.items()]
        if left := len(local.rows) - sum(len(part.rows) for part in judged.values()):
            message = say(
                "{rows} in no group of {name}, as too few like patients have a known outcome.",
                rows=counted(left, "row is", "rows are"),
                name=quoted(name),
            )
            warnings.append(Notice("groups_left_out", message, name))
    found = Evaluation(
        performance=figures.performance,
        baselines=figures.baselines,
        by=next(iter(by), None),
        groups=tuple(groups),
        warnings=tuple(warnings),
        filename=local.filename,
        fingerprint=local.fingerprint,
        differences=differences(version.bins, *local.as_given),
        existing_score=figures.existing_score,
        recalibrated_curve=_recalibrated_curve(held_out.scored),
    )
    return found, held_out.scored


def _recalibrated_curve(scored: Scored) -> tuple[DecisionPoint, ...]:
    try:
        line = learn_recalibration(scored.outcome, scored.risks)
    except InputError:
        return ()
    judged = judged_beside(scored.outcome, scored.risks)
    return decision_curve(judged, line.apply(scored.risks))


def compared(
    found: Evaluation, own: Scored, threshold: float, other: Version, local: LocalRows, number: int
) -> Evaluation:
    """Add another version's figures. local: the same table, as that version reads it."""
    _, mine, theirs = np.intersect1d(own.rows, local.rows, return_indices=True)
    if not len(mine):
        raise InputError("no_usable_rows", "There is no row that both versions can take.")
    warnings = [*flattery(other, local, f"Version {number}", "compared_on_training_data")]
    if left := len(own.rows) - len(mine):
        template = "Rows left out of the comparison, as version {number} refuses them: {rows}."
        warnings.append(
            Notice("rows_not_compared", say(template, number=number, rows=counted(left)))
        )
    own, limit = own.take(mine), other.model.decision_threshold
    risks = risks_of(other.model, local.cells[theirs])
    comparison = Comparison(
        version=number,
        performance=own.performance(threshold),
        other=replace(own, risks=risks).performance(limit),
        difference=difference(own, threshold, risks, limit),
    )
    return replace(found, comparison=comparison, warnings=(*found.warnings, *warnings))


def check_same_outcome(own: Description, other: Description, number: int) -> None:
    """Refuse to compare with a version that gives the risk of something else."""
    mine, theirs = (
        f"'{one.positive_label}'"
        + (f" {within(one.horizon, one.time_unit)}" if one.horizon else "")
        for one in (own, other)
    )
    if level_key(mine) != level_key(theirs):
        message = (
            f"Version {number} gives the risk of {theirs}, and this one of {mine}, so they cannot "
            "be compared."
        )
        raise InputError("other_outcome", message, "compare_with")


def score_rows(version: Version, local: LocalRows, progress: Progress = unwatched) -> HeldOut:
    if not can_judge(local.outcome):
        message = (
            "Too few of this table's patients were followed to the model's horizon to judge it. "
            "Check the unit of the times, or revise the model to an earlier horizon."
        )
        raise InputError("horizon_too_long", message, "time_column")
    scored = Scored(local.rows, local.outcome, risks_of(version.model, local.cells, progress))
    trusted, baselines = np.ones(len(local.rows), bool), version.baseline_risks(local.cells)
    return HeldOut(scored, trusted, baselines, score=local.existing_score)


def risks_of(model: Model, cells: Floats, progress: Progress = unwatched) -> Floats:
    if model.curves() is not None or len(cells) <= SEARCHED_ROWS:
        return model.risks(cells)
    blocks, risks = np.array_split(cells, -(-len(cells) // SEARCHED_ROWS)), []
    for found in fan_out(model.risks, ((block,) for block in blocks)):
        risks.append(found)
        progress(len(risks) / len(blocks))
    return np.concatenate(risks)


def flattery(version: Version, local: LocalRows, who: str, code: str) -> Iterator[Notice]:
    """Warn if the table has rows that the version was trained or revised on."""
    hashes = row_hashes(version.model.features, local.cells, local.outcome)
    description, revision = version.description, version.description.card.revision
    files = {
        "trained": {description.fingerprint},
        "revised": revision.fitted_on if revision else (),
    }
    for use, fingerprints in files.items():
        seen = count_seen(version.seen_rows.get(use, hashes[:0]), hashes)
        if seen or (local.fingerprint and local.fingerprint in fingerprints):
            message = say(
                "{who} was {use} on {some}these rows, so the figures flatter it, and are no "
                "independent test. Use patients that it has not seen.",
                who=who,
                use=use,
                some=say("{rows} of ", rows=counted(seen)) if 0 < seen < len(hashes) else "",
            )
            yield Notice(code, message)
            return


def other_time_unit(version: Version, scored: Scored) -> Iterator[Notice]:
    """Warn if the events come far later than training's, and far too few by the horizon.

    Either alone could be a longer study, or healthier patients. So could the reverse of either.
    """
    rows, local = version.model.training_rows(), scored.outcome
    if rows is None or not (rows[1].follow_up and local.follow_up and local.cases.any()):
        return
    own = np.median(local.follow_up.times[local.cases])
    usual = np.median(rows[1].follow_up.times[rows[1].cases])
    observed, expected = rate(local), np.average(scored.risks, weights=local.weights)
    later = own > TIME_RATIO * usual and observed.estimate < expected
    sooner = usual > TIME_RATIO * own and observed.estimate > expected
    if (later or sooner) and odds_differ(observed.estimate, expected, TIME_ODDS_RATIO):
        message = say(
            "The follow-up seems to be in another unit than in training: the events' times are far "
            "{way}. Convert it. If the unit is right, {remedy}.",
            way="larger" if later else "smaller",
            remedy="end the follow-up at the horizon" if later else "train on this table",
        )
        yield Notice("other_time_unit", message)


def identifies(name: str) -> InputError:
    message = say(
        "{name} tells patients apart, so its groups would be people. Give {by} a column such as "
        "sex or site.",
        name=quoted(name),
        by=option("by"),
    )
    return InputError("identifies_patients", message, "by")


def too_many_groups(name: str) -> InputError:
    message = f"'{name}' has more than {MOST_LEVELS} levels. Choose a column with fewer."
    return InputError("too_many_levels", message, "by")


def _groups(name: str, levels: pd.Series, local: LocalRows) -> Iterator[tuple[str, Ints]]:
    """Yield each level with its rows. Levels of few patients are pooled, and a small pool goes."""
    labels = levels.astype(object).where(levels.notna(), MISSING_GROUP).astype(str).to_numpy(object)
    if len(set(labels)) > MOST_LEVELS + 1:
        raise too_many_groups(name)
    patients = pd.Series(local.outcome.patient_codes)
    small = patients.groupby(labels).transform("nunique").to_numpy() < LEAST_GROUP
    if small.all():
        raise identifies(name)
    labels = np.where(small, SMALL_GROUPS, labels)
    for level in sorted(set(labels), key=natural):
        if patients[labels == level].nunique() >= LEAST_GROUP:
            yield level, np.flatnonzero(labels == level)
