"""Accepting jobs. Whatever can be refused without reading the rows is refused here."""

from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import ValidationError

from refclass.app.jobs.evaluation import check_evaluation
from refclass.app.jobs.revision import check_revision
from refclass.app.jobs.scoring import check_scoring
from refclass.app.schemas.scoring import EvaluateRequest, ReviseRequest, ScoreRequest
from refclass.app.schemas.training import RobustTrainRequest, TrainRequest
from refclass.app.store.jobs import JobRecord, Submission
from refclass.app.store.models import VersionRecord
from refclass.app.store.store import Store
from refclass.app.tables.select.selection import plan
from refclass.core.notices import InputError
from refclass.core.training.cost import check_cost

JobRequest = TrainRequest | RobustTrainRequest | ReviseRequest | ScoreRequest | EvaluateRequest

REQUESTS: dict[str, type[JobRequest]] = {
    "train": TrainRequest,
    "robust-train": RobustTrainRequest,
    "revise": ReviseRequest,
    "score": ScoreRequest,
    "evaluate": EvaluateRequest,
}
"""By the job's kind."""


def submit(
    store: Store, request: JobRequest, name: str, key: str | None, by: str | None
) -> JobRecord:
    """Commit a job for the model of this name, or return the one that this idempotency key made."""
    submission = Submission(
        kind=next(kind for kind, shape in REQUESTS.items() if type(request) is shape),
        request=request.model_dump(mode="json"),
        dataset_id=request.dataset_id or "",
        name=name,
        idempotency_key=key,
        submitted_by=by,
    )
    # A retry gets its job even if the dataset has gone since.
    if earlier := store.jobs.repeated(submission, partial(_completed, type(request))):
        return earlier
    if used := _check(store, request, name):
        dataset_id = request.dataset_id or used.dataset_id
        submission = replace(submission, version=used.version, dataset_id=dataset_id)
    return store.jobs.submit(submission)


def _check(store: Store, request: JobRequest, name: str) -> VersionRecord | None:
    """Return the version that the job will use, if it uses one."""
    summary = store.datasets.files(request.dataset_id).summary() if request.dataset_id else None
    if isinstance(request, TrainRequest | RobustTrainRequest):
        assert summary is not None
        if request.time_column is not None:
            request.check_follow_up()
        planned = plan(summary, request)
        request.check()
        if isinstance(request, TrainRequest):
            check_cost(request, planned.rows, planned.width)
        return None
    used = store.models.resolve(name, request.version)
    folder = store.models.folder(used)
    if summary is None or isinstance(request, ReviseRequest):
        assert isinstance(request, ReviseRequest)
        check_revision(request, summary, folder)
    elif isinstance(request, ScoreRequest):
        check_scoring(request, summary, folder.description())
    elif request.compare_with is None:
        check_evaluation(request, summary, folder.description())
    elif request.compare_with == used.version:
        message = f"Version {used.version} is the one evaluated. Compare it with another."
        raise InputError("same_version", message, "compare_with")
    else:
        other = store.models.folder(store.models.resolve(name, request.compare_with))
        check_evaluation(request, summary, folder.description(), other.description())
    return used


def _completed(shape: type[JobRequest], stored: dict[str, Any]) -> dict[str, Any]:
    try:
        return shape.model_validate(stored).model_dump(mode="json")
    except ValidationError:  # a newer release's, and so not this request
        return stored
