"""Uploading, reading and deleting tables."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import File, Request, UploadFile
from pydantic import Field, WithJsonSchema

from app.api.parameters import WITH_BODY, Cursor, Id, Limit, Running, Traced, guarded_router
from app.api.problems import problems
from app.api.replies import Page, Reply, cut_page, moment
from app.errors import Invalid
from app.store.datasets import DatasetRecord
from app.tables.options import ReadOptions
from app.tables.summary import ColumnSummary, TableSummary
from app.workers.answering import ModelVersion
from app.workers.orders import LARGEST_INTEGER, Strict, Text
from core.notices import Notice

router = guarded_router("datasets")


class Upload(Strict):
    """A table, and how to read it if its content leaves that in doubt."""

    file: Annotated[UploadFile, WithJsonSchema({"type": "string", "format": "binary"})]
    """CSV, TSV, xlsx, Parquet or ARFF."""
    encoding: Text | None = None
    """A text file's encoding, such as `utf-8`, `utf-16` or `cp1252`."""
    separator: Text | None = None
    """The character between a text file's cells. `tab` and `space` name those two."""
    decimal: Literal[".", ","] | None = None
    header_row: Annotated[int, Field(ge=0, le=LARGEST_INTEGER)] | None = None
    """The line with the column names, from 1. With 0 there is none: they are `column_1`, ..."""
    sheet: Text | None = None
    """A workbook's sheet, by name or by its number from 1."""
    keep_ragged: bool = False
    """Keep rows with too many or too few cells, for scoring to report. It rules out training."""


class DatasetEntry(Reply):
    id: str
    filename: str
    rows: int
    size: int
    """In bytes."""
    fingerprint: str
    """The SHA-256 of the uploaded file."""
    created_at: datetime


class Dataset(DatasetEntry):
    """An uploaded table, and how it was read."""

    format: str
    options: ReadOptions
    columns: tuple[ColumnSummary, ...]
    warnings: tuple[Notice, ...]


class DatasetPage(Page):
    items: list[DatasetEntry]


class DatasetDeletion(Reply):
    id: str
    versions_holding_rows: list[ModelVersion]
    """The versions trained on it. They still hold its rows, until they too are deleted."""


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
