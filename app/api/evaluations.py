"""The evaluations that a model has."""

from fastapi import Response

from refclass.app.api.calls import Call, guarded_router
from refclass.app.api.parameters import Chosen, Cursor, EveryVersion, Id, Limit, ModelName
from refclass.app.api.problems import problems
from refclass.app.api.replies import cut_page
from refclass.app.jobs import local
from refclass.app.jobs.evaluation import EVALUATION
from refclass.app.schemas.base import ModelVersion, Name
from refclass.app.schemas.descriptions import DESCRIPTION, Description
from refclass.app.schemas.scoring import (
    Evaluation,
    EvaluationEntry,
    EvaluationPage,
    SuggestedMapping,
)
from refclass.app.schemas.summary import TableSummary
from refclass.app.store.evaluations import delete_evaluation, evaluations_of
from refclass.app.store.jobs import JobRecord
from refclass.app.store.store import Store

router = guarded_router("jobs")


@router.get("/models/{name}/evaluations")
def list_evaluations(
    call: Call,
    name: ModelName,
    version: EveryVersion = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> EvaluationPage:
    """List a model's evaluations, newest first."""
    store = call.store
    store.models.resolve(name, version)
    found = evaluations_of(store.database, name, version)
    older = [job for job in found if cursor is None or job.id < cursor]
    jobs, after = cut_page(older[: limit + 1], limit, lambda job: job.id)
    return EvaluationPage(items=[_entry(store, job) for job in jobs], next_cursor=after)


@router.get("/models/{name}/mapping")
def suggest_mapping(call: Call, chosen: Chosen, dataset_id: Name) -> SuggestedMapping:
    """Guess how another hospital's dataset holds a model's columns and its outcome."""
    store = call.store
    with store.models.opened(chosen) as folder:
        description = folder.read(DESCRIPTION, Description)
    return local.suggest_mapping(store.datasets.summary(dataset_id, TableSummary), description)


@router.delete(
    "/jobs/{id}/evaluation", status_code=204, response_class=Response, responses=problems(409)
)
def remove_evaluation(call: Call, id: Id) -> None:
    """Delete an evaluation, and so take it out of the version's report."""
    store = call.store
    with store.jobs.result(id, "evaluate"):
        delete_evaluation(store.database, store.root, id)


def _entry(store: Store, job: JobRecord) -> EvaluationEntry:
    assert job.version is not None
    with store.jobs.result(job.id, "evaluate") as folder:
        found = folder.read(EVALUATION, Evaluation)
    return EvaluationEntry(
        job_id=job.id,
        model=ModelVersion(job.name, job.version),
        created_at=job.created_at,
        filename=found.filename,
        rows=found.performance.rows,
        auc=found.performance.auc,
        compared_with=found.comparison.version if found.comparison else None,
        warnings=found.warnings,
    )
