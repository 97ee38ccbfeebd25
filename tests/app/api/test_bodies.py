"""Whatever its shape, a body is answered or refused in a few words, and past a limit by name."""

import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from refclass.app.api.bodies import parse_json
from refclass.app.api.tensors import read_request
from refclass.app.schemas.predictions import BatchRequest
from refclass.app.schemas.training import TrainRequest
from tests.app.records.charts import observation
from tests.cohort import PATIENT

JSON = {"Content-Type": "application/json"}
HOLE = "<shape>"
TRAINING = {"name": "never", "dataset_id": "absent", "target": "y", "positive_label": 1}
TENSOR = {"name": "age", "datatype": "FP64", "shape": [1]}
CALL = {"hook": "patient-view", "hookInstance": "1", "context": {"patientId": "1"}}
# Each route that takes JSON, with a place at which its body may go wrong.
PLACES = [
    ("POST /predict", {"model": "{model}", "patient": HOLE}),
    ("POST /predict", {"model": "{model}", "patient": PATIENT | {"age": HOLE}}),
    ("POST /predict/batch", {"model": "{model}", "patients": HOLE}),
    ("POST /predict/batch", {"model": "{model}", "patients": [PATIENT], "references": HOLE}),
    ("POST /v2/models/{model}/infer", {"inputs": HOLE}),
    ("POST /v2/models/{model}/infer", {"inputs": [TENSOR | {"data": HOLE}]}),
    ("POST /train", TRAINING | {"columns": HOLE}),
    ("POST /train", TRAINING | {"columns": {"age": {"missing_values": HOLE}}}),
    ("POST /robust-train", HOLE),
    ("POST /models/absent/evaluate", {"dataset_id": "absent", "columns": HOLE}),
    ("POST /models/{model}/outcomes", {"outcomes": HOLE}),
    ("PUT /models/absent/hook", {"title": "Heart", "columns": HOLE}),
    ("POST /models/{model}/risk-assessment", {"resourceType": "Bundle", "entry": HOLE}),
    ("POST /cds-services/{model}", CALL | {"prefetch": HOLE}),
    ("POST /cds-services/absent/feedback", {"feedback": HOLE}),
]

leaves = st.sampled_from(["null", "true", "0", "1.5", "1e999", '""', '"icu"', "[]", "{}", "9" * 99])
layers = st.lists(st.tuples(st.booleans(), st.sampled_from([1, 3, 40, 6_000])), max_size=3)


def built(leaf, layers):
    """Wrap a value in lists and objects of these widths, as far as 200 kB."""
    text = leaf
    for is_list, width in layers:
        width = max(min(width, 200_000 // len(text)), 1)
        items = ",".join(text if is_list else f'"k{at}":{text}' for at in range(width))
        text = f"[{items}]" if is_list else f"{{{items}}}"
    return text


@pytest.mark.parametrize(("route", "body"), PLACES)
@settings(max_examples=12)
@given(shape=st.builds(built, leaves, layers))
def test_no_shape_of_body_gets_a_500_or_a_long_refusal(server, model, route, body, shape):
    method, path = route.format(model=model).split()
    content = json.dumps(body).replace("{model}", model).replace(f'"{HOLE}"', shape)
    reply = server.http.request(method, path, content=content, headers=JSON)
    assert reply.status_code < 500
    assert reply.is_success or len(reply.content) < 20_000


@pytest.mark.parametrize(
    ("patients", "limit"),
    [
        (built("[]", [(True, 3_000)]) * 30, "70,000 lists and objects"),
        ("0," * 300_000, "250,000 values"),
        ("0.125," * 1_500_000, "1,500,000 values"),
        (",".join(f'{{"k{at}":0}}' for at in range(50_000)), "50,000 different keys"),
        (built("0", [(False, 10_001)]), "10,000 keys"),
    ],
    ids=["containers", "dense", "values", "names", "keys"],
)
def test_past_a_limit_the_refusal_names_it(server, model, patients, limit):
    body = f'{{"model": "{model}", "patients": [{patients}]}}'
    assert limit in server.call("POST", "/predict/batch", 413, content=body, headers=JSON)["detail"]


def test_every_route_that_takes_json_counts_it_before_reading_it(server, model):
    crowded, statuses = f"[{'[],' * 70_000}0]", {}
    for path, operations in server.get("/openapi.json")["paths"].items():
        for method, operation in operations.items():
            if "application/json" in operation.get("requestBody", {}).get("content", {}):
                url = path.format(name=model, id=model, version=1)
                reply = server.http.request(method, url, content=crowded, headers=JSON)
                statuses[method, path] = reply.status_code
    assert len(statuses) > 20
    assert statuses == dict.fromkeys(statuses, 413)


def test_a_form_of_thousands_of_parts_is_refused(server):
    parts = {f"part-{at}": (None, "x") for at in range(5_000)}
    assert "1000" in server.call("POST", "/datasets", 400, files=parts)["detail"]


def test_tensors_are_counted_before_they_are_read(server, model):
    sized = {"shape": [2000], "datatype": "INT8", "parameters": {"binary_data_size": 2000}}
    header = json.dumps({"inputs": [sized | {"name": f"x{at}"} for at in range(800)]}).encode()
    headers = {"Inference-Header-Content-Length": str(len(header)), "Content-Encoding": "gzip"}
    packed = gzip.compress(header + bytes(2000 * 800))
    reply = server.call("POST", f"/v2/models/{model}/infer", 413, content=packed, headers=headers)
    assert "1,500,000 values" in reply["error"]


@pytest.mark.parametrize("indent", [None, 1])
def test_wide_tensors_in_nested_lists_are_read_as_flat_ones_are(indent):
    cells = [[1.5, None, -2e-9, True], ["icu", "", "a,b", "{"], ["(0, 5]", "[5],[6", 'a"', 1]]
    columns = {f"x{at}": cells[at % 2 if at else 2] * 500 for at in range(40)}
    inputs = [
        {"name": name, "datatype": "BYTES", "shape": [2000, 1], "data": [[one] for one in column]}
        for name, column in columns.items()
    ]
    _, patients = read_request(json.dumps({"inputs": inputs}, indent=indent).encode(), None)
    assert {name: column.tolist() for name, column in patients.columns.items()} == columns


def test_a_record_of_30_mb_is_within_the_limits():
    result = observation(issued="2020-03-04T10:11:12.345+01:00")
    entry = {"fullUrl": f"urn:uuid:{'0' * 36}", "resource": result}
    body = json.dumps([entry] * 77_000, separators=(",", ":")).encode()
    assert len(body) > 30 * 10**6
    assert len(parse_json(body)) == 77_000


def test_a_compressed_body_is_unpacked_only_as_far_as_the_limit(server, model):
    packed, headers = gzip.compress(bytes(33 * 2**20), 1), {"Content-Encoding": "gzip"}
    reply = server.call("POST", f"/v2/models/{model}/infer", 413, content=packed, headers=headers)
    assert "32 MB" in reply["error"]


@pytest.mark.parametrize(
    ("shape", "body"),
    [
        (BatchRequest, {"model": "heart", "patients": [{"age": [1], "sex": [2]}] * 500}),
        (TrainRequest, TRAINING | {"exclude": [[]] * 500}),
        (TrainRequest, TRAINING | {"columns": {"age": {"missing_values": [[]] * 500}}}),
    ],
)
def test_validation_stops_at_a_collections_first_bad_item(shape, body):
    with pytest.raises(ValidationError) as raised:
        shape.model_validate(body)
    assert raised.value.error_count() <= 4  # a union gives one for each of its types
