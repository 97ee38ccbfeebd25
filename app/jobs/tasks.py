"""What a job's process runs."""

from dataclasses import dataclass

from refclass.app.jobs.evaluation import evaluate
from refclass.app.jobs.revision import revise
from refclass.app.jobs.scoring import score
from refclass.app.jobs.training import train
from refclass.app.schemas.base import ModelVersion
from refclass.app.schemas.revision import ReviseRequest
from refclass.app.schemas.scoring import EvaluateRequest, ScoreRequest
from refclass.app.schemas.training import TRAININGS
from refclass.app.store.datasets import DatasetRecord
from refclass.app.store.folders import Folder
from refclass.app.store.jobs import JobRecord
from refclass.app.workers import cluster
from refclass.app.workers.process import report_progress


@dataclass(frozen=True)
class Task:
    """One attempt at a job, with all that it needs from the database."""

    job: JobRecord
    output: Folder
    dataset: DatasetRecord | None
    """None for a revision without a table."""
    table: Folder
    version: Folder | None
    """The model that the job uses, if it does not train one."""
    dask_address: str | None
    other: Folder | None = None
    """The version that an evaluation compares it with."""


def perform(task: Task) -> str | None:
    """Write and seal a job's folder. Return the kind of model in it, if it holds one."""
    job, output, kind, report = task.job, task.output, None, report_progress
    output.remove()  # records restored from a backup may not know of an attempt that began
    output.create()
    with cluster.backend(task.dask_address):
        if job.kind == "revise" or task.dataset is None:
            assert task.version is not None
            wanted = ReviseRequest(**job.request | {"version": job.version})
            kind = revise(wanted, task.table, task.dataset, task.version, output, report)
        elif task.version is None:
            request = TRAININGS[job.kind].model_validate(job.request)
            kind = train(request, task.table, task.dataset.fingerprint, output, report)
        elif job.kind == "score":
            named = ModelVersion(job.name, job.version or 0)
            score(ScoreRequest(**job.request), named, task.table, task.version, output, report)
        else:
            asked = EvaluateRequest(**job.request)
            evaluate(asked, task.table, task.dataset, task.version, task.other, output, report)
    output.seal()
    return kind
