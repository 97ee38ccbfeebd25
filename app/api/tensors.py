"""Tensors to patients, and answers to tensors, as JSON or in the binary extension's layout."""

import json
import math
import struct
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from refclass.app.api.bodies import BATCH_MB, parse_json
from refclass.app.operations.settings import MEGABYTE
from refclass.app.schemas.base import ModelVersion
from refclass.app.schemas.errors import Invalid, TooLarge, WrongMediaType
from refclass.app.schemas.inference import (
    Datatype,
    InferReply,
    InferRequest,
    InputTensor,
    OutputName,
    OutputTensor,
    RequestedOutput,
    TensorParameters,
)
from refclass.app.schemas.predictions import MAX_BATCH

HEADER_LENGTH = "Inference-Header-Content-Length"
OUTPUTS: dict[OutputName, Datatype] = {"risk": "FP64", "prediction": "BYTES", "rule": "BYTES"}
GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_LENGTH = struct.Struct("<I")


def unpacked(body: bytes, encoding: str) -> bytes:
    if encoding == "identity":
        return body
    if encoding not in ("gzip", "deflate"):
        raise WrongMediaType("wrong_media_type", "Compress with gzip or deflate, or not at all.")
    try:
        plain = zlib.decompressobj(GZIP_OR_ZLIB).decompress(body, BATCH_MB * MEGABYTE + 1)
    except zlib.error:
        raise Invalid("invalid_request", f"The body is not in {encoding}.") from None
    if len(plain) > BATCH_MB * MEGABYTE:
        raise TooLarge(
            "too_large", f"Unpacked, the body is over {BATCH_MB} MB. Send fewer patients."
        )
    return plain


def read_request(body: bytes, header: int | None) -> tuple[InferRequest, list[dict[str, Any]]]:
    """Return the request and its patients. header: how many of the bytes are JSON, if not all."""
    at = len(body) if header is None else header
    try:
        request = InferRequest.model_validate(parse_json(body[:at]))
    except ValidationError as error:
        faults = [fault | {"loc": ("body", *fault["loc"])} for fault in error.errors()]
        raise RequestValidationError(faults) from None
    rows = _rows(request.inputs[0])
    columns: dict[str, list[Any]] = {}
    for tensor in request.inputs:
        size = (tensor.parameters or TensorParameters()).binary_data_size
        if tensor.name in columns:
            raise _bad(tensor, "is given twice. Give it once")
        if _rows(tensor) != rows:
            raise _bad(tensor, "differs in length from the first. Give one value for each patient")
        if (size is None) == (tensor.data is None):
            raise _bad(tensor, "needs either data or binary_data_size")
        values = _from_json(tensor) if size is None else _from_bytes(tensor, body[at : at + size])
        if len(values) != rows:
            raise _bad(tensor, "does not have as many values as its shape says")
        columns[tensor.name] = [_cell(tensor, value) for value in values]
        at += size or 0
    if at != len(body):
        message = f"{HEADER_LENGTH} and the binary_data_size of each input must add up to the body."
        raise Invalid("invalid_tensor", message)
    return request, [
        dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
    ]


def write_reply(
    request: InferRequest, model: ModelVersion, replies: Sequence[bytes]
) -> tuple[bytes, bytes | None]:
    """Return the JSON, and the binary tensors that follow it if any were asked for."""
    values: dict[str, list[Any]] = {name: [] for name in OUTPUTS}
    warned = {}
    for index, answer in enumerate(map(json.loads, replies)):
        for name, column in values.items():
            column.append(answer["rule"]["text"] if name == "rule" else answer[name])
        if answer["warnings"]:
            warned[index] = [
                {key: w[key] for key in ("code", "feature")} for w in answer["warnings"]
            ]
    all_binary = (request.parameters or TensorParameters()).binary_data_output
    outputs, binary = [], []
    for wanted in request.outputs or [RequestedOutput(name=name) for name in OUTPUTS]:
        output = OutputTensor(name=wanted.name, datatype=OUTPUTS[wanted.name], shape=[len(replies)])
        choice = (wanted.parameters or TensorParameters()).binary_data
        if all_binary if choice is None else choice:
            binary.append(_to_bytes(output.datatype, values[wanted.name]))
            output.parameters = {"binary_data_size": len(binary[-1])}
        else:
            output.data = values[wanted.name]
        outputs.append(output)
    reply = InferReply(
        model_name=model.name,
        model_version=str(model.version),
        id=request.id,
        parameters={"warnings": json.dumps(warned)} if warned else None,
        outputs=outputs,
    )
    return reply.model_dump_json(exclude_none=True).encode(), b"".join(binary) if binary else None


def _rows(tensor: InputTensor) -> int:
    if tensor.shape[1:] not in ([], [1]):
        raise _bad(tensor, "must have the shape [n] or [n, 1]. Send an input for each column")
    rows = math.prod(tensor.shape)
    if rows > MAX_BATCH:
        raise _bad(
            tensor, f"has over {MAX_BATCH:,} patients. Split it, or score a dataset as a job"
        )
    return rows


def _from_json(tensor: InputTensor) -> list[Any]:
    nested = len(tensor.shape) == 2
    data = tensor.data or []
    return [row[0] if nested and type(row) is list and len(row) == 1 else row for row in data]


def _from_bytes(tensor: InputTensor, data: bytes) -> list[Any]:
    try:
        if tensor.datatype != "BYTES":
            return list(np.frombuffer(data, _dtype(tensor.datatype), -1)[: MAX_BATCH + 1].tolist())
        texts: list[str] = []
        at = 0
        while at < len(data) and len(texts) <= MAX_BATCH:
            (length,) = _LENGTH.unpack_from(data, at)
            texts.append(struct.unpack_from(f"{length}s", data, at + _LENGTH.size)[0].decode())
            at += _LENGTH.size + length
    except (ValueError, struct.error):
        raise _bad(tensor, f"is not whole {tensor.datatype} values, with text in UTF-8") from None
    return texts


def _cell(tensor: InputTensor, value: Any) -> Any:
    if isinstance(value, list | dict):
        raise _bad(tensor, "has a value that is no number, text or boolean")
    if not isinstance(value, float):
        return value
    if math.isinf(value):
        raise _bad(tensor, "has an infinite value. Send NaN for a value that is not known")
    if math.isnan(value):
        return None
    if tensor.datatype in ("FP16", "FP32"):
        # 1.9 travels as 1.899999976. Read as 1.9, it gets the risk that /predict gives.
        with np.errstate(over="ignore"):
            narrow = _dtype(tensor.datatype).type(value)
        return float(str(narrow)) if float(narrow) == value else value
    return value


def _to_bytes(datatype: Datatype, values: list[Any]) -> bytes:
    if datatype == "BYTES":
        return b"".join(_LENGTH.pack(len(text)) + text for text in map(str.encode, values))
    return np.array(values, _dtype(datatype)).tobytes()


def _dtype(datatype: Datatype) -> np.dtype[Any]:
    return np.dtype(datatype.lower().replace("fp", "float")).newbyteorder("<")


def _bad(tensor: InputTensor, fault: str) -> Invalid:
    return Invalid("invalid_tensor", f"The input '{tensor.name[:80]}' {fault}.")
