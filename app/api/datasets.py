"""Uploading, reading and deleting tables."""

from typing import Annotated

from fastapi import File

from refclass.app.api.calls import (
    Call,
    Cursor,
    Id,
    Limit,
    guarded_router,
)
from refclass.app.api.problems import problems
from refclass.app.api.replies import paged
from refclass.app.schemas.datasets import (
    Check,
    CheckRequest,
    Dataset,
    DatasetDeletion,
    DatasetPage,
    Upload,
)
from refclass.app.schemas.errors import Invalid
from refclass.app.schemas.reading import ReadOptions
from refclass.app.schemas.summary import TableSummary
from refclass.app.store.datasets import DatasetRecord

router = guarded_router("datasets")


@router.post("/datasets", status_code=201, responses=problems(429, 507))
async def upload_dataset(call: Call, upload: Annotated[Upload, File()]) -> Dataset:
    """Store a table, and say how each column was read."""
    if len((await call.form()).getlist("file")) > 1:
        raise Invalid("several_files", "A dataset is one file. Join them, or upload each alone.")
    options = ReadOptions(**upload.model_dump(exclude={"file"}))
    record, summary = await call.service.uploads.add(
        upload.file.file, upload.file.filename or "", options
    )
    call.trace.dataset_id = record.id
    return _dataset(record, summary)


@router.get("/datasets")
def list_datasets(call: Call, cursor: Cursor = None, limit: Limit = 100) -> DatasetPage:
    """List the datasets, newest first."""
    found = call.store.datasets.page(cursor, limit + 1)
    return DatasetPage(**paged(found, limit, "id", vars))


@router.get("/datasets/{id}")
def get_dataset(call: Call, id: Id) -> Dataset:
    """Say how a dataset was read."""
    datasets = call.store.datasets
    return _dataset(datasets.get(id), datasets.folder(id).summary())


@router.post("/datasets/{id}/check", responses=problems(429))
async def check_dataset(call: Call, id: Id, choice: CheckRequest) -> Check:
    """Say what training would say about the table, such as a leak, and train nothing."""
    warnings = await call.while_connected(call.service.uploads.check(id, choice))
    call.trace.dataset_id = id
    return Check(warnings=warnings)


@router.delete("/datasets/{id}", responses=problems(409))
def delete_dataset(call: Call, id: Id) -> DatasetDeletion:
    """Remove a dataset's files, and the scores and evaluations made from it."""
    holders = call.store.datasets.delete(id)
    call.trace.dataset_id = id
    return DatasetDeletion(id=id, versions_holding_rows=holders)


def _dataset(record: DatasetRecord, summary: TableSummary) -> Dataset:
    return Dataset(**vars(summary) | vars(record))
