"""What routes take from a request, beyond its body."""

from typing import Annotated

from fastapi import Depends, Header, Path, Query

from refclass.app.api.calls import Call
from refclass.app.schemas.base import LARGEST_INTEGER, NAME_PATTERN
from refclass.app.store.models import VersionRecord

Id = Annotated[str, Path(pattern=NAME_PATTERN)]
ModelName = Annotated[str, Path(pattern=NAME_PATTERN, examples=["heart"])]
Cursor = Annotated[
    str | None, Query(pattern=NAME_PATTERN, description="The last page's `next_cursor`.")
]
Limit = Annotated[int, Query(ge=1, le=500)]
WhichVersion = Annotated[
    int | None, Query(ge=1, le=LARGEST_INTEGER, description="Without it, the live version.")
]
EveryVersion = Annotated[
    int | None, Query(ge=1, le=LARGEST_INTEGER, description="Without it, every version.")
]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=255,
        description="A retry with the same key and body gets the first try's job.",
    ),
]


def _chosen(call: Call, name: ModelName, version: WhichVersion = None) -> VersionRecord:
    return call.version(name, version)


Chosen = Annotated[VersionRecord, Depends(_chosen)]
