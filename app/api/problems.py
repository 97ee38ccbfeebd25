"""Errors as RFC 9457 problem documents, or as FHIR and the Open Inference Protocol write them.

This is the one place where they get a status.
"""

import json
import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from starlette.exceptions import HTTPException
from starlette.types import Scope

from refclass.app.api.bodies import body_too_large
from refclass.app.schemas import errors
from refclass.app.schemas.errors import MOST_ERRORS, FieldError, ServiceError
from refclass.app.schemas.fhir import CodeableConcept, Issue, OperationOutcome
from refclass.app.schemas.status import Problem
from refclass.core.notices import Part, option, parts_of, say
from refclass.core.present.markup import spelt_out

MEDIA_TYPE, FHIR_JSON = "application/problem+json", "application/fhir+json"
FIELD_CHARACTERS = 400

STATUSES: dict[type[ServiceError], int] = {
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.Unmet: 412,
    errors.TooLarge: 413,
    errors.WrongMediaType: 415,
    errors.Invalid: 422,
    errors.Busy: 429,
    errors.Unavailable: 503,
    errors.DiskFull: 507,
}
# Each status's issue type in FHIR, and its meaning.
MEANINGS = {
    400: ("structure", "The body cannot be parsed."),
    401: ("login", "The key is absent or unknown."),
    403: ("forbidden", "The key's role, or the page that sent the request, may not do this."),
    404: ("not-found", "There is no such dataset, job, model or version."),
    405: ("not-supported", "The path does not take this method."),
    409: ("conflict", "The request clashes with the present state."),
    412: ("conflict", "A prefetch key is absent, or If-Match does not hold."),
    413: ("too-long", "A limit on size is passed."),
    415: ("not-supported", "The body is not of the type that this route takes."),
    422: ("invalid", "The request cannot be carried out as written."),
    429: ("throttled", "A queue is full. Try again later."),
    503: ("transient", "The database, a worker or a stored file is not available."),
    507: ("no-store", "The disk is full."),
}
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}
REMEDIES = {
    "extra_forbidden": "There is no such field. Check its spelling in /docs.",
    "missing": "This is required.",
    "too_short": "Give at least one.",
    "string_pattern_mismatch": "Use up to 64 letters, digits, '.', '_' or '-'; start with a "
    "letter or a digit.",
}
BOUNDS = {
    "greater_than": "more than",
    "greater_than_equal": "at least",
    "less_than": "less than",
    "less_than_equal": "at most",
}


def problems(*statuses: int, shape: type | None = None) -> dict[int | str, dict[str, Any]]:
    """Return a route's `responses`, beyond those that `openapi` can tell from its form.

    shape: of the errors, where clients know no problem document.
    """
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    body: dict[str, Any] = {"model": shape} if shape else {"content": content}
    return {status: {"description": MEANINGS[status][1], **body} for status in statuses}


def problem_response(
    request: Request,
    error: ServiceError,
    status: int | None = None,
    headers: Mapping[str, str] | None = None,
) -> Response:
    status = status or next((STATUSES[k] for k in type(error).__mro__ if k in STATUSES), 500)
    request.state.trace.code = error.code
    problem = Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        detail=error.message,
        code=error.code,
        errors=error.errors,
        parts=parts_of(error.message),
    )
    foreign = _in_dialect(request.scope["path"], error, status)
    body, media_type = foreign or (problem.model_dump_json(), MEDIA_TYPE)
    return Response(body, status, headers or HEADERS.get(status), media_type)


def handle_framework_errors(app: FastAPI) -> None:
    """Replace FastAPI's own replies, which echo the input. `Observe` answers all other errors."""

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        faults = error.errors()[:MOST_ERRORS]
        found = tuple(map(_field_error, faults))
        first = found[0]
        is_option = len(faults[0]["loc"]) == 2 and faults[0]["type"] != "extra_forbidden"
        field = option(first.field) if is_option else first.field
        detail = say("{field}: {message}", field=field, message=first.message)
        return problem_response(request, errors.Invalid("invalid_request", detail, found))

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        if error.status_code == 413:
            return problem_response(request, body_too_large(request.scope))
        # FastAPI wraps whatever goes wrong while a body is read, a full disk included.
        if error.__cause__ and (known := errors.explain(error.__cause__)):
            return problem_response(request, known)
        code = HTTPStatus(error.status_code).name.lower()
        plain = ServiceError(code, f"{str(error.detail).rstrip('.')}. /docs lists the routes.")
        headers = error.headers
        if error.status_code == 405:  # The router names only its first route's methods.
            headers = {"Allow": ", ".join(sorted(routes_at(request.scope))) or "GET, HEAD"}
        return problem_response(request, plain, error.status_code, headers)


def routes_at(scope: Scope) -> dict[str, str]:
    """Return the pattern of each route at a request's path, by its method."""
    routes = (one for one in iter_route_contexts(scope["app"].routes) if one.methods)
    found = [one for one in routes if one.path_regex.fullmatch(scope["path"])]
    return {method: str(one.path) for one in reversed(found) for method in one.methods or ()}


def _field_error(fault: Mapping[str, Any]) -> FieldError:
    place = fault["loc"][1:] or fault["loc"]
    said = fault["msg"].removeprefix("Value error, ").replace("Input should", "This must", 1)
    message = REMEDIES.get(fault["type"]) or f"{said}."
    if fault["type"] in BOUNDS:
        (bound,) = fault["ctx"].values()
        value = Part("value", f"{bound:.10g}", str(place[-1]), bound)
        message = say("This must be {side} {value}.", side=BOUNDS[fault["type"]], value=value)
    elif (*place, fault["type"]) == ("file", "value_error"):
        message = "This is text, and must be a file. With curl, write -F file=@table.csv."
    elif (*place, fault["type"]) == ("patients", "too_long"):
        most = fault["ctx"]["max_length"]
        message = f"A batch has at most {most:,} patients. Split it, or score a dataset as a job."
    return FieldError(".".join(map(str, place))[:FIELD_CHARACTERS], message)


def _in_dialect(path: str, error: ServiceError, status: int) -> tuple[str, str] | None:
    """Return an error's body and media type, where clients know no problem document."""
    if re.fullmatch(r"/v2(/.*)?", path):
        return json.dumps({"error": error.message}), "application/json"
    if re.fullmatch(r"/models/[^/]+/risk-assessment", path):
        message = spelt_out(error.message)
        issue = Issue(
            severity="error",
            code=MEANINGS[status][0] if status in MEANINGS else "exception",
            details=CodeableConcept(text=message),
            diagnostics=f"{error.code}: {message}",
        )
        return OperationOutcome(issue=[issue]).as_json(), FHIR_JSON
    return None
