"""What FastAPI cannot see of the API, since keys and errors are handled outside the routes."""

from typing import Any

from app.api.guard import PUBLIC
from app.api.problems import Problem

SUMMARY = (
    "Explainable clinical prediction: for each patient, a risk, a two-variable rule, and the "
    "class of past patients on which that rule holds. This is not a medical device."
)
KEY = {
    "type": "http",
    "scheme": "bearer",
    "description": "A secret from `REFCLASS_API_KEYS`. A service with no keys needs none.",
}


def complete(document: dict[str, Any]) -> None:
    """Add the security scheme and the problem document."""
    components = document["components"]
    problem = Problem.model_json_schema(
        mode="serialization", ref_template="#/components/schemas/{model}"
    )
    components["schemas"] |= {**problem.pop("$defs"), "Problem": problem}
    components["securitySchemes"] = {"key": KEY}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            if not PUBLIC.fullmatch(f"{method.upper()} {path}"):
                operation["security"] = [{"key": []}]
