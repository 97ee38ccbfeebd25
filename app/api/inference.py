"""The Open Inference Protocol, which KServe, Triton and MLServer speak."""

import asyncio
from typing import Annotated, Any

from fastapi import Depends, Header, Response
from pydantic import ValidationError

from refclass.app.api import tensors
from refclass.app.api.bodies import aside
from refclass.app.api.calls import (
    Call,
    ModelName,
    guarded_router,
)
from refclass.app.api.problems import problems
from refclass.app.monitoring.entries import Encounter
from refclass.app.schemas.base import LARGEST_INTEGER, Reference
from refclass.app.schemas.errors import Invalid
from refclass.app.schemas.inference import (
    Datatype,
    InferError,
    InferReply,
    ModelMetadata,
    ModelReadiness,
    ServerMetadata,
    TensorMetadata,
)
from refclass.app.store.folders import adapter
from refclass.app.store.models import VersionRecord

MODEL, VERSION = "/v2/models/{name}", "/v2/models/{name}/versions/{version}"
REFERENCE = "reference"


NOT_READY: Any = {503: {"description": "Not ready.", "model": ModelReadiness | InferError}}
# The route reads its own body, which may be compressed, or go on in binary after its JSON.
BODY = {"application/json": {"schema": {"$ref": "#/components/schemas/InferRequest"}}}
INFERS: dict[str, Any] = {
    "response_model": InferReply,
    "responses": problems(429, shape=InferError),
    "openapi_extra": {"requestBody": {"required": True, "content": BODY}},
}

router = guarded_router("inference", InferError)


async def _served(call: Call, name: ModelName, version: int | None = None) -> VersionRecord:
    """Only half of the paths have a `version`. One that is out of range is unknown."""
    return await call.answering(name, version and min(max(version, 0), LARGEST_INTEGER))


Served = Annotated[VersionRecord, Depends(_served)]


@router.get("/v2/", include_in_schema=False)
@router.get("/v2")
async def get_server_metadata(call: Call) -> ServerMetadata:
    """Give the server's name, release and extensions."""
    app = call.app
    return ServerMetadata(name=app.title, version=app.version, extensions=["binary_tensor_data"])


@router.get(MODEL)
@router.get(VERSION, name="get_version_metadata")
def get_model_metadata(call: Call, served: Served) -> ModelMetadata:
    """List the input tensors, one for each column, and the outputs."""
    inputs = _inputs(call, served)
    return ModelMetadata(
        name=served.name,
        versions=[str(one.version) for one in call.store.models.get(served.name).versions],
        platform="refclass",
        inputs=[TensorMetadata(name=n, datatype=kind, shape=[-1]) for n, kind in inputs.items()],
        outputs=[
            TensorMetadata(name=n, datatype=k, shape=[-1]) for n, k in tensors.OUTPUTS.items()
        ],
    )


@router.get(f"{MODEL}/ready", responses=NOT_READY)
@router.get(f"{VERSION}/ready", responses=NOT_READY, name="check_version_ready")
async def check_model_ready(call: Call, served: Served, response: Response) -> ModelReadiness:
    """Say whether the model exists and a worker answers."""
    ready = await call.service.predictions.is_ready()
    response.status_code = 200 if ready else 503
    return ModelReadiness(name=served.name, ready=ready)


@router.post(f"{MODEL}/infer", **INFERS)
@router.post(f"{VERSION}/infer", **INFERS, name="infer_with_version")
async def infer(
    call: Call,
    served: Served,
    header: Annotated[int | None, Header(alias=tensors.HEADER_LENGTH, ge=0)] = None,
    content_encoding: Annotated[str, Header()] = "identity",
) -> Response:
    """Give each patient's risk, prediction and rule. A time-to-event risk is by the horizon."""
    # Clients send no Content-Type with binary tensors, so none is asked for.
    body = await asyncio.to_thread(tensors.unpacked, await call.body(), content_encoding.lower())
    question, patients = await aside(len(body), tensors.read_request, body, header)
    references = await asyncio.to_thread(_take_references, call, served, patients)
    encounters = [Encounter(call.trace.key, reference) for reference in references]
    answering = call.service.predictions.batch(served, patients, encounters)
    answers = await call.while_connected(answering)
    json, binary = await asyncio.to_thread(tensors.write_reply, question, served.named, answers)
    if binary is None:
        return Response(json, media_type="application/json")
    headers = {tensors.HEADER_LENGTH: str(len(json))}
    return Response(json + binary, headers=headers, media_type="application/octet-stream")


def _inputs(call: Call, served: VersionRecord) -> dict[str, Datatype]:
    columns = call.files(served).description().columns
    return {column.name: "FP64" if column.type == "number" else "BYTES" for column in columns}


def _take_references(
    call: Call, served: VersionRecord, patients: tensors.Patients
) -> list[str | None]:
    """Take the input that names the encounters out of the patients, unless it is a column."""
    if REFERENCE not in patients.columns or REFERENCE in _inputs(call, served):
        return [None] * len(patients)
    given = patients.columns.pop(REFERENCE).tolist()
    try:
        return [
            None if one in (None, "") or one != one else adapter(Reference).validate_python(one)
            for one in given
        ]
    except ValidationError:
        message = f"The input '{REFERENCE}' takes whole numbers, or texts of up to 200 characters."
        raise Invalid("invalid_tensor", message) from None
