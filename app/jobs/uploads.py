"""Turning an upload into a dataset. Files are read in processes that nothing else depends on."""

import asyncio
import shutil
import time
from typing import BinaryIO

from refclass.app.errors import Damaged
from refclass.app.jobs.training import selection_of
from refclass.app.schemas.checks import CheckRequest
from refclass.app.schemas.reading import ReadOptions
from refclass.app.schemas.summary import TableSummary
from refclass.app.store.datasets import CELLS, ORIGINAL, SUMMARY, DatasetRecord, Datasets
from refclass.app.store.folders import Folder, checksum
from refclass.app.tables.read.reader import ingest
from refclass.app.tables.select.training import training_set
from refclass.app.workers.pool import Pool
from refclass.app.workers.process import Worker, yield_to_predictions
from refclass.core.notices import Notice

READERS = 2  # so that one long file does not hold up a short one
READ_SECONDS = 900
MAX_WAITING_UPLOADS = 32  # each holds a temporary file
FILENAME_CHARACTERS = 255


class Uploads:
    def __init__(self, datasets: Datasets) -> None:
        self._datasets = datasets
        readers = [Worker("upload", yield_to_predictions) for _ in range(READERS)]
        self.pool = Pool(readers, READ_SECONDS, MAX_WAITING_UPLOADS)

    async def add(
        self, file: BinaryIO, filename: str, options: ReadOptions
    ) -> tuple[DatasetRecord, TableSummary]:
        self.pool.admit()
        filename = "".join(filter(str.isprintable, filename))[-FILENAME_CHARACTERS:]
        dataset_id = await asyncio.to_thread(self._datasets.reserve)
        folder = self._datasets.folder(dataset_id)
        try:
            size, fingerprint = await asyncio.to_thread(_keep_original, folder, file)
            summary = await self.pool.run(_read, folder, filename, options)
        except Exception:
            await asyncio.to_thread(folder.remove)
            raise
        record = DatasetRecord(dataset_id, filename, summary.rows, size, fingerprint, time.time())
        await asyncio.to_thread(self._datasets.add, record)
        return record, summary

    async def check(self, dataset_id: str, request: CheckRequest) -> tuple[Notice, ...]:
        """Return the warnings that training on these columns would give about the table."""
        await asyncio.to_thread(self._datasets.get, dataset_id)
        self.pool.admit()
        try:
            return await self.pool.run(_check, self._datasets.folder(dataset_id), request)
        except Damaged:
            await asyncio.to_thread(self._datasets.get, dataset_id)  # it may have been deleted
            raise


def _keep_original(folder: Folder, file: BinaryIO) -> tuple[int, str]:
    folder.create()
    with (folder.path / ORIGINAL).open("wb") as original:
        shutil.copyfileobj(file, original)
    return folder.size(ORIGINAL), checksum(folder.path / ORIGINAL)


def _read(folder: Folder, filename: str, options: ReadOptions) -> TableSummary:
    summary = ingest(folder.path / ORIGINAL, filename, options, folder.path / CELLS)
    folder.write(SUMMARY, summary)
    folder.seal()
    return summary


def _check(folder: Folder, request: CheckRequest) -> tuple[Notice, ...]:
    summary = folder.read(SUMMARY, TableSummary)
    return training_set(folder.verified(CELLS), summary, selection_of(request)).warnings
