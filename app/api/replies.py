"""What all routes' replies share."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import BinaryIO, TypeVar

from fastapi.responses import StreamingResponse

T = TypeVar("T")

BLOCK_BYTES = 2**18


def cut_page(
    found: Sequence[T], limit: int, cursor: Callable[[T], str]
) -> tuple[list[T], str | None]:
    """Return a page and the cursor after it, from up to `limit + 1` records."""
    return list(found[:limit]), cursor(found[limit - 1]) if len(found) > limit else None


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


class CsvFile(StreamingResponse):
    """From an open file, so that a deletion cannot cut it short."""

    media_type = "text/csv"


def csv_file(file: BinaryIO, filename: str) -> CsvFile:
    def blocks() -> Iterator[bytes]:
        with file:
            while block := file.read(BLOCK_BYTES):
                yield block

    return CsvFile(blocks(), headers={"Content-Disposition": f'attachment; filename="{filename}"'})
