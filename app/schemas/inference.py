"""The Open Inference Protocol over HTTP."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, InstanceOf

from refclass.app.schemas.base import Bounded, Reply, Text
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


class TensorParameters(Bounded):
    binary_data_size: Annotated[int, Field(ge=0)] | None = None
    binary_data: bool | None = None
    binary_data_output: bool = False


class InputTensor(Bounded):
    name: Text
    shape: Annotated[list[Annotated[int, Field(ge=0)]], Field(max_length=2)]
    datatype: Datatype
    parameters: TensorParameters | None = None
    data: InstanceOf[list[Any]] | None = None  # checked, and not copied


class RequestedOutput(Bounded):
    name: OutputName
    parameters: TensorParameters | None = None


class InferRequest(Bounded):
    id: Text | None = None
    parameters: TensorParameters | None = None
    inputs: Annotated[list[InputTensor], Field(min_length=1, max_length=MAX_COLUMNS)]
    outputs: Annotated[list[RequestedOutput], Field(max_length=3)] | None = None


class TensorMetadata(Reply):
    name: str
    datatype: Datatype
    shape: list[int]


class OutputTensor(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    name: OutputName
    datatype: Datatype
    shape: list[int]
    parameters: dict[str, int] | None = None
    data: list[float | str | None] | None = None
    """With too many blanks, a patient's risk is null (NaN in binary), and the texts are empty."""


class InferReply(BaseModel):
    """`parameters` has any `warnings`, and a time-to-event model's `outcome` and `horizon`."""

    model_name: str
    model_version: str
    id: str | None = None
    parameters: dict[str, str | float] | None = None
    outputs: list[OutputTensor]


class InferError(Reply):
    error: str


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
