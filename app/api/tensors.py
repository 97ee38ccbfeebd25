"""Tensors to patients, and answers to tensors, as JSON or in the binary extension's layout."""

import json
import math
import re
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from refclass.app.api.bodies import BATCH_MB, MAX_VALUES, check_count, parse_json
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

Column = np.ndarray[Any, Any]

HEADER_LENGTH = "Inference-Header-Content-Length"
OUTPUTS: dict[OutputName, Datatype] = {"risk": "FP64", "prediction": "BYTES", "rule": "BYTES"}
WITHHELD = (None, "", "")  # the outputs for a patient with too many blanks
GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
# A tensor of shape [n, 1] may come as [[1], [2], …], whose lists would take most of the memory.
_ROW = rb'\s*+\[(?:[^][{}",]++|\s*+"[^]["\\]*+"\s*+)\]\s*+'
_NESTED = re.compile(rb'"data"\s*+:\s*+\[((?:%b,){1,%d}+%b)\]' % (_ROW, MAX_BATCH, _ROW))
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


@dataclass(frozen=True)
class Patients(Sequence[dict[str, Any]]):
    """The tensors, as patients that are made when asked for: a dict takes 60 bytes for a value."""

    columns: dict[str, Column]
    rows: int

    def __len__(self) -> int:
        return self.rows

    def __getitem__(self, at: Any) -> Any:
        if not isinstance(at, slice):
            return self[at : at + 1 or None][0]
        patients: list[dict[str, Any]] = [{} for _ in range(len(self))[at]]
        for name, column in self.columns.items():
            for patient, value in zip(patients, column[at].tolist(), strict=True):
                patient[name] = value if value == value else None  # NaN is a blank
        return patients


def read_request(body: bytes, header: int | None) -> tuple[InferRequest, Patients]:
    """Return the request and its patients. header: how many of the bytes are JSON, if not all."""
    at = len(body) if header is None else header
    flat = _NESTED.sub(lambda rows: b'"data":[%b]' % rows[1].translate(None, b"[]"), body[:at])
    try:
        request = InferRequest.model_validate(parse_json(flat, value_bytes=1))
    except ValidationError as error:
        faults = [fault | {"loc": ("body", *fault["loc"])} for fault in error.errors()]
        raise RequestValidationError(faults) from None
    rows = _rows(request.inputs[0])
    check_count(rows * len(request.inputs), MAX_VALUES, "values")
    columns: dict[str, Column] = {}
    for tensor in request.inputs:
        size = (tensor.parameters or TensorParameters()).binary_data_size
        if tensor.name in columns:
            raise _bad(tensor, "is given twice. Give it once")
        if _rows(tensor) != rows:
            raise _bad(tensor, "differs in length from the first. Give one value for each patient")
        if (size is None) == (tensor.data is None):
            raise _bad(tensor, "needs either data or binary_data_size")
        binary = memoryview(body)[at : at + (size or 0)]
        columns[tensor.name] = _from_json(tensor) if size is None else _from_bytes(tensor, binary)
        if len(columns[tensor.name]) != rows:
            raise _bad(tensor, "does not have as many values as its shape says")
        at, tensor.data = at + (size or 0), None
    if at != len(body):
        message = f"{HEADER_LENGTH} and the binary_data_size of each input must add up to the body."
        raise Invalid("invalid_tensor", message)
    return request, Patients(columns, rows)


def write_reply(
    request: InferRequest, model: ModelVersion, replies: Sequence[bytes]
) -> tuple[bytes, bytes | None]:
    """Return the JSON, and the binary tensors that follow it if any were asked for."""
    values: dict[str, list[Any]] = {name: [] for name in OUTPUTS}
    warned, said = {}, {}
    for index, answer in enumerate(map(json.loads, replies)):
        is_unsure = any(warning["code"] == "too_many_blanks" for warning in answer["warnings"])
        found = answer["risk"], answer["prediction"], answer["rule"]["text"]
        for name, value in zip(OUTPUTS, WITHHELD if is_unsure else found, strict=True):
            values[name].append(value)
        if answer["warnings"]:
            warned[index] = [
                {key: w[key] for key in ("code", "feature")} for w in answer["warnings"]
            ]
        if answer["horizon"] is not None:
            said = {key: answer[key] for key in ("outcome", "horizon", "time_unit") if answer[key]}
    if warned:
        said["warnings"] = json.dumps(warned)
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
        parameters=said or None,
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


def _from_json(tensor: InputTensor) -> Column:
    nested, data = len(tensor.shape) == 2, (tensor.data or [])[: MAX_BATCH + 1]
    values = [row[0] if nested and type(row) is list and len(row) == 1 else row for row in data]
    if any(isinstance(value, (list, dict)) for value in values):
        raise _bad(tensor, "has a value that is no number, text or boolean")
    column = np.array(values, object)
    floats = [type(value) is float for value in values]
    column[floats] = _as_meant(tensor, column[floats].astype(float))
    return column


def _from_bytes(tensor: InputTensor, data: memoryview) -> Column:
    texts: list[str] = []
    try:
        if tensor.datatype != "BYTES":
            numbers = np.frombuffer(data, _dtype(tensor.datatype))[: MAX_BATCH + 1]
            return _as_meant(tensor, numbers) if numbers.dtype.kind == "f" else numbers
        at = 0
        while at < len(data) and len(texts) <= MAX_BATCH:
            (length,) = _LENGTH.unpack_from(data, at)
            texts.append(struct.unpack_from(f"{length}s", data, at + _LENGTH.size)[0].decode())
            at += _LENGTH.size + length
    except (ValueError, struct.error):
        raise _bad(tensor, f"is not whole {tensor.datatype} values, with text in UTF-8") from None
    return np.array(texts, np.dtypes.StringDType())


def _as_meant(tensor: InputTensor, numbers: Column) -> Column:
    """1.9 travels as 1.899999976 in FP32. Read as 1.9, it gets the risk that /predict gives."""
    if np.isinf(numbers).any():
        raise _bad(tensor, "has an infinite value. Send NaN for a value that is not known")
    if tensor.datatype not in ("FP16", "FP32"):
        return numbers
    with np.errstate(over="ignore", invalid="ignore"):
        narrow = numbers.astype(_dtype(tensor.datatype))
        return np.where(narrow == numbers, narrow.astype(str).astype(float), numbers)


def _to_bytes(datatype: Datatype, values: list[Any]) -> bytes:
    if datatype == "BYTES":
        return b"".join(_LENGTH.pack(len(text)) + text for text in map(str.encode, values))
    return np.array(values, _dtype(datatype)).tobytes()


def _dtype(datatype: Datatype) -> np.dtype[Any]:
    return np.dtype(datatype.lower().replace("fp", "float")).newbyteorder("<")


def _bad(tensor: InputTensor, fault: str) -> Invalid:
    return Invalid("invalid_tensor", f"The input '{tensor.name[:80]}' {fault}.")
