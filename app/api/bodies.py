"""Reading request bodies within their limits."""

import codecs
import re
from collections.abc import Callable, Coroutine
from contextlib import nullcontext
from typing import Any

from fastapi import Request, Response, params
from fastapi.routing import APIRoute
from pydantic_core import from_json
from starlette.datastructures import Headers
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from refclass.app.operations.settings import MEGABYTE
from refclass.app.schemas.errors import Invalid, TooLarge, WrongMediaType

BODY_MB = 2  # a training request that declares 5,000 columns
BATCH_MB = 32  # the largest batch, at 500 columns
# These carry a batch, or a patient's whole record.
LARGE = re.compile(
    r"/predict/batch|/v2/.+/infer|/cds-services/[^/]+|/models/[^/]+/(risk-assessment|hook/preview)"
)


class LimitBodies:
    """Starlette counts the bytes. Its own refusal of a declared length would be plain text."""

    def __init__(self, app: ASGIApp, upload_mb: int) -> None:
        self._app = app
        self._megabytes = {"/datasets": upload_mb}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        usual = BATCH_MB if LARGE.fullmatch(scope["path"]) else BODY_MB
        limit = scope["body_limit"] = self._megabytes.get(scope["path"], usual) * MEGABYTE
        if int(Headers(scope=scope).get("content-length", 0)) > limit:
            raise body_too_large(scope)
        is_upload = (scope["method"], scope["path"]) == ("POST", "/datasets")
        # An upload counts from its first byte, since that is when it begins to fill the disk.
        with scope["app"].state.service.uploads.place() if is_upload else nullcontext():
            await RequestBodyLimitMiddleware(self._app, limit)(scope, receive, send)


def body_too_large(scope: Scope) -> TooLarge:
    message = f"The body is over this route's limit of {scope['body_limit'] // MEGABYTE} MB."
    remedy = "Send fewer patients or columns."
    if scope["path"] == "/datasets":
        remedy = "Drop columns, save the table as Parquet, or raise REFCLASS_MAX_UPLOAD_MB."
    return TooLarge("too_large", f"{message} {remedy}")


def parse_json(body: bytes) -> Any:
    """Unlike the standard library's, this parser refuses deep nesting and broken Unicode."""
    try:
        return from_json(body.removeprefix(codecs.BOM_UTF8))
    except ValueError as error:
        cause = str(error).replace("recursion limit exceeded", "nested over 200 deep")
        raise Invalid("invalid_json", f"The body is not valid JSON in UTF-8: {cause}.") from None


class _JsonRequest(Request):
    async def json(self) -> Any:
        return parse_json(await self.body())


class Route(APIRoute):
    """A route that says so when its body has the wrong type."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()
        if self.body_field is None:
            return handler
        is_form = isinstance(self.body_field.field_info, params.Form)
        wanted = "multipart/form-data" if is_form else "application/json"

        async def handle(request: Request) -> Response:
            given = request.headers.get("content-type", "").lower()
            if not given.replace("/fhir+json", "/json").startswith(wanted):
                raise WrongMediaType("wrong_media_type", f"Send Content-Type: {wanted}.")
            return await handler(_JsonRequest(request.scope, request.receive))

        return handle
