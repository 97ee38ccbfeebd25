"""Errors as FHIR and the Open Inference Protocol write them."""

import json
import re

from refclass.app.schemas.errors import ServiceError
from refclass.app.schemas.fhir import CodeableConcept, Issue, OperationOutcome
from refclass.core.present.markup import spelt_out

FHIR_JSON = "application/fhir+json"
ISSUE_TYPES = {
    400: "structure",
    401: "login",
    403: "forbidden",
    404: "not-found",
    405: "not-supported",
    409: "conflict",
    413: "too-long",
    415: "not-supported",
    422: "invalid",
    429: "throttled",
    503: "transient",
    507: "no-store",
}


def in_dialect(path: str, error: ServiceError, status: int) -> tuple[str, str] | None:
    """Return an error's body and media type, where clients know no problem document."""
    if re.fullmatch(r"/v2(/.*)?", path):
        return json.dumps({"error": error.message}), "application/json"
    if re.fullmatch(r"/models/[^/]+/risk-assessment", path):
        message = spelt_out(error.message)
        issue = Issue(
            severity="error",
            code=ISSUE_TYPES.get(status, "exception"),
            details=CodeableConcept(text=message),
            diagnostics=f"{error.code}: {message}",
        )
        return OperationOutcome(issue=[issue]).as_json(), FHIR_JSON
    return None
