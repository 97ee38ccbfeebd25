"""The outermost layer of a request: its id, its log line, its metrics, and its errors."""

import re
import secrets
import time
from dataclasses import dataclass

from fastapi import Request
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from refclass.app.api.problems import problem_response, routes_at
from refclass.app.monitoring.entries import delivery
from refclass.app.operations import metrics
from refclass.app.operations.logs import log
from refclass.app.schemas.errors import explain, internal_error

CALLER_LEFT = 499  # as nginx logs it; it is never sent
_USABLE_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")


@dataclass
class Trace:
    """What is logged about a request. Nothing here is ever a patient's value."""

    request_id: str
    key: str | None = None
    model: str | None = None
    """Set only once the model is known to exist, so that callers cannot multiply the metrics."""
    version: int | None = None
    job_id: str | None = None
    dataset_id: str | None = None
    status: int | None = None
    code: str | None = None


class Observe:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began = time.perf_counter()
        headers = Headers(scope=scope)
        delivery.set(headers.get("x-delivery-id"))
        given = headers.get("x-request-id", "")
        trace = Trace(given if _USABLE_ID.fullmatch(given) else secrets.token_hex(8))
        scope.setdefault("state", {})["trace"] = trace

        async def stamped(message: Message) -> None:
            if message["type"] == "http.response.start":
                trace.status = message["status"]
                headers = MutableHeaders(scope=message)
                headers["X-Request-ID"] = trace.request_id
                headers["X-Content-Type-Options"] = "nosniff"
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        try:
            await self._app(scope, receive, stamped)
        except ClientDisconnect:
            trace.status, trace.code = CALLER_LEFT, "caller_left"
        except Exception as error:
            if (known := explain(error)) is None:
                log.exception("request_failed", extra={"request_id": trace.request_id})
            if trace.status is None:
                reply = problem_response(Request(scope), known or internal_error())
                await reply(scope, receive, stamped)
        finally:
            _record(scope, trace, time.perf_counter() - began)


def _record(scope: Scope, trace: Trace, seconds: float) -> None:
    # The route's pattern, not the path: nobody knows what a caller put in that.
    # A wrong key, or a body that is too large, is refused before the router has seen it.
    routed = getattr(scope.get("route"), "path", None)
    route = routed or routes_at(scope).get(scope["method"], "other")
    metrics.latency.labels(route, trace.model or "").observe(seconds)
    metrics.replies.labels(trace.status or CALLER_LEFT).inc()
    if trace.code:
        metrics.errors.labels(route, trace.model or "", trace.status, trace.code).inc()
    known = {name: value for name, value in vars(trace).items() if value is not None}
    timing = {"method": scope["method"], "route": route, "ms": round(seconds * 1000, 2)}
    log.info("request", extra=known | timing)
