"""Finding the version that answers, from the event loop.

Every request gets a reading of the database that began after it arrived. So a promotion or a
deletion reaches every replica before its next answer.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from refclass.app.store.database import READERS
from refclass.app.store.models import Models, VersionRecord

Asked = tuple[str, int | None]


class Resolver:
    def __init__(self, models: Models) -> None:
        self._models = models
        # Threads of their own, or writers that wait for the database would hold up predictions.
        self._threads = ThreadPoolExecutor(READERS, "resolver")
        self._waiting: dict[Asked, list[asyncio.Future[VersionRecord]]] = {}
        self._reading: dict[Asked, asyncio.Task[None]] = {}

    async def resolve(self, name: str, version: int | None) -> VersionRecord:
        """Return that version, or the live one."""
        if record := self._models.resolve_at_once(name, version):
            return record
        asked = (name, version)
        found: asyncio.Future[VersionRecord] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(asked, []).append(found)
        if asked not in self._reading:
            self._reading[asked] = asyncio.create_task(self._read(asked))
        return await found

    async def _read(self, asked: Asked) -> None:
        """Those who arrive during one reading share the next."""
        while waiting := self._waiting.pop(asked, None):
            reading = asyncio.wrap_future(self._threads.submit(self._models.resolve, *asked))
            await asyncio.wait([reading])
            error = reading.exception()
            for found in waiting:
                if found.done():  # its caller has left
                    continue
                if error:
                    found.set_exception(error)
                else:
                    found.set_result(reading.result())
        del self._reading[asked]
