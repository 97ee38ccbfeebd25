"""Starting, following and cancelling jobs, and fetching what they made."""

from itertools import islice
from typing import Annotated, Any

from fastapi import Query, Response

from refclass.app.api.calls import (
    Call,
    Chosen,
    Cursor,
    EveryVersion,
    Id,
    IdempotencyKey,
    Limit,
    ModelName,
    guarded_router,
)
from refclass.app.api.problems import problems
from refclass.app.api.replies import CsvFile, csv_file, paged
from refclass.app.jobs import local
from refclass.app.jobs.submissions import JobRequest, submit
from refclass.app.schemas.base import ModelVersion, Name
from refclass.app.schemas.jobs import Job, JobError, JobModel, JobPage, Status
from refclass.app.schemas.scoring import (
    EvaluateRequest,
    EvaluationEntry,
    EvaluationPage,
    ReviseRequest,
    ScoreRequest,
    SuggestedMapping,
)
from refclass.app.schemas.training import RobustTrainRequest, TrainRequest
from refclass.app.store.folders import EVALUATION, SCORES
from refclass.app.store.jobs import JobRecord
from refclass.core.training.evaluation import Evaluation

router = guarded_router("jobs")

MAX_WAIT_SECONDS = 300
ACCEPTS: dict[str, Any] = {"status_code": 202, "responses": problems(404, 429, 507)}


@router.post("/train", **ACCEPTS)
def train(call: Call, request: TrainRequest, key: IdempotencyKey = None) -> Job:
    """Build a personalized model's candidate list from a dataset."""
    return _submit(call, request, request.name, key)


@router.post("/robust-train", **ACCEPTS)
def robust_train(call: Call, request: RobustTrainRequest, key: IdempotencyKey = None) -> Job:
    """Learn one halfspace from a dataset that may be partly poisoned, and weigh every row."""
    return _submit(call, request, request.name, key)


@router.post("/models/{name}/revise", **ACCEPTS)
def revise(call: Call, name: ModelName, request: ReviseRequest, key: IdempotencyKey = None) -> Job:
    """Add a version with another threshold, or one that is recalibrated on a local table."""
    return _submit(call, request, name, key)


@router.post("/models/{name}/score", **ACCEPTS)
def score(call: Call, name: ModelName, request: ScoreRequest, key: IdempotencyKey = None) -> Job:
    """Answer every row of a dataset. A bad row is reported, and does not fail the rest."""
    return _submit(call, request, name, key)


@router.post("/models/{name}/evaluate", **ACCEPTS)
def evaluate(
    call: Call, name: ModelName, request: EvaluateRequest, key: IdempotencyKey = None
) -> Job:
    """Compute the model card's figures on another dataset, overall and by a column."""
    return _submit(call, request, name, key)


@router.get("/jobs")
def list_jobs(
    call: Call,
    status: Status | None = None,
    model: Annotated[Name | None, Query(description="Only this model's jobs.")] = None,
    kind: Annotated[Name | None, Query(description="Only this kind, such as `score`.")] = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> JobPage:
    """List the jobs, newest first."""
    found = call.store.jobs.page(cursor, limit + 1, status, name=model, kind=kind)
    return JobPage(**paged(found, limit, "id", _job))


@router.get("/jobs/{id}")
async def get_job(
    call: Call,
    id: Id,
    wait: Annotated[
        float,
        Query(ge=0, le=MAX_WAIT_SECONDS, description="Seconds to hold the reply until it ends."),
    ] = 0,
) -> Job:
    """Say how a job stands."""
    return _job(await call.while_connected(call.service.wait_for_job(id, wait)))


@router.delete("/jobs/{id}", responses=problems(409))
def cancel_job(call: Call, id: Id) -> Job:
    """Cancel a job. Its work stops within a second."""
    return _traced(call, call.store.jobs.cancel(id))


@router.get("/jobs/{id}/scores", response_class=CsvFile, responses=problems(409))
def get_scores(call: Call, id: Id) -> CsvFile:
    """Give a scoring job's CSV file, with a line for each row of the dataset."""
    return csv_file(call.store.jobs.result(id, "score"), SCORES)


@router.get("/jobs/{id}/evaluation", responses=problems(409))
def get_evaluation(call: Call, id: Id) -> Evaluation:
    """Give an evaluation job's figures."""
    return call.store.jobs.result(id, "evaluate").read(EVALUATION, Evaluation)


@router.get("/models/{name}/evaluations")
def list_evaluations(
    call: Call,
    name: ModelName,
    version: EveryVersion = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> EvaluationPage:
    """List a model's evaluations, newest first."""
    call.version(name, version)
    jobs = call.store.jobs
    older = (job for job in jobs.evaluations(name, version) if cursor is None or job.id < cursor)
    entries = (_entry(job, found) for job in older if (found := jobs.figures(job)))
    return EvaluationPage(**paged(list(islice(entries, limit + 1)), limit, "job_id", dict))


@router.get("/models/{name}/mapping")
def suggest_mapping(call: Call, chosen: Chosen, dataset_id: Name) -> SuggestedMapping:
    """Guess how another hospital's dataset holds a model's columns and its outcome."""
    summary = call.store.datasets.files(dataset_id).summary()
    return local.suggest_mapping(summary, call.files(chosen).description())


@router.delete(
    "/jobs/{id}/evaluation", status_code=204, response_class=Response, responses=problems(409)
)
def remove_evaluation(call: Call, id: Id) -> None:
    """Delete an evaluation, and so take it out of the version's report."""
    call.store.jobs.delete_evaluation(id)


def _entry(job: JobRecord, found: Evaluation) -> EvaluationEntry:
    assert job.version is not None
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


def _submit(call: Call, request: JobRequest, name: str, key: str | None) -> Job:
    job = submit(call.store, request, name, key, call.trace.key)
    call.service.wake_runners()
    return _traced(call, job)


def _traced(call: Call, record: JobRecord) -> Job:
    call.trace.job_id, call.trace.dataset_id = record.id, record.dataset_id
    call.trace.model, call.trace.version = record.name, record.version
    return _job(record)


def _job(record: JobRecord) -> Job:
    remark, succeeded = record.remark, record.status == "succeeded"
    return Job(
        **vars(record),
        model=JobModel(name=record.name, version=record.version),
        result_url=_result_url(record) if succeeded else None,
        error=JobError(**vars(remark)) if remark and not succeeded else None,
        warnings=[remark] if remark and succeeded else [],
    )


def _result_url(record: JobRecord) -> str:
    if record.adds_version:
        return f"/models/{record.name}?version={record.version}"
    return f"/jobs/{record.id}/{'scores' if record.kind == 'score' else 'evaluation'}"
