"""What all routes' replies share."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

from fastapi.responses import StreamingResponse

from refclass.app.store.folders import Folder

T = TypeVar("T")

BLOCK_BYTES = 2**18


def paged(found: Sequence[T], limit: int, key: str, show: Callable[[T], Any]) -> dict[str, Any]:
    """Return a `Page`'s fields, from up to `limit + 1` records. key: their cursor's field."""
    after = str(getattr(found[limit - 1], key)) if len(found) > limit else None
    return {"items": list(map(show, found[:limit])), "next_cursor": after}


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


class CsvFile(StreamingResponse):
    """From an open file, so that a deletion cannot cut it short."""

    media_type = "text/csv"


def csv_file(folder: Folder, filename: str) -> CsvFile:
    file = folder.open(filename)

    def blocks() -> Iterator[bytes]:
        with file:
            while block := file.read(BLOCK_BYTES):
                yield block

    return CsvFile(blocks(), headers={"Content-Disposition": f'attachment; filename="{filename}"'})
