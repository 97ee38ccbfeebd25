"""Starting, following and cancelling jobs, and fetching what they made."""

from typing import Annotated, Any

from fastapi import Query, Request

from refclass.app.api.callers import while_connected
from refclass.app.api.observe import Trace
from refclass.app.api.parameters import (
    WITH_BODY,
    Cursor,
    Id,
    IdempotencyKey,
    Limit,
    ModelName,
    Running,
    Traced,
    guarded_router,
)
from refclass.app.api.problems import problems
from refclass.app.api.replies import CsvFile, csv_file, cut_page, moment
from refclass.app.api.service import Service
from refclass.app.jobs.evaluation import EVALUATION
from refclass.app.jobs.scoring import SCORES
from refclass.app.jobs.submissions import JobRequest
from refclass.app.schemas.base import Name
from refclass.app.schemas.jobs import Job, JobError, JobModel, JobPage, Status
from refclass.app.schemas.revision import ReviseRequest
from refclass.app.schemas.scoring import EvaluateRequest, Evaluation, ScoreRequest
from refclass.app.schemas.training import RobustTrainRequest, TrainRequest
from refclass.app.store.jobs import JobRecord

router = guarded_router("jobs")

MAX_WAIT_SECONDS = 300
ACCEPTS: dict[str, Any] = {"status_code": 202, "responses": problems(*WITH_BODY, 404, 429, 507)}


@router.post("/train", **ACCEPTS)
def train(
    request: TrainRequest, service: Running, trace: Traced, key: IdempotencyKey = None
) -> Job:
    """Build a personalized model's candidate list from a dataset."""
    return _submit(service, request, request.name, key, trace)


@router.post("/robust-train", **ACCEPTS)
def robust_train(
    request: RobustTrainRequest, service: Running, trace: Traced, key: IdempotencyKey = None
) -> Job:
    """Learn one halfspace from a dataset that may be partly poisoned, and weigh every row."""
    return _submit(service, request, request.name, key, trace)


@router.post("/models/{name}/revise", **ACCEPTS)
def revise(
    name: ModelName,
    request: ReviseRequest,
    service: Running,
    trace: Traced,
    key: IdempotencyKey = None,
) -> Job:
    """Add a version with another threshold, or one that is recalibrated on a local table."""
    return _submit(service, request, name, key, trace)


@router.post("/models/{name}/score", **ACCEPTS)
def score(
    name: ModelName,
    request: ScoreRequest,
    service: Running,
    trace: Traced,
    key: IdempotencyKey = None,
) -> Job:
    """Answer every row of a dataset. A bad row is reported, and does not fail the rest."""
    return _submit(service, request, name, key, trace)


@router.post("/models/{name}/evaluate", **ACCEPTS)
def evaluate(
    name: ModelName,
    request: EvaluateRequest,
    service: Running,
    trace: Traced,
    key: IdempotencyKey = None,
) -> Job:
    """Compute the model card's figures on another dataset, overall and by a column."""
    return _submit(service, request, name, key, trace)


@router.get("/jobs")
def list_jobs(
    service: Running,
    status: Status | None = None,
    model: Annotated[Name | None, Query(description="Only this model's jobs.")] = None,
    kind: Annotated[Name | None, Query(description="Only this kind, such as `score`.")] = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> JobPage:
    """List the jobs, newest first."""
    found = service.store.jobs.page(cursor, limit + 1, status, name=model, kind=kind)
    records, after = cut_page(found, limit, lambda record: record.id)
    return JobPage(items=list(map(_job, records)), next_cursor=after)


@router.get("/jobs/{id}", responses=problems(404))
async def get_job(
    id: Id,
    request: Request,
    service: Running,
    wait: Annotated[
        float,
        Query(ge=0, le=MAX_WAIT_SECONDS, description="Seconds to hold the reply until it ends."),
    ] = 0,
) -> Job:
    """Say how a job stands."""
    return _job(await while_connected(request, service.wait_for_job(id, wait)))


@router.delete("/jobs/{id}", responses=problems(404, 409, 507))
def cancel_job(id: Id, service: Running, trace: Traced) -> Job:
    """Cancel a job. Its work stops within a second."""
    return _traced(service.store.jobs.cancel(id), trace)


@router.get("/jobs/{id}/scores", response_class=CsvFile, responses=problems(404, 409))
def get_scores(id: Id, service: Running) -> CsvFile:
    """Give a scoring job's CSV file, with a line for each row of the dataset."""
    with service.store.jobs.result(id, "score") as folder:
        return csv_file(folder.open(SCORES), SCORES)


@router.get("/jobs/{id}/evaluation", responses=problems(404, 409))
def get_evaluation(id: Id, service: Running) -> Evaluation:
    """Give an evaluation job's figures."""
    with service.store.jobs.result(id, "evaluate") as folder:
        return folder.read(EVALUATION, Evaluation)


def _submit(service: Service, request: JobRequest, name: str, key: str | None, trace: Trace) -> Job:
    return _traced(service.submissions.submit(request, name, key, trace.key), trace)


def _traced(record: JobRecord, trace: Trace) -> Job:
    trace.job_id, trace.dataset_id = record.id, record.dataset_id
    trace.model, trace.version = record.name, record.version
    return _job(record)


def _job(record: JobRecord) -> Job:
    error, warnings = None, []
    if (remark := record.remark) and record.status == "succeeded":
        warnings = [remark]
    elif remark:
        error = JobError(code=remark.code, message=remark.message, parts=remark.parts)
    return Job(
        id=record.id,
        kind=record.kind,
        status=record.status,
        progress=record.progress,
        model=JobModel(name=record.name, version=record.version),
        dataset_id=record.dataset_id,
        result_url=_result_url(record) if record.status == "succeeded" else None,
        error=error,
        warnings=warnings,
        waiting_for=record.waiting_for,
        created_at=moment(record.created_at),
        ended_at=None if record.ended_at is None else moment(record.ended_at),
    )


def _result_url(record: JobRecord) -> str:
    if record.adds_version:
        return f"/models/{record.name}?version={record.version}"
    return f"/jobs/{record.id}/{'scores' if record.kind == 'score' else 'evaluation'}"
