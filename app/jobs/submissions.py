"""Accepting jobs. Whatever can be refused without reading the rows is refused here."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import ValidationError

from refclass.app.jobs.evaluation import check_evaluation
from refclass.app.jobs.revision import check_revision
from refclass.app.jobs.scoring import check_scoring
from refclass.app.schemas.descriptions import DESCRIPTION, Description
from refclass.app.schemas.revision import ReviseRequest
from refclass.app.schemas.scoring import EvaluateRequest, ScoreRequest
from refclass.app.schemas.summary import TableSummary
from refclass.app.schemas.training import RobustTrainRequest, TrainRequest
from refclass.app.store.jobs import JobRecord, Submission
from refclass.app.store.models import VersionRecord
from refclass.app.store.store import Store
from refclass.app.tables.select.selection import plan
from refclass.core.notices import InputError

TableRequest = TrainRequest | RobustTrainRequest | ScoreRequest | EvaluateRequest
JobRequest = TableRequest | ReviseRequest

KINDS = {
    TrainRequest: "train",
    RobustTrainRequest: "robust-train",
    ReviseRequest: "revise",
    ScoreRequest: "score",
    EvaluateRequest: "evaluate",
}


class Submissions:
    def __init__(self, store: Store, on_queued: Callable[[], None]) -> None:
        self._store, self._on_queued = store, on_queued

    def submit(
        self, request: JobRequest, name: str, idempotency_key: str | None, by: str | None
    ) -> JobRecord:
        """Commit a job for the model of this name, or return the one that this key made before."""
        submission = Submission(
            kind=KINDS[type(request)],
            request=request.model_dump(mode="json"),
            dataset_id=request.dataset_id or "",
            name=name,
            idempotency_key=idempotency_key,
            submitted_by=by,
        )
        # A retry gets its job even if the dataset has gone since.
        if earlier := self._store.jobs.repeated(submission, partial(_completed, type(request))):
            return earlier
        if isinstance(request, ReviseRequest):
            revised = self._check_revision(request, name)
            dataset_id = request.dataset_id or revised.dataset_id
            submission = replace(submission, version=revised.version, dataset_id=dataset_id)
        else:
            submission = replace(submission, version=self._check(request, name))
        job = self._store.jobs.submit(submission)
        self._on_queued()
        return job

    def _check_revision(self, request: ReviseRequest, name: str) -> VersionRecord:
        record, summary = self._store.models.resolve(name, request.version), None
        if request.dataset_id is not None:
            summary = self._store.datasets.summary(request.dataset_id, TableSummary)
        with self._store.models.opened(record) as folder:
            check_revision(request, summary, folder)
        return record

    def _check(self, request: TableRequest, name: str) -> int | None:
        """Return the version that the job will use, if it uses one."""
        summary = self._store.datasets.summary(request.dataset_id, TableSummary)
        if isinstance(request, TrainRequest | RobustTrainRequest):
            if request.time_column is not None:
                request.check_follow_up()
            planned = plan(summary, request)
            request.check_on(planned.rows, planned.width)
            return None
        record = self._store.models.resolve(name, request.version)
        with self._store.models.opened(record) as folder:
            description = folder.read(DESCRIPTION, Description)
        if isinstance(request, ScoreRequest):
            check_scoring(request, summary, description)
        else:
            check_evaluation(request, summary, description, self._compared(request, record))
        return record.version

    def _compared(self, request: EvaluateRequest, own: VersionRecord) -> Description | None:
        if request.compare_with is None:
            return None
        if request.compare_with == own.version:
            message = f"Version {own.version} is the one evaluated. Compare it with another."
            raise InputError("same_version", message, "compare_with")
        models = self._store.models
        with models.opened(models.resolve(own.name, request.compare_with)) as folder:
            return folder.read(DESCRIPTION, Description)


def _completed(shape: type[JobRequest], stored: dict[str, Any]) -> dict[str, Any]:
    try:
        return shape.model_validate(stored).model_dump(mode="json")
    except ValidationError:  # a newer release's, and so not this request
        return stored
