"""All that a version's report says, read from the store."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from refclass.app.jobs.evaluation import EVALUATION
from refclass.app.prediction.disclosure import with_round_knots
from refclass.app.report.tables import Group, groups_of, named_levels
from refclass.app.schemas.cohort import COHORT, STRATA, Stratum, TrainingTable
from refclass.app.schemas.descriptions import (
    CURVES,
    DESCRIPTION,
    FINDINGS,
    TRAINED,
    Description,
    ModelCard,
)
from refclass.app.schemas.errors import Damaged
from refclass.app.schemas.scoring import Evaluation, GroupPerformance
from refclass.app.schemas.statement import Statement
from refclass.app.store.evaluations import evaluations_of
from refclass.app.store.folders import Folder
from refclass.app.store.held_out import load_held_out
from refclass.app.store.history import EventRecord
from refclass.app.store.jobs import JobRecord
from refclass.app.store.model_files import load_model
from refclass.app.store.models import VersionRecord
from refclass.app.store.store import Store
from refclass.core.additive.curves import Curve
from refclass.core.data.characteristics import characterise
from refclass.core.explain.recalibrated import as_trained
from refclass.core.format1.personalized import PersonalizedModel
from refclass.core.metrics.sample_size import (
    CAUTIOUS_SHARE,
    SampleSize,
    greatest_r_squared,
    r_squared_at,
    sample_size,
)
from refclass.core.screening.findings import Findings


@dataclass(frozen=True)
class Evaluated:
    job: JobRecord
    result: Evaluation | None
    """None if its files are damaged."""
    is_independent: bool = False
    """Whether its table had no part in training or revising the version."""


@dataclass(frozen=True)
class Sufficiency:
    """The training table beside Riley's criteria."""

    patients: int
    parameters: int
    prevalence: float
    measured: SampleSize | None
    """At the held-out AUC. None if that is no better than chance."""
    cautious: SampleSize

    @property
    def needed(self) -> int:
        return (self.measured or self.cautious).needed


@dataclass(frozen=True)
class Facts:
    record: VersionRecord
    live_version: int
    description: Description
    trained: Description
    """The same, unless this version is revised: then that of the version that was trained."""
    statement: Statement
    table: TrainingTable | None
    findings: Findings | None
    curves: tuple[Curve, ...]
    subgroups: dict[str, list[Group]]
    evaluations: list[Evaluated]
    other_evaluations: list[Evaluated]
    """Those of the model's other versions."""
    history: list[EventRecord]
    """The oldest first."""

    @property
    def card(self) -> ModelCard:
        return self.description.card

    @cached_property
    def sufficiency(self) -> Sufficiency:
        figures = self.trained.card.performance
        rows, positives, patients = figures.rows, figures.positives, figures.patients
        if self.table:
            (negatives, positives), patients = self.table.cohort.rows, self.table.patients
            rows = negatives + positives
        prevalence = min(max(positives, 1), rows - 1) / rows
        columns = self.description.columns
        parameters = max(1, sum(len(one.levels) - 1 if one.levels else 1 for one in columns))
        measured = None
        if figures.auc and figures.auc.low > 0.5:
            r_squared = r_squared_at(figures.auc.estimate, prevalence)
            measured = sample_size(parameters, prevalence, r_squared)
        assumed = CAUTIOUS_SHARE * greatest_r_squared(prevalence)
        cautious = sample_size(parameters, prevalence, assumed)
        return Sufficiency(patients or rows, parameters, prevalence, measured, cautious)


def gather(store: Store, record: VersionRecord) -> Facts:
    with store.models.opened(record) as folder:
        description = folder.read(DESCRIPTION, Description)
        table = _training_table(folder, record.kind)
        jobs = reversed(evaluations_of(store.database, record.name))
        evaluated = [_evaluated(store, job) for job in jobs]
        return Facts(
            record=record,
            live_version=store.models.get(record.name).live_version,
            description=description,
            trained=folder.read(TRAINED, Description) if folder.has(TRAINED) else description,
            statement=store.models.statement(record.name),
            table=table,
            findings=folder.read(FINDINGS, Findings) if folder.has(FINDINGS) else None,
            curves=_curves(folder, table),
            subgroups=_subgroups(folder, description),
            evaluations=[one for one in evaluated if one.job.version == record.version],
            other_evaluations=[one for one in evaluated if one.job.version != record.version],
            history=store.history.page(record.name, None, None)[::-1],
        )


def _training_table(folder: Folder, kind: str) -> TrainingTable | None:
    """Format 1 stored no table, but its personalized model holds the rows to count."""
    if folder.has(COHORT):
        return folder.read(COHORT, TrainingTable)
    model = as_trained(load_model(folder)) if kind == "personalized" else None
    if not isinstance(model, PersonalizedModel):
        return None
    return TrainingTable(characterise(model.features.columns, model.cells, model.outcome))


def _curves(folder: Folder, table: TrainingTable | None) -> tuple[Curve, ...]:
    """Return them without knots, which are patients' values, and without rare levels."""
    if table is None or not folder.has(CURVES):
        return ()
    named = {column.name: named_levels(column) for column in table.cohort.columns}
    return tuple(
        with_round_knots(curve)
        if curve.type == "number"
        else replace(
            curve, points=tuple(at for at in curve.points if at.value in named[curve.feature])
        )
        for curve in folder.read(CURVES, tuple[Curve, ...])
    )


def _subgroups(folder: Folder, description: Description) -> dict[str, list[Group]]:
    if not folder.has(STRATA) or (held_out := load_held_out(folder)) is None:
        return {}
    scored, revision = held_out.scored, description.card.revision
    threshold = revision.measured_at if revision else description.decision_threshold
    found = {}
    for stratum in folder.read(STRATA, tuple[Stratum, ...]):
        codes = np.array(stratum.codes)
        figures = [
            GroupPerformance(level, scored.take(at).performance(threshold))
            for code, level in enumerate(stratum.levels)
            if (at := codes == code).any()
        ]
        found[stratum.name] = groups_of(figures)
    return found


def _evaluated(store: Store, job: JobRecord) -> Evaluated:
    try:
        result = store.jobs.folder(job).read(EVALUATION, Evaluation)
    except Damaged:
        return Evaluated(job, None)
    return Evaluated(job, result, all(one.code != "training_data" for one in result.warnings))
