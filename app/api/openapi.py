"""What FastAPI cannot see of the API: keys, errors, and the words on the core's dataclasses."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from refclass.app.api.guard import PUBLIC
from refclass.app.api.problems import MEANINGS
from refclass.app.schemas.base import Reply
from refclass.app.schemas.inference import InferRequest
from refclass.app.schemas.predictions import ClassPicture, Prediction
from refclass.app.schemas.status import Problem
from refclass.core.explain.answer import Answer, ReferenceClass
from refclass.core.explain.picture import Picture
from refclass.core.linear.halfspace import Halfspace
from refclass.core.metrics.card import Card
from refclass.core.training.description import ModelCard
from refclass.core.training.evaluation import Evaluation

SUMMARY = (
    "Explainable clinical prediction: for each patient, a risk, a two-variable rule, and the "
    "class of past patients on which that rule holds. This is not a medical device.\n\n"
    "The examples are from a model of the Cleveland heart disease table (Janosi, Steinbrunn, "
    "Pfisterer and Detrano; UCI Machine Learning Repository; CC BY 4.0)."
)
REFERENCE = "#/components/schemas/{model}"
KEY = {
    "type": "http",
    "scheme": "bearer",
    "description": "A secret from `REFCLASS_API_KEYS`. A service with no keys needs none.",
}
# pydantic reads no docstring of an inherited field.
BASES = {Prediction: Answer, ReferenceClass: Halfspace, ModelCard: Card, ClassPicture: Picture}


def publish(app: FastAPI) -> None:
    """Have the application serve the whole document, which is built when first asked for."""
    drafted = app.openapi
    app.openapi = cache(lambda: _complete(drafted()))  # type: ignore[method-assign]


def _complete(document: dict[str, Any]) -> dict[str, Any]:
    components = document["components"]
    schemas, described = components["schemas"], _described_schemas()
    used = {*schemas, "Problem", "FieldError"}
    asked = InferRequest.model_json_schema(ref_template=REFERENCE)  # no route declares it
    schemas |= asked.pop("$defs") | {"InferRequest": asked}
    schemas |= {name: schema for name, schema in described.items() if name in used}
    examples = json.loads((files("refclass.app.api") / "examples.json").read_text(encoding="utf-8"))
    for name, example in examples.items():
        schemas[name]["examples"] = [example]
    components["securitySchemes"] = {"key": KEY}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            if not PUBLIC.fullmatch(f"{method.upper()} {path}"):
                operation["security"] = [{"key": []}]
                _add_errors(method, path, operation)
            for one in operation.get("parameters", ()):
                if one["in"] == "path":  # never null, though its handler serves paths without it
                    one["schema"] = one["schema"].get("anyOf", [one["schema"]])[0]
    return document


def _add_errors(method: str, path: str, operation: dict[str, Any]) -> None:
    """Add the errors that follow from a route's form, each in the shape of its other errors."""
    statuses = [400, 413, 415] if "requestBody" in operation else []
    statuses += [404] if "{" in path else []
    statuses += [507] if method in ("put", "delete") else []
    known = operation["responses"]
    added = {
        str(status): known["401"] | {"description": MEANINGS[status][1]} for status in statuses
    }
    operation["responses"] = dict(sorted((added | known).items()))


def _described_schemas() -> dict[str, Any]:
    """Return the schemas of the replies that are no pydantic models, with their fields' words."""
    shapes: Any = (Problem, Evaluation, *BASES, *BASES.values())
    adapter = TypeAdapter(tuple[shapes], config=Reply.model_config)
    schemas: dict[str, Any] = adapter.json_schema(mode="serialization", ref_template=REFERENCE)[
        "$defs"
    ]
    for heir, base in BASES.items():
        schemas[heir.__name__]["properties"] |= schemas[base.__name__]["properties"]
    return schemas
