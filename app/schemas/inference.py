"""The Open Inference Protocol over HTTP."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from refclass.app.schemas.base import Reply, Text
from refclass.app.schemas.limits import MAX_COLUMNS

Datatype = Literal[
    "BOOL",
    "UINT8",
    "UINT16",
    "UINT32",
    "UINT64",
    "INT8",
    "INT16",
    "INT32",
    "INT64",
    "FP16",
    "FP32",
    "FP64",
    "BYTES",
]
OutputName = Literal["risk", "prediction", "rule"]


class TensorParameters(BaseModel):
    binary_data_size: Annotated[int, Field(ge=0)] | None = None
    binary_data: bool | None = None
    binary_data_output: bool = False


class InputTensor(BaseModel):
    name: Text
    shape: Annotated[list[Annotated[int, Field(ge=0)]], Field(max_length=2)]
    datatype: Datatype
    parameters: TensorParameters | None = None
    data: list[Any] | None = None


class RequestedOutput(BaseModel):
    name: OutputName
    parameters: TensorParameters | None = None


class InferRequest(BaseModel):
    id: Text | None = None
    parameters: TensorParameters | None = None
    inputs: Annotated[list[InputTensor], Field(min_length=1, max_length=MAX_COLUMNS)]
    outputs: Annotated[list[RequestedOutput], Field(max_length=3)] | None = None


class TensorMetadata(Reply):
    name: str
    datatype: Datatype
    shape: list[int]


class OutputTensor(BaseModel):
    name: OutputName
    datatype: Datatype
    shape: list[int]
    parameters: dict[str, int] | None = None
    data: list[float] | list[str] | None = None


class InferReply(BaseModel):
    model_name: str
    model_version: str
    id: str | None = None
    parameters: dict[str, str] | None = None
    outputs: list[OutputTensor]


class ServerMetadata(Reply):
    name: str
    version: str
    extensions: list[str]


class ModelMetadata(Reply):
    name: str
    versions: list[str]
    platform: str
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


class ModelReadiness(Reply):
    name: str
    ready: bool
