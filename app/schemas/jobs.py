"""Work that the service has accepted."""

from datetime import datetime
from typing import Literal

from refclass.app.schemas.base import Page, Reply
from refclass.core.notices import Notice, Part

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class JobModel(Reply):
    name: str
    version: int | None
    """Null until a training has succeeded. Until a revision has, the version it starts from."""


class JobError(Reply):
    code: str
    message: str
    """The cause and the remedy."""
    parts: tuple[Part, ...] = ()
    """`message` as words and facts, to word it in another way. Empty if it is plain text."""


class Job(Reply):
    """Work that the service has accepted. It survives a restart."""

    id: str
    kind: str
    """`train`, `robust-train`, `revise`, `score` or `evaluate`. Later releases may add more."""
    status: Status
    progress: float
    """From 0 to 1."""
    model: JobModel
    dataset_id: str
    """For a revision without a table, the one that the model was trained on."""
    result_url: str | None
    """Where the version, the scores or the evaluation is, once the job has succeeded."""
    error: JobError | None
    warnings: list[Notice] = []
    """What a job that succeeded left undone, such as making its version live."""
    waiting_for: str | None
    """Why a queued job cannot start, if it is more than its turn."""
    created_at: datetime
    ended_at: datetime | None


class JobPage(Page):
    items: list[Job]
