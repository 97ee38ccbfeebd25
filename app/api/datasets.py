"""Uploading, reading and deleting tables."""

from typing import Annotated

from fastapi import File, Request

from refclass.app.api.parameters import (
    WITH_BODY,
    Cursor,
    Id,
    Limit,
    Running,
    Traced,
    guarded_router,
)
from refclass.app.api.problems import problems
from refclass.app.api.replies import cut_page, moment
from refclass.app.schemas.base import ModelVersion
from refclass.app.schemas.datasets import (
    Dataset,
    DatasetDeletion,
    DatasetEntry,
    DatasetPage,
    Upload,
)
from refclass.app.schemas.errors import Invalid
from refclass.app.schemas.reading import ReadOptions
from refclass.app.schemas.summary import TableSummary
from refclass.app.store.datasets import DatasetRecord

router = guarded_router("datasets")


@router.post("/datasets", status_code=201, responses=problems(*WITH_BODY, 429, 507))
async def upload_dataset(
    upload: Annotated[Upload, File()], request: Request, service: Running, trace: Traced
) -> Dataset:
    """Store a table, and say how each column was read."""
    if len((await request.form()).getlist("file")) > 1:
        raise Invalid("several_files", "A dataset is one file. Join them, or upload each alone.")
    options = ReadOptions(**upload.model_dump(exclude={"file"}))
    record, summary = await service.uploads.add(
        upload.file.file, upload.file.filename or "", options
    )
    trace.dataset_id = record.id
    return _dataset(record, summary)


@router.get("/datasets")
def list_datasets(service: Running, cursor: Cursor = None, limit: Limit = 100) -> DatasetPage:
    """List the datasets, newest first."""
    found = service.store.datasets.page(cursor, limit + 1)
    records, after = cut_page(found, limit, lambda record: record.id)
    return DatasetPage(items=list(map(_entry, records)), next_cursor=after)


@router.get("/datasets/{id}", responses=problems(404))
def get_dataset(id: Id, service: Running) -> Dataset:
    """Say how a dataset was read."""
    datasets = service.store.datasets
    return _dataset(datasets.get(id), datasets.summary(id, TableSummary))


@router.delete("/datasets/{id}", responses=problems(404, 409, 507))
def delete_dataset(id: Id, service: Running, trace: Traced) -> DatasetDeletion:
    """Remove a dataset's files, and the scores and evaluations made from it."""
    holders = [ModelVersion(held.name, held.version) for held in service.store.datasets.delete(id)]
    trace.dataset_id = id
    return DatasetDeletion(id=id, versions_holding_rows=holders)


def _entry(record: DatasetRecord) -> DatasetEntry:
    return DatasetEntry(**vars(record) | {"created_at": moment(record.created_at)})


def _dataset(record: DatasetRecord, summary: TableSummary) -> Dataset:
    return Dataset(
        **dict(_entry(record)),
        format=summary.format,
        options=summary.options,
        columns=summary.columns,
        warnings=summary.warnings,
    )
