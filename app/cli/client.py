"""The running service, over HTTP."""

import json
import os
import re
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import IO, Any, Self, TypeVar

import httpx

from refclass.app.cli.terminal import Failure, Misuse, note
from refclass.app.cli.wording import flag, in_terminal
from refclass.core.present.figures import Json

T = TypeVar("T")

DEFAULT_PORT = 8000
TIMEOUT = httpx.Timeout(120, connect=10)
READING_TIMEOUT = httpx.Timeout(1000, connect=10)  # the service may read one table for 900 s
PATIENCE_SECONDS = 60  # outlasts a restart of the service or of its database
PAUSE_SECONDS = 1
LOOPBACK = ("localhost", "127.0.0.1", "::1")
PASSING_CODES = ("queue_full", "database_unavailable")


class Refusal(Failure):
    """The service answered, and said no."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


class NoAnswer(Failure):
    """The service did not answer, so what became of the request is unknown."""


class Client:
    def __init__(self, url: str, key: str = "") -> None:
        address = _address(url)
        if not (key.isascii() and key.isprintable()):
            raise Failure("REFCLASS_API_KEY has a character that no key has. Copy it again.")
        self.url = str(address.copy_with(userinfo=b"")).rstrip("/")
        self._has_key, self._has_answered = bool(key), False
        secure = address.scheme == "https"  # plain HTTP need not wait for certificates to load
        self._http = httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=TIMEOUT,
            # With a transport of our own, a proxy that is set for the web never sees local rows.
            transport=httpx.HTTPTransport(verify=secure) if address.host in LOOPBACK else None,
        )
        weakref.finalize(self, self._http.close)

    @classmethod
    def from_environment(cls) -> Self:
        url = os.environ.get("REFCLASS_URL", "").strip() or f"http://127.0.0.1:{DEFAULT_PORT}"
        return cls(url, os.environ.get("REFCLASS_API_KEY", "").strip())

    def get(self, path: str, **params: Any) -> Json:
        return self.call("GET", path, **params)

    def call(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        headers: Json | None = None,
        timeout: httpx.Timeout = TIMEOUT,
        **params: object,
    ) -> Json:
        """Make a request that is safe to repeat, if only by its Idempotency-Key."""
        request: Json = {
            "params": _given(params) or None,  # empty ones would drop a result_url's query
            # Unlike httpx's encoder, this lets NaN through, for the service to name its field.
            "content": None if body is None else json.dumps(_given(body)),
            "headers": {"Content-Type": "application/json"} | _given(headers or {}),
            "timeout": timeout,
        }
        return self._patiently(lambda: self._once(method, path, self._document, **request))

    def items(self, path: str, **params: Any) -> Iterator[Json]:
        """Yield a list's items, over all its pages."""
        cursor = None
        while True:
            page = self.get(path, cursor=cursor, **params)
            yield from page["items"]
            if (cursor := page["next_cursor"]) is None:
                return

    def upload(self, filename: str, file: Any, options: Json, path: str = "/datasets") -> Json:
        """Never repeated: a reply that was lost may have left a dataset behind."""
        form = {"files": {"file": (filename, file)}, "data": _given(options)}
        return self._once("POST", path, self._document, timeout=READING_TIMEOUT, **form)

    def download(self, path: str, file: IO[bytes], **params: object) -> None:
        def save(reply: httpx.Response) -> None:
            file.seek(0)
            file.truncate()
            file.writelines(reply.iter_bytes())

        self._patiently(lambda: self._once("GET", path, save, params=_given(params)))

    def _patiently(self, attempt: Callable[[], T]) -> T:
        """A service that never answered is taken to be down. One that did may be restarting."""
        ends = None
        while True:
            try:
                return attempt()
            except (NoAnswer, Refusal) as failure:
                passing = not isinstance(failure, Refusal) or failure.code in PASSING_CODES
                if not (passing and self._has_answered):
                    raise
                if ends is None:
                    ends = time.monotonic() + PATIENCE_SECONDS
                    note(f"The service is away or busy. Trying again for {PATIENCE_SECONDS} s.")
                if time.monotonic() >= ends:
                    self._has_answered = False
                    raise
            time.sleep(PAUSE_SECONDS)

    def _once(self, method: str, path: str, read: Callable[[httpx.Response], T], **more: Any) -> T:
        request = self._http.build_request(method, path, **more)
        try:
            with closing(self._http.send(request, stream=True)) as reply:
                if not reply.is_success:
                    raise self._refusal(reply)
                found = read(reply)
        except httpx.RequestError as error:
            cause = re.sub(r"^\[.*?\] ", "", str(error)).rstrip(".") or type(error).__name__
            remedy = "Start it with `refclass serve`, or set REFCLASS_URL."
            raise NoAnswer(f"No answer from the service at {self.url}: {cause}. {remedy}") from None
        self._has_answered = True
        return found

    def _document(self, reply: httpx.Response) -> Json:
        if reply.status_code == httpx.codes.NO_CONTENT:
            return {}
        try:
            document: Json = json.loads(reply.read())
        except ValueError:
            raise self._stranger(reply) from None
        return document

    def _refusal(self, reply: httpx.Response) -> Failure:
        if reply.headers.get("content-type") != "application/problem+json":
            return self._stranger(reply)
        problem = self._document(reply)
        message = _every_fault(problem)
        if reply.status_code == httpx.codes.UNAUTHORIZED:
            cause = "does not know this key" if self._has_key else "needs a key"
            message = f"The service at {self.url} {cause}. Set REFCLASS_API_KEY to a key's secret."
        return Refusal(message, problem["code"])

    def _stranger(self, reply: httpx.Response) -> Failure:
        """Describe a reply that refclass did not write, such as a proxy's."""
        said = f"{self.url} answered {reply.status_code} {reply.reason_phrase}"
        if reply.status_code in (502, 503, 504):
            return NoAnswer(f"{said}: the service behind it is away.")
        if reply.has_redirect_location:
            said += f", pointing to {reply.headers['location']}"
        return Failure(f"{said}, which is no reply of refclass. Check REFCLASS_URL.")


def segment(name: str) -> str:
    """Return a model's name, or an id, that cannot turn one route into another."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", name):
        raise Misuse(f"'{name}' is no name or id: use up to 64 letters, digits, '.', '_' or '-'.")
    return name


def _address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
        if address.scheme in ("http", "https") and address.host and (address.port or 0) < 2**16:
            return address
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise Failure(f"REFCLASS_URL must be an address such as http://127.0.0.1:{DEFAULT_PORT}.")


def _every_fault(problem: Json) -> str:
    """Return a problem's detail, and what it leaves out of the list of bad fields."""
    said = in_terminal(problem)
    for fault in problem["errors"][1:]:
        field, message = fault["field"], in_terminal(fault)
        named = f"{field if '.' in field else flag(field)}: {message}"
        if (named if problem["code"] == "invalid_request" else message) not in said:
            said += f" {named}"
    return said


def _given(values: Json) -> Json:
    """Leave what the user did not say to the service's defaults."""
    return {name: value for name, value in values.items() if value is not None}
