"""Who may ask what. This runs before a body is read, and refuses whatever it does not list."""

import asyncio
import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from refclass.app.operations.issuers import verify
from refclass.app.operations.keys import Key, find_key, is_loopback
from refclass.app.operations.settings import Settings
from refclass.app.schemas.errors import Forbidden, Unauthenticated
from refclass.app.store.cds import spend

PUBLIC = re.compile(
    r"(GET|HEAD) /(|docs|openapi\.json|favicon\.ico|health(/\w+)?|static/.+|static-offline-docs/.+)"
    r"|GET /v2/health/\w+"
)
CDS = re.compile(r"GET /cds-services|POST /cds-services/[^/]+(/feedback)?")
# What each role but `admin` may ask, and that in words.
ALLOWED = {
    "predict": (
        re.compile(
            r"POST /predict(/\w+)?|GET /(whoami|models(/[^/]+(/curves|(/chart)?(/view)?))?)"
            rf"|{CDS.pattern}|POST /models/[^/]+/risk-assessment|(GET|POST) /v2(/.*)?"
        ),
        "predict",
    ),
    "metrics": (re.compile(r"GET /(whoami|metrics)"), "read the metrics"),
}
PROXY_HEADER = re.compile(r"via|.*forwarded.*|.*(real|client|connecting)-ip|x-(envoy|original)-.+")
NO_KEYS = (
    "With no keys, whoever reaches this port is an admin, so forwarded requests are refused. "
    "Set REFCLASS_API_KEYS before you put a proxy or a tunnel in front of it."
)
_HOST = re.compile(r"(?:\[(?P<six>[^]]+)\]|(?P<name>[^:]+))(?::\d+)?")


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._keys = app, settings.api_keys
        self._issuers, self._public_url = settings.cds_issuers, settings.public_url

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and not PUBLIC.fullmatch(_asked(scope)):
            headers = Headers(scope=scope)
            if self._keys:
                await self._check_key(scope, headers)
            else:
                _check_origin(headers, scope["http_version"])
                scope["state"]["role"] = "admin"
        await self._app(scope, receive, send)

    async def _check_key(self, scope: Scope, headers: Headers) -> None:
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        key = find_key(self._keys, secret.strip()) if scheme.lower() == "bearer" else None
        is_token = scheme.lower() == "bearer" and secret.count(".") == 2
        if key is None and is_token and self._issuers and CDS.fullmatch(_asked(scope)):
            key = await self._signer(scope, secret.strip(), headers.get("x-delivery-id"))
        if key is None:
            raise Unauthenticated(
                "unknown_key", "Send a known key, as Authorization: Bearer <key>."
            )
        scope["state"]["role"], scope["state"]["trace"].key = key.role, key.name
        if key.role != "admin":
            routes, in_words = ALLOWED[key.role]
            if not routes.fullmatch(_asked(scope)):
                raise Forbidden("admin_only", f"This key may only {in_words}. Use an admin key.")

    async def _signer(self, scope: Scope, signed: str, delivery: str | None) -> Key:
        """The audience comes from the settings, since the caller chooses the Host header."""
        token = verify(self._issuers, signed, f"{self._public_url}{scope['path']}")
        database = scope["app"].state.service.store.database
        await asyncio.to_thread(spend, database, token.digest, token.expires, delivery)
        return Key(token.issuer, "predict", b"")


def _asked(scope: Scope) -> str:
    return f"{scope['method']} {scope['path']}"


def _check_origin(headers: Headers, http_version: str) -> None:
    """With no keys, the ways in from outside are a proxy, and a browser that a site aims here."""
    # A bare `proxy_pass` in nginx adds no header of its own, but asks as no client does.
    is_nginx = http_version == "1.0" and headers.get("connection") == "close"
    if is_nginx or any(map(PROXY_HEADER.fullmatch, headers)):
        raise Forbidden("forwarded_without_keys", NO_KEYS)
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
