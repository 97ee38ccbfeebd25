"""A well-formed `/predict` goes straight to its function.

FastAPI's routing and argument solving are a third of what it costs the web process. Anything
else takes the usual way, so every refusal has one source.
"""

from fastapi import Request
from pydantic import ValidationError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from refclass.app.api.bodies import parse_json
from refclass.app.api.predictions import predict, router
from refclass.app.schemas.errors import Invalid
from refclass.app.schemas.predictions import PredictRequest

(_ROUTE,) = (route for route in router.routes if getattr(route, "endpoint", None) is predict)


class Shortcut:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not _is_plain_question(scope):
            return await self._app(scope, receive, send)
        scope["route"] = _ROUTE
        request = Request(scope, receive)
        body = await request.body()
        try:
            question = PredictRequest.model_validate(parse_json(body))
        except (Invalid, ValidationError):
            return await self._app(scope, _again(body, receive), send)
        reply = await predict(question, request)
        await reply(scope, receive, send)


def _is_plain_question(scope: Scope) -> bool:
    """A declared length has been checked against the limit by now."""
    if scope.get("path") != "/predict" or scope.get("method") != "POST":
        return False
    headers = dict(reversed(scope["headers"]))
    media_type = headers.get(b"content-type", b"").partition(b";")[0]
    return media_type == b"application/json" and b"content-length" in headers


def _again(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive_again() -> Message:
        return unread.pop() if unread else await receive()

    return receive_again
