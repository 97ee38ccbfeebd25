"""The Open Inference Protocol, which KServe, Triton and MLServer speak."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Request, Response
from pydantic import ValidationError

from refclass.app.api import tensors
from refclass.app.api.bodies import aside
from refclass.app.api.callers import while_connected
from refclass.app.api.parameters import ModelName, Running, Traced
from refclass.app.api.problems import MEANINGS
from refclass.app.api.service import Service
from refclass.app.api.status import caller, check_live, check_ready
from refclass.app.monitoring.entries import Encounter
from refclass.app.schemas.base import LARGEST_INTEGER, ModelVersion, Reference
from refclass.app.schemas.errors import Invalid
from refclass.app.schemas.inference import (
    InferError,
    InferReply,
    ModelMetadata,
    ModelReadiness,
    ServerMetadata,
    TensorMetadata,
)
from refclass.app.schemas.status import Readiness
from refclass.app.store.folders import adapter
from refclass.app.store.models import VersionRecord

MODEL, VERSION = "/models/{name}", "/models/{name}/versions/{version}"
REFERENCE = "reference"


def _errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"description": MEANINGS[status], "model": InferError} for status in statuses}


READS = _errors(401, 403, 404, 422, 503)
READY = READS | {503: {"description": "Not ready.", "model": ModelReadiness | InferError}}
# The route reads its own body, which may be compressed, or go on in binary after its JSON.
BODY = {"application/json": {"schema": {"$ref": "#/components/schemas/InferRequest"}}}
INFERS: dict[str, Any] = {
    "response_model": InferReply,
    "responses": READS | _errors(413, 415, 429),
    "openapi_extra": {"requestBody": {"required": True, "content": BODY}},
}

router = APIRouter(prefix="/v2", tags=["inference"])
router.add_api_route("/health/live", check_live, name="check_server_live")
router.add_api_route(
    "/health/ready",
    check_ready,
    name="check_server_ready",
    responses={503: {"description": "Not ready.", "model": Readiness}},
)


async def _served(
    service: Running, trace: Traced, name: ModelName, version: int | None = None
) -> VersionRecord:
    """Only half of the paths have a `version`. One that is out of range is unknown."""
    number = None if version is None else min(max(version, 0), LARGEST_INTEGER)
    record = await service.predictions.resolve(name, number)
    trace.model, trace.version = record.name, record.version
    return record


Served = Annotated[VersionRecord, Depends(_served)]


@router.get("/", include_in_schema=False)
@router.get("", responses=_errors(401, 403))
async def get_server_metadata(request: Request) -> ServerMetadata:
    """Give the server's name, release and extensions."""
    app = request.app
    return ServerMetadata(name=app.title, version=app.version, extensions=["binary_tensor_data"])


@router.get(MODEL, responses=READS)
@router.get(VERSION, responses=READS, name="get_version_metadata")
def get_model_metadata(served: Served, service: Running) -> ModelMetadata:
    """List the input tensors, one for each column, and the outputs."""
    columns = service.store.hooks.columns(served.name, served.version)
    inputs = {column.name: "FP64" if column.type == "number" else "BYTES" for column in columns}
    return ModelMetadata(
        name=served.name,
        versions=[str(one.version) for one in service.store.models.get(served.name).versions],
        platform="refclass",
        inputs=[TensorMetadata(name=n, datatype=kind, shape=[-1]) for n, kind in inputs.items()],
        outputs=[
            TensorMetadata(name=n, datatype=k, shape=[-1]) for n, k in tensors.OUTPUTS.items()
        ],
    )


@router.get(f"{MODEL}/ready", responses=READY)
@router.get(f"{VERSION}/ready", responses=READY, name="check_version_ready")
async def check_model_ready(served: Served, service: Running, response: Response) -> ModelReadiness:
    """Say whether the model exists and a worker answers."""
    ready = await service.predictions.is_ready()
    response.status_code = 200 if ready else 503
    return ModelReadiness(name=served.name, ready=ready)


@router.post(f"{MODEL}/infer", **INFERS)
@router.post(f"{VERSION}/infer", **INFERS, name="infer_with_version")
async def infer(
    served: Served,
    request: Request,
    service: Running,
    header: Annotated[int | None, Header(alias=tensors.HEADER_LENGTH, ge=0)] = None,
    content_encoding: Annotated[str, Header()] = "identity",
) -> Response:
    """Give each patient's risk, prediction and rule. A time-to-event risk is by the horizon."""
    # Clients send no Content-Type with binary tensors, so none is asked for.
    body = await asyncio.to_thread(tensors.unpacked, await request.body(), content_encoding.lower())
    question, patients = await aside(len(body), tensors.read_request, body, header)
    references = await asyncio.to_thread(_take_references, service, served, patients)
    key = caller(request).name
    encounters = [Encounter(key, reference) for reference in references]
    answers = await while_connected(
        request, service.predictions.batch(served, patients, encounters)
    )
    model = ModelVersion(served.name, served.version)
    json, binary = await asyncio.to_thread(tensors.write_reply, question, model, answers)
    if binary is None:
        return Response(json, media_type="application/json")
    headers = {tensors.HEADER_LENGTH: str(len(json))}
    return Response(json + binary, headers=headers, media_type="application/octet-stream")


def _take_references(
    service: Service, served: VersionRecord, patients: tensors.Patients
) -> list[str | None]:
    """Take the input that names the encounters out of the patients, unless it is a column."""
    if REFERENCE not in patients.columns:
        return [None] * len(patients)
    if REFERENCE in (one.name for one in service.store.hooks.columns(served.name, served.version)):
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
