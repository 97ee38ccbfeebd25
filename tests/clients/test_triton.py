"""The Open Inference Protocol, through Triton's client and by hand."""

import json

import numpy as np
import pytest
from tritonclient.http import InferenceServerClient, InferInput, InferRequestedOutput
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from tests.cohort import PATIENT, followed
from tests.harness import PREDICT_KEY

PATIENTS = [PATIENT, PATIENT | {"age": 55, "creatinine": 1.1, "pressure": None, "sex": None}]


def connected(server):
    return InferenceServerClient(server.url.removeprefix("http://"), network_timeout=120)


@pytest.fixture
def triton(server):
    with connected(server) as client:
        yield client


def inputs(binary=True, number=np.float64, shape=(-1,)):
    arrays = {
        "age": np.array([71, 55], np.int32),
        "creatinine": np.array([1.9, 1.1], number),
        "pressure": np.array([128, np.nan], number),
        "sex": np.array(["female", ""], object),
        "ward": np.array(["icu", "icu"], object),
    }
    made = []
    for name, array in arrays.items():
        shaped = array.reshape(shape)
        made.append(InferInput(name, list(shaped.shape), np_to_triton_dtype(array.dtype)))
        made[-1].set_data_from_numpy(shaped, binary_data=binary)
    return made


def test_health_and_metadata_describe_the_model(triton, model):
    assert triton.is_server_live()
    assert triton.is_server_ready()
    assert triton.get_server_metadata()["extensions"] == ["binary_tensor_data"]
    assert triton.is_model_ready(model, "1")
    assert not triton.is_model_ready(model, "9")
    assert not triton.is_model_ready("absent")
    found = triton.get_model_metadata(model)
    kinds = {one["name"]: one["datatype"] for one in found["inputs"]}
    assert kinds == {name: "BYTES" if type(v) is str else "FP64" for name, v in PATIENT.items()}
    assert [one["name"] for one in found["outputs"]] == ["risk", "prediction", "rule"]


@pytest.mark.parametrize(
    ("given", "options"),
    [
        ({}, {}),
        ({"number": np.float32, "shape": (-1, 1)}, {"model_version": "1"}),
        ({"number": np.float16}, {"request_compression_algorithm": "gzip"}),
        ({"binary": False}, {"request_compression_algorithm": "deflate"}),
    ],
)
def test_every_form_of_tensor_gets_the_answers_of_predict(triton, server, model, given, options):
    result = triton.infer(model, inputs(**given), request_id="r-1", **options)
    expected = [server.predict(model, patient) for patient in PATIENTS]
    assert result.as_numpy("risk").tolist() == [answer["risk"] for answer in expected]
    assert result.as_numpy("prediction").tolist() == [a["prediction"].encode() for a in expected]
    assert result.as_numpy("rule").tolist() == [a["rule"]["text"].encode() for a in expected]
    reply = result.get_response()
    assert (reply["id"], reply["model_version"]) == ("r-1", "1")
    warned = json.loads(reply["parameters"]["warnings"])["1"]
    assert [one["code"] for one in warned] == [one["code"] for one in expected[1]["warnings"]]


def test_outputs_come_as_they_are_asked_for(triton, model):
    wanted = [InferRequestedOutput("rule", binary_data=False), InferRequestedOutput("risk")]
    outputs = triton.infer(model, inputs(), outputs=wanted).get_response()["outputs"]
    assert [(one["name"], "data" in one) for one in outputs] == [("rule", True), ("risk", False)]


@pytest.mark.parametrize("binary", [True, False])
def test_with_too_many_blanks_there_is_no_risk(triton, server, model, binary):
    bare = InferInput("sex", [1], "BYTES").set_data_from_numpy(np.array(["female"], object))
    wanted = [InferRequestedOutput(name, binary_data=binary) for name in ("risk", "prediction")]
    result = triton.infer(model, [bare], outputs=wanted)
    assert np.isnan(result.as_numpy("risk")[0])
    assert not result.as_numpy("prediction")[0]
    assert "too_many_blanks" in result.get_response()["parameters"]["warnings"]


def test_an_implausible_value_is_refused_by_its_place(server, model):
    inputs = [{"name": "age", "datatype": "FP64", "shape": [2], "data": [70, 7e6]}]
    refusal = server.post(f"/v2/models/{model}/infer", {"inputs": inputs}, 422)["error"]
    assert "index 1" in refusal
    assert "'age'" in refusal


def test_a_time_to_event_model_gives_the_risk_by_its_horizon_and_says_so(triton, server):
    timed = {"time_column": "months", "horizon": 24, "competing_labels": ["death"]}
    name = server.train(
        server.upload(followed()), target="status", positive_label="relapse", **timed
    )
    patient = {"age": 70.0, "creatinine": 1.5, "pressure": 120.0}
    inputs = [
        InferInput(column, [1], "FP64").set_data_from_numpy(np.array([value]))
        for column, value in patient.items()
    ]
    result = triton.infer(name, inputs)
    assert result.as_numpy("risk")[0] == server.predict(name, patient)["risk"]
    assert result.get_response()["parameters"]["horizon"] == 24


def test_the_servers_metadata_is_also_at_the_path_with_a_slash(keyed):
    with keyed.client(PREDICT_KEY) as http:
        assert http.get("/v2/").json() == http.get("/v2").json() == keyed.get("/v2")


def test_a_key_is_needed_for_all_but_health(keyed):
    with connected(keyed) as client:
        assert client.is_server_ready()
        with pytest.raises(InferenceServerException, match="Send a known key"):
            client.infer("heart", inputs())
        result = client.infer("heart", inputs(), headers={"Authorization": f"Bearer {PREDICT_KEY}"})
        assert result.as_numpy("risk").shape == (2,)


def tensor(name="age", datatype="FP64", shape=(1,), **more):
    return {"name": name, "datatype": datatype, "shape": shape} | (more or {"data": [70]})


def sized(size, **more):
    return tensor(parameters={"binary_data_size": size}, **more)


@pytest.mark.parametrize(
    ("tensors", "tail", "reason"),
    [
        ([tensor("agee")], b"", "no column 'agee'"),
        ([tensor(data=["old"])], b"", "takes a finite number"),
        ([tensor(data=[float("inf")])], b"", "infinite"),
        ([tensor(data=[630])], b"", "'age'"),
        ([tensor(data=[1, 2])], b"", "as many values"),
        ([tensor(), tensor()], b"", "twice"),
        ([tensor(), tensor("pressure", shape=[2], data=[1, 2])], b"", "differs in length"),
        ([tensor(shape=[1, 5])], b"", "an input for each column"),
        ([tensor(shape=[2001])], b"", "over 2,000 patients"),
        ([tensor(datatype="BF16")], b"", "inputs.0.datatype"),
        ([sized(8)], b"1234", "whole FP64"),
        ([sized(8)], bytes(12), "add up"),
        ([sized(6, datatype="BYTES")], b"\xff\xff\xff\xffab", "whole BYTES"),
        ([sized(5, datatype="BYTES")], b"\x01\0\0\0\xff", "UTF-8"),
    ],
)
def test_a_bad_request_gets_the_protocols_error(server, model, tensors, tail, reason):
    header = json.dumps({"inputs": tensors}).encode()
    length = {"Inference-Header-Content-Length": str(len(header))}
    reply = server.call(
        "POST", f"/v2/models/{model}/infer", 422, content=header + tail, headers=length
    )
    assert list(reply) == ["error"]
    assert reason in reply["error"]
