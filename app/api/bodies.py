"""Reading request bodies. The work is bounded before it is done, and long work leaves the loop.

A body's bytes are counted as they arrive, and its values before it is parsed. Validation stops at
the first bad item of each collection (`schemas.base.Bounded`).
"""

import asyncio
import codecs
import gc
import re
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar

from pydantic_core import from_json
from starlette.datastructures import Headers
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from refclass.app.operations.settings import MEGABYTE
from refclass.app.schemas.errors import Invalid, TooLarge

T = TypeVar("T")

BODY_MB = 2  # a training request that declares 5,000 columns
BATCH_MB = 32  # the largest batch, at 500 columns
# These carry a batch, or a patient's whole record.
LARGE = re.compile(
    r"/predict/batch|/v2/.+/infer|/cds-services/[^/]+|/models/[^/]+/(risk-assessment|hook/preview)"
)
UPLOAD = re.compile(r"/datasets|/models/[^/]+/outcomes/file")
SHORT_BYTES = 2**14  # whatever they hold, so few are read in milliseconds
MAX_VALUES = 1_500_000  # a record of 32 MB; the parser holds the GIL for all of them
MAX_KEYS = 10_000  # of one object, each of which may be an error
MAX_NAMES = 50_000  # different keys: equal ones share their memory
# An empty list or object takes 3 bytes to send and up to 200 to hold. FHIR has one in 30 or more.
CONTAINER_BYTES, FREE_CONTAINERS, MAX_CONTAINERS = 25, 70_000, 700_000
# An item of a list takes 2 bytes to send and 20 to parse. One with a key takes 6 to send.
VALUE_BYTES, FREE_VALUES = 5, 250_000

_one_at_a_time = asyncio.Lock()


class LimitBodies:
    """Starlette counts the bytes. Its own refusal of a declared length would be plain text."""

    def __init__(self, app: ASGIApp, upload_mb: int) -> None:
        self._app, self._upload_mb = app, upload_mb

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        is_upload = scope["method"] == "POST" and UPLOAD.fullmatch(scope["path"])
        usual = BATCH_MB if LARGE.fullmatch(scope["path"]) else BODY_MB
        limit = scope["body_limit"] = (self._upload_mb if is_upload else usual) * MEGABYTE
        if int(Headers(scope=scope).get("content-length", 0)) > limit:
            raise body_too_large(scope)
        # An upload counts from its first byte, since that is when it begins to fill the disk.
        with scope["app"].state.service.uploads.place() if is_upload else nullcontext():
            await RequestBodyLimitMiddleware(self._app, limit)(scope, receive, send)


def body_too_large(scope: Scope) -> TooLarge:
    message = f"The body is over this route's limit of {scope['body_limit'] // MEGABYTE} MB."
    remedy = "Send fewer patients or columns."
    if UPLOAD.fullmatch(scope["path"]):
        remedy = "Drop columns, save the table as Parquet, or raise REFCLASS_MAX_UPLOAD_MB."
    return TooLarge("too_large", f"{message} {remedy}")


def check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        message = f"The body has more than {limit:,} {what}, which is the limit. Send it in parts."
        raise TooLarge("too_large", message)


async def aside(size: int, read: Callable[..., T], *args: Any) -> T:
    """Read a body of this size. Long ones go to a thread, and the longest take turns there."""
    if size <= SHORT_BYTES:
        return read(*args)
    async with _one_at_a_time if size > BODY_MB * MEGABYTE else nullcontext():
        return await asyncio.to_thread(read, *args)


def parse_json(body: bytes, value_bytes: int = VALUE_BYTES) -> Any:
    """Unlike the standard library's, this parser refuses deep nesting and broken Unicode."""
    if is_long := len(body) > SHORT_BYTES:
        # Commas and brackets within texts are counted too. No honest body has enough to matter.
        containers = body.count(b"[") + body.count(b"{")
        allowed = min(max(len(body) // CONTAINER_BYTES, FREE_CONTAINERS), MAX_CONTAINERS)
        check_count(containers, allowed, "lists and objects for its size")
        allowed = min(max(len(body) // value_bytes, FREE_VALUES), MAX_VALUES)
        check_count(containers + body.count(b","), allowed, "values for its size")
    gc.disable()  # it would take two thirds of the time, and can find nothing
    try:
        parsed = from_json(body.removeprefix(codecs.BOM_UTF8))
    except ValueError as error:
        cause = str(error).replace("recursion limit exceeded", "nested over 200 deep")
        raise Invalid("invalid_json", f"The body is not valid JSON in UTF-8: {cause}.") from None
    finally:
        gc.enable()
    if is_long:
        _check_keys([parsed], set())
    return parsed


def _check_keys(values: Any, names: set[str]) -> None:
    for value in values:
        if type(value) is dict:
            check_count(len(value), MAX_KEYS, "keys in one object")
            names.update(value)
            check_count(len(names), MAX_NAMES, "different keys")
            _check_keys(value.values(), names)
        elif type(value) is list:
            _check_keys(value, names)
