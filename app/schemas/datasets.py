"""Uploaded tables."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import UploadFile
from pydantic import Field, WithJsonSchema

from refclass.app.schemas.base import LARGEST_INTEGER, ModelVersion, Name, Page, Reply, Strict, Text
from refclass.app.schemas.reading import ReadOptions
from refclass.app.schemas.summary import ColumnSummary
from refclass.app.schemas.training import Training
from refclass.core.notices import Notice


class Upload(Strict):
    """A table, and how to read it if its content leaves that in doubt."""

    file: Annotated[UploadFile, WithJsonSchema({"type": "string", "format": "binary"})]
    """CSV, TSV, xlsx, Parquet, ARFF, SPSS, Stata or SAS."""
    encoding: Text | None = None
    """A text file's encoding, such as `utf-8`, `utf-16` or `cp1252`."""
    separator: Text | None = None
    """The character between a text file's cells. `tab` and `space` name those two."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark of numbers that are written as text."""
    header_row: Annotated[int, Field(ge=0, le=LARGEST_INTEGER)] | None = None
    """The line with the column names, from 1. With 0 there is none: they are `column_1`, ..."""
    sheet: Text | None = None
    """A workbook's sheet, by name or by its number from 1."""
    hidden_rows: Literal["keep", "skip"] | None = None
    """Whether to read the rows that a sheet hides, as a filter does. Unless told, they are kept."""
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


class CheckRequest(Training):
    """The fields of a training request that choose the table's columns."""

    name: Name = "unnamed"
    dataset_id: Name = "unnamed"


class Check(Reply):
    warnings: tuple[Notice, ...]
    """What training would say of this table, the leaks first."""
