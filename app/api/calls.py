"""The request that every route is given, the parameters that routes share, and their routers."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Annotated, Any, TypeVar, cast

from fastapi import APIRouter, Depends, Header, Path, Query, Request, Response, params
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect

from refclass.app.api.bodies import aside, parse_json
from refclass.app.api.observe import Trace
from refclass.app.api.problems import problems
from refclass.app.api.service import Service
from refclass.app.schemas.base import LARGEST_INTEGER, NAME_PATTERN
from refclass.app.schemas.errors import Damaged, WrongMediaType
from refclass.app.store.folders import Folder
from refclass.app.store.history import Author
from refclass.app.store.models import VersionRecord
from refclass.app.store.store import Store

T = TypeVar("T")


class Call(Request):
    """A request, with the service that it has reached, and what is known of its caller."""

    parsed: Any

    async def json(self) -> Any:
        return self.parsed

    @property
    def service(self) -> Service:
        return cast(Service, self.app.state.service)

    @property
    def store(self) -> Store:
        return self.service.store

    @property
    def trace(self) -> Trace:
        return cast(Trace, self.state.trace)

    @property
    def is_admin(self) -> bool:
        return bool(self.state.role == "admin")

    def files(self, record: VersionRecord) -> Folder:
        return self.store.models.folder(record)

    def author(self, reason: str | None = None) -> Author:
        return Author(self.trace.key, reason)

    def version(self, name: str, version: int | None = None) -> VersionRecord:
        """Return that version, or the live one, which the request's log line then names."""
        return self._traced(self.store.models.resolve(name, version))

    async def answering(self, name: str, version: int | None = None) -> VersionRecord:
        """As `version`, for the event loop."""
        return self._traced(await self.service.predictions.resolve(name, version))

    async def while_connected(self, work: Coroutine[Any, Any, T]) -> T:
        """Do work that changes nothing, unless the caller leaves. The body must have been read."""
        try:
            async with asyncio.timeout(None) as patience:
                watching = asyncio.create_task(self._end_on_departure(patience))
                try:
                    return await work
                finally:
                    watching.cancel()
        except TimeoutError:
            if patience.expired():
                raise ClientDisconnect from None
            raise

    async def _end_on_departure(self, patience: asyncio.Timeout) -> None:
        while (await self.receive())["type"] != "http.disconnect":
            pass
        patience.reschedule(0)

    def _traced(self, record: VersionRecord) -> VersionRecord:
        self.trace.model, self.trace.version = record.name, record.version
        return record


class Route(APIRoute):
    """A route that reads its JSON within the limits, and says so when a body has the wrong type."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler, field = super().get_route_handler(), self.body_field
        is_form = field is not None and isinstance(field.field_info, params.Form)
        wanted = "multipart/form-data" if is_form else "application/json"

        def read(body: bytes) -> Any:
            """FastAPI, which validates on the loop, then finds nothing left to do."""
            assert field is not None
            valid, faults = field.validate(parse_json(body), loc=("body",))
            if faults:
                raise RequestValidationError(faults)
            return valid

        async def handle(request: Request) -> Response:
            call = Call(request.scope, request.receive)
            given = call.headers.get("content-type", "").lower()
            if field and not given.replace("/fhir+json", "/json").startswith(wanted):
                raise WrongMediaType("wrong_media_type", f"Send Content-Type: {wanted}.")
            if field and not is_form and (body := await call.body()):
                call.parsed = await aside(len(body), read, body)
            try:
                return await handler(call)
            except Damaged:
                # Files that vanish under a request have mostly been deleted. A second try says so.
                return await handler(call)

        return handle


def guarded_router(tag: str, error: type | None = None) -> APIRouter:
    """Return a router for routes that need a key and the database. error: as for `problems`."""
    return APIRouter(
        tags=[tag], route_class=Route, responses=problems(401, 403, 422, 503, shape=error)
    )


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
