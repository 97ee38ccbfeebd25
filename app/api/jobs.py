"""Starting, following and cancelling jobs, and fetching what they made."""

from typing import Annotated, Any

from fastapi import Query

from refclass.app.api.calls import Call, guarded_router
from refclass.app.api.parameters import (
    Cursor,
    Id,
    IdempotencyKey,
    Limit,
    ModelName,
)
from refclass.app.api.problems import problems
from refclass.app.api.replies import CsvFile, csv_file, cut_page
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
    records, after = cut_page(found, limit, lambda record: record.id)
    return JobPage(items=list(map(_job, records)), next_cursor=after)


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
    with call.store.jobs.result(id, "score") as folder:
        return csv_file(folder.open(SCORES), SCORES)


@router.get("/jobs/{id}/evaluation", responses=problems(409))
def get_evaluation(call: Call, id: Id) -> Evaluation:
    """Give an evaluation job's figures."""
    with call.store.jobs.result(id, "evaluate") as folder:
        return folder.read(EVALUATION, Evaluation)


def _submit(call: Call, request: JobRequest, name: str, key: str | None) -> Job:
    return _traced(call, call.service.submissions.submit(request, name, key, call.trace.key))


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
