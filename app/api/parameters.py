"""What routes take from a request, beyond its body."""

from typing import Annotated

from fastapi import APIRouter, Depends, Header, Path, Query, Request

from refclass.app.api.bodies import Route
from refclass.app.api.observe import Trace
from refclass.app.api.problems import problems
from refclass.app.api.service import Service
from refclass.app.schemas.base import LARGEST_INTEGER, NAME_PATTERN
from refclass.app.store.models import VersionRecord

WITH_BODY = (400, 413, 415)


def guarded_router(tag: str) -> APIRouter:
    """Return a router for routes that need a key and the database."""
    return APIRouter(tags=[tag], route_class=Route, responses=problems(401, 403, 422, 503))


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _trace(request: Request) -> Trace:
    trace: Trace = request.state.trace
    return trace


Running = Annotated[Service, Depends(_service)]
Traced = Annotated[Trace, Depends(_trace)]

Id = Annotated[str, Path(pattern=NAME_PATTERN)]
ModelName = Annotated[str, Path(pattern=NAME_PATTERN, examples=["heart"])]
Cursor = Annotated[
    str | None, Query(pattern=NAME_PATTERN, description="The last page's `next_cursor`.")
]
Limit = Annotated[int, Query(ge=1, le=500)]
WhichVersion = Annotated[
    int | None, Query(ge=1, le=LARGEST_INTEGER, description="Without it, the live version.")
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


def _chosen(
    service: Running, trace: Traced, name: ModelName, version: WhichVersion = None
) -> VersionRecord:
    record = service.store.models.resolve(name, version)
    trace.model, trace.version = record.name, record.version
    return record


Chosen = Annotated[VersionRecord, Depends(_chosen)]
