"""What a job's process is given."""

from dataclasses import dataclass

from refclass.app.store.datasets import DatasetRecord
from refclass.app.store.folders import Folder
from refclass.app.store.jobs import JobRecord


@dataclass(frozen=True)
class Task:
    """One attempt at a job, with all that it needs from the database."""

    job: JobRecord
    output: Folder
    dataset: DatasetRecord | None
    """None for a revision without a table."""
    table: Folder
    versions: tuple[Folder, ...]
    """The one that the job uses, unless it trains one, and any that it is compared with."""
