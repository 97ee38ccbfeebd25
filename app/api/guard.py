"""Who may ask what. This runs before a body is read, and refuses whatever it does not list."""

import ipaddress
import re
from collections.abc import Sequence

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from refclass.app.errors import Forbidden, Unauthenticated
from refclass.app.keys import Key, find_key

PUBLIC = re.compile(
    r"(GET|HEAD) /(|docs|openapi\.json|favicon\.ico|health(/\w+)?|static/.+|static-offline-docs/.+)"
)
FOR_PREDICT_KEYS = re.compile(r"POST /predict(/\w+)?|GET /(whoami|models|models/[^/]+(/curves)?)")
_HOST = re.compile(r"(?:\[(?P<six>[^]]+)\]|(?P<name>[^:]+))(?::\d+)?")


class Guard:
    def __init__(self, app: ASGIApp, keys: Sequence[Key]) -> None:
        self._app, self._keys = app, keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and not PUBLIC.fullmatch(_asked(scope)):
            headers = Headers(scope=scope)
            if self._keys:
                self._check_key(scope, headers)
            else:
                _check_origin(headers)
        await self._app(scope, receive, send)

    def _check_key(self, scope: Scope, headers: Headers) -> None:
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        key = find_key(self._keys, secret.strip()) if scheme.lower() == "bearer" else None
        if key is None:
            raise Unauthenticated(
                "unknown_key", "Send a known key, as Authorization: Bearer <key>."
            )
        scope["state"]["key"], scope["state"]["trace"].key = key, key.name
        if key.role != "admin" and not FOR_PREDICT_KEYS.fullmatch(_asked(scope)):
            raise Forbidden("admin_only", "This key may only predict. Use an admin key.")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _asked(scope: Scope) -> str:
    return f"{scope['method']} {scope['path']}"


def _check_origin(headers: Headers) -> None:
    """With no keys, a browser is the one way in from outside: any site can aim it at loopback."""
    host = headers.get("host", "")
    # A site that points its own name at loopback is same-origin, but its name gives it away.
    named = _HOST.fullmatch(host)
    if not named or not is_loopback(named["six"] or named["name"]):
        message = "With no keys, ask for localhost or 127.0.0.1. Set REFCLASS_API_KEYS to use more."
        raise Forbidden("foreign_host", message)
    own = f"http://{host}"
    site = headers.get("sec-fetch-site", "none")
    if headers.get("origin", own) != own or site not in ("none", "same-origin"):
        raise Forbidden("foreign_origin", "A page from another origin may not use this service.")
