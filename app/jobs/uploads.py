"""Reading uploads and checking datasets, in processes that nothing else depends on."""

import asyncio
import shutil
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import BinaryIO

from refclass.app.jobs.training import check_table
from refclass.app.schemas.datasets import CheckRequest
from refclass.app.schemas.errors import Busy, ServiceError
from refclass.app.schemas.reading import ReadOptions
from refclass.app.schemas.summary import TableSummary
from refclass.app.store.datasets import DatasetRecord, Datasets
from refclass.app.store.folders import CELLS, ORIGINAL, SUMMARY, Folder, checksum
from refclass.app.tables.read.formats.packages import find_package
from refclass.app.tables.read.reader import ingest
from refclass.app.tables.read.source import unreadable
from refclass.app.workers.pool import Pool
from refclass.app.workers.process import Worker, WorkerLost, yield_to_predictions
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
        self._admitted = 0

    @property
    def waiting(self) -> int:
        """How many uploads and checks there are beyond those that the readers can take."""
        return max(self._admitted - READERS, 0)

    @contextmanager
    def place(self) -> Iterator[None]:
        """Hold a place in the queue, or refuse if it is full."""
        if self.waiting >= MAX_WAITING_UPLOADS:
            message = f"{MAX_WAITING_UPLOADS} uploads are waiting already. Try again in a moment."
            raise Busy("too_many_requests", message)
        self._admitted += 1
        try:
            yield
        finally:
            self._admitted -= 1

    async def add(
        self, file: BinaryIO, filename: str, options: ReadOptions
    ) -> tuple[DatasetRecord, TableSummary]:
        filename = "".join(filter(str.isprintable, filename))[-FILENAME_CHARACTERS:]
        async with self._reserved() as (dataset_id, folder):
            size, fingerprint = await asyncio.to_thread(_keep_original, folder, file)
            summary = await self._read(folder, filename, options)
        record = DatasetRecord(dataset_id, filename, summary.rows, size, fingerprint, time.time())
        await asyncio.to_thread(self._datasets.add, record)
        return record, summary

    @asynccontextmanager
    async def passing(
        self, file: BinaryIO, filename: str, options: ReadOptions
    ) -> AsyncIterator[Folder]:
        """Read a file that is to be no dataset. Its folder is only reserved, so none is left."""
        async with self._reserved() as (_, folder):
            await asyncio.to_thread(_keep_original, folder, file)
            await self._read(folder, filename, options)
            yield folder
        await asyncio.to_thread(folder.remove)

    async def check(self, dataset_id: str, request: CheckRequest) -> tuple[Notice, ...]:
        """Return the warnings that training on these columns would give about the table."""
        table = await asyncio.to_thread(self._datasets.files, dataset_id)
        with self.place():
            return await self.pool.run(check_table, table, request)

    @asynccontextmanager
    async def _reserved(self) -> AsyncIterator[tuple[str, Folder]]:
        """Give a new dataset's id and folder. If the block fails, remove the folder."""
        dataset_id = await asyncio.to_thread(self._datasets.reserve)
        folder = self._datasets.folder(dataset_id)
        holding = asyncio.create_task(self._keep_reserved(dataset_id))
        try:
            yield dataset_id, folder
        except BaseException:
            await asyncio.to_thread(folder.remove)
            raise
        finally:
            holding.cancel()

    async def _read(self, folder: Folder, filename: str, options: ReadOptions) -> TableSummary:
        try:
            return await self.pool.run(_read, folder, filename, options)
        except WorkerLost as lost:
            with (folder.path / ORIGINAL).open("rb") as file:
                package = find_package(file.peek(32))
            if package and lost.code == "worker_died":  # A damaged file can crash its C reader.
                raise unreadable(package.title) from None
            raise

    async def _keep_reserved(self, dataset_id: str) -> None:
        while True:
            await asyncio.sleep(self._datasets.reserved_seconds / 4)
            with suppress(ServiceError):  # if the reservation runs out, adding the dataset says so
                await asyncio.to_thread(self._datasets.renew, dataset_id)


def _keep_original(folder: Folder, file: BinaryIO) -> tuple[int, str]:
    folder.create()
    file.seek(0)
    with (folder.path / ORIGINAL).open("wb") as original:
        shutil.copyfileobj(file, original)
    return folder.size(ORIGINAL), checksum(folder.path / ORIGINAL)


def _read(folder: Folder, filename: str, options: ReadOptions) -> TableSummary:
    summary = ingest(folder.path / ORIGINAL, filename, options, folder.path / CELLS)
    folder.write(SUMMARY, summary)
    folder.seal()
    return summary
