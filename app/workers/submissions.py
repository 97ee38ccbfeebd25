"""Accepting jobs. Whatever can be refused without reading the rows is refused here."""

from collections.abc import Callable
from dataclasses import replace

from app.store.descriptions import DESCRIPTION, Description
from app.store.jobs import JobRecord, Submission
from app.store.store import Store
from app.tables.selection import plan
from app.tables.summary import TableSummary
from app.workers.evaluation import check_evaluation
from app.workers.orders import EvaluateRequest, RobustTrainRequest, ScoreRequest, TrainRequest
from app.workers.scoring import check_scoring
from core.notices import InputError

Order = TrainRequest | RobustTrainRequest | ScoreRequest | EvaluateRequest

KINDS = {
    TrainRequest: "train",
    RobustTrainRequest: "robust-train",
    ScoreRequest: "score",
    EvaluateRequest: "evaluate",
}


class Submissions:
    def __init__(self, store: Store, on_queued: Callable[[], None]) -> None:
        self._store, self._on_queued = store, on_queued

    def submit(self, order: Order, name: str, idempotency_key: str | None) -> JobRecord:
        """Commit a job for the model of this name, or return the one that this key made before."""
        submission = Submission(
            kind=KINDS[type(order)],
            request=order.model_dump(mode="json"),
            dataset_id=order.dataset_id,
            name=name,
            idempotency_key=idempotency_key,
        )
        # A retry gets its job even if the dataset has gone since.
        if earlier := self._store.jobs.repeated(submission):
            return earlier
        job = self._store.jobs.submit(replace(submission, version=self._check(order, name)))
        self._on_queued()
        return job

    def _check(self, order: Order, name: str) -> int | None:
        """Return the version that the job will use, if it uses one."""
        summary = self._store.datasets.summary(order.dataset_id, TableSummary)
        if isinstance(order, TrainRequest | RobustTrainRequest):
            if order.report_by is not None and order.max_noise_rate is None:
                message = "report_by groups the screening report. Give max_noise_rate too."
                raise InputError("invalid_option", message, "report_by")
            planned = plan(summary, order.selection())
            order.check(planned.rows, planned.width)
            return None
        record = self._store.models.resolve(name, order.version)
        with self._store.models.opened(record) as folder:
            description = folder.read(DESCRIPTION, Description)
        if isinstance(order, ScoreRequest):
            check_scoring(order, summary, description)
        else:
            check_evaluation(order, summary, description)
        return record.version
