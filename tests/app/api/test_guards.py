import json
import socket
import subprocess
from collections import defaultdict

import pytest

from refclass.app.cli.commands.serve import serve
from tests.cohort import PATIENT, cohort
from tests.harness import REFCLASS, clean_environment, until
from tests.scrapes import metric

JSON = {"Content-Type": "application/json"}
HEALTH = ("/health/live", "/health/ready")
FOR_PREDICT_KEYS = {
    "predict",
    "predict_batch",
    "predict_picture",
    "list_models",
    "get_model",
    "get_curves",
    "get_chart",
    "list_cds_services",
    "call_cds_service",
    "send_card_feedback",
    "assess_risk",
}


def operations(server):
    for path, methods in server.get("/openapi.json")["paths"].items():
        for method, operation in methods.items():
            yield method, path.format(name="heart", id="none", version=1), operation


def raw_reply(server, head):
    """Send a request's head and none of its body, and return the start of the reply."""
    with socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), 30) as line:
        line.sendall(head.replace("\n", "\r\n").encode() + b"Host: localhost\r\n\r\n")
        return line.recv(4096).decode()


@pytest.mark.parametrize("key", [None, "wrong", "admin-secre"])
def test_every_route_but_health_needs_a_known_key(keyed, key):
    with keyed.client(key) as http:
        for method, path, operation in operations(keyed):
            reply, public = http.request(method, path), "/health/" in path
            assert reply.status_code == (200 if public else 401), path
            assert ("security" in operation) != public
        assert [http.get(path).status_code for path in ("/", "/docs", "/openapi.json")] == [200] * 3


def test_a_predict_key_may_only_ask_and_read_a_models_card(keyed):
    with keyed.client("ward-secret") as http:
        for method, path, operation in operations(keyed):
            allowed = operation["operationId"] in {*FOR_PREDICT_KEYS, "whoami"} or "/v2" in path
            refused = http.request(method, path).status_code == 403
            assert refused != (allowed or path.startswith("/health/")), path
        assert http.get("/models/heart%2Frow-weights").status_code == 403
        assert http.get("/whoami").json() == {"name": "ward-7", "role": "predict"}


def test_a_predict_key_gets_no_patients_exact_value_as_a_range_or_a_knot(keyed):
    table = cohort().assign(creatinine=lambda t: t["creatinine"] * 88.4017)
    name = keyed.train(keyed.upload(table), features=["creatinine"])
    least, most = table["creatinine"].min(), table["creatinine"].max()
    (exact,) = keyed.get(f"/models/{name}")["columns"]
    assert (exact["low"], exact["high"]) == pytest.approx((least, most))
    with keyed.client("ward-secret") as http:
        (shown,) = http.get(f"/models/{name}").json()["columns"]
        assert shown["low"] < least < most < shown["high"]
        (curve,) = http.get(f"/models/{name}/curves").json()["curves"]
    assert {round(point["value"], 1) - point["value"] for point in curve["points"]} == {0}


def test_a_metrics_key_may_only_read_the_metrics(keyed):
    with keyed.client("eye-secret") as http:
        let_in = {
            path
            for method, path, _ in operations(keyed)
            if http.request(method, path).status_code != 403
        }
        assert http.get("/whoami").json()["role"] == "metrics"
    assert let_in == {"/metrics", "/whoami", *HEALTH, *(f"/v2{path}" for path in HEALTH)}


def test_a_key_and_a_declared_size_are_checked_before_the_body_arrives(keyed):
    head = "POST /datasets HTTP/1.1\nContent-Length: 900000000\n"
    assert raw_reply(keyed, head).startswith("HTTP/1.1 401")
    assert raw_reply(keyed, head + "Authorization: Bearer admin-secret\n").startswith(
        "HTTP/1.1 413"
    )


def test_a_body_of_undeclared_size_is_stopped_at_the_limit(keyed):
    blocks = (b" " * 2**16 for _ in range(40))
    problem = keyed.call("POST", "/predict", 413, content=blocks, headers=JSON)
    assert "2 MB" in problem["detail"]


def test_the_upload_limit_is_a_setting(keyed):
    problem = keyed.call("POST", "/datasets", 413, files={"file": ("t.csv", b"1,2\n" * 300_000)})
    assert "1 MB" in problem["detail"]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (b"[" * 50_000, "nested"),
        (b'{"model": "heart",}', "line 1"),
        (b'{"model": "\\ud800"}', "JSON"),
        ('{"model": "é"}'.encode("cp1252"), "UTF-8"),
    ],
    ids=["deep", "comma", "surrogate", "encoding"],
)
def test_bad_json_is_a_422_that_says_why(keyed, body, said):
    assert said in keyed.call("POST", "/predict", 422, content=body, headers=JSON)["detail"]


def test_json_saved_with_a_byte_order_mark_is_read(keyed):
    body = json.dumps({"model": "heart", "patient": PATIENT}).encode("utf-8-sig")
    assert keyed.call("POST", "/predict", content=body, headers=JSON)["prediction"] == "sick"


def test_a_forgotten_content_type_is_named(keyed):
    assert "application/json" in keyed.call("POST", "/predict", 415, data={"a": "b"})["detail"]


def test_a_batch_past_the_limit_is_refused_with_the_limit(keyed):
    problem = keyed.post("/predict/batch", {"model": "heart", "patients": [{}] * 2001}, 422)
    assert "2,000" in problem["detail"]


def test_unknown_routes_and_methods_get_problem_documents(keyed):
    for reply, status in [(keyed.http.get("/nothing"), 404), (keyed.http.put("/predict"), 405)]:
        assert reply.headers["content-type"] == "application/problem+json"
        assert reply.json()["status"] == reply.status_code == status


def test_a_405_lists_every_method_of_its_path(keyed):
    documented = defaultdict(set)
    for method, path, _ in operations(keyed):
        documented[path] |= {method.upper(), *["HEAD"] * path.startswith("/health/")}
    for path, methods in documented.items():
        assert set(keyed.http.patch(path).headers["Allow"].split(", ")) == methods, path
    assert keyed.http.patch("/static/any.js").headers["Allow"] == "GET, HEAD"


def test_the_log_traces_an_answer_to_its_key_and_version(keyed):
    with keyed.client("ward-secret") as http:
        reply = http.post("/predict", json={"model": "heart", "patient": PATIENT})
    sent = reply.headers["X-Request-ID"]
    (entry,) = until(lambda: [e for e in keyed.events("request") if e["request_id"] == sent])
    assert (entry["key"], entry["model"], entry["version"]) == ("ward-7", "heart", 1)


def test_no_log_error_or_metric_holds_a_patients_value_or_a_secret(keyed):
    table = cohort().astype({"age": object})
    table.loc[7, "age"] = "Zebulon"
    said = [
        keyed.predict("heart", PATIENT | {"ward": "Zebulon"})["warnings"],
        keyed.predict("heart", PATIENT | {"age": 314159.26}, 422),
        keyed.predict("heart", PATIENT | {"age": "Zebulon"}, 422),
        keyed.predict("heart", PATIENT | {"age": {"name": "Zebulon"}}, 422),
        keyed.predict("heart", "Zebulon", 422),
        keyed.call("POST", "/predict", 422, content=b'{"age": Zebulon}', headers=JSON),
        keyed.post("/train", keyed.order(keyed.upload(table)), 422),
        keyed.get("/Zebulon", 404, age="Zebulon"),
        keyed.get("/metrics"),
        keyed.log_file.read_text(),
    ]
    for forbidden in ("Zebulon", "314159.26", "admin-secret"):
        assert forbidden not in json.dumps(said)
    assert all(json.loads(line) for line in keyed.log_file.read_text().splitlines())


def test_what_an_alert_watches_is_zero_before_it_first_happens(keyed):
    name = keyed.train(keyed.upload(cohort(120)), "/robust-train", id_column="mrn")
    fault = {"route": "/predict", "model": name, "status": "503", "code": "worker_died"}
    assert metric(keyed, "errors_total", **fault) == 0
    assert metric(keyed, "warnings_total", model=name, code="too_many_blanks") == 0
    # The server is shared, so what has no model's name may have happened. Each must be there.
    assert metric(keyed, "replies_total", status="507") is not None
    assert metric(keyed, "jobs_ended_total", kind="revise", status="cancelled") is not None
    for pool in ("prediction", "job", "upload"):
        assert metric(keyed, "worker_restarts_total", pool=pool) is not None


def test_metrics_count_latency_errors_and_warnings_by_model(keyed):
    keyed.predict("heart", PATIENT | {"ward": "roof"})
    keyed.predict("heart", {}, 422)
    keyed.predict("made-up", PATIENT, 404)
    metrics = keyed.get("/metrics")
    assert 'refclass_request_seconds_count{model="heart",route="/predict"}' in metrics
    assert 'refclass_errors_total{code="empty_patient",model="heart",' in metrics
    assert 'refclass_warnings_total{code="unseen_level",model="heart"}' in metrics
    assert 'refclass_queue_depth{queue="jobs"} 0.0' in metrics
    assert "made-up" not in metrics


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Host": "localhost.rebound.example"},
    ],
)
def test_with_no_keys_a_page_on_another_origin_can_do_nothing(server, model, headers):
    server.call("GET", "/models", 403, headers=headers)
    server.call("DELETE", f"/models/{model}", 403, headers=headers)
    server.call("POST", "/datasets", 403, headers=headers, files={"file": ("t.csv", b"a,b\n1,2")})


@pytest.mark.parametrize(
    "header",
    ["Forwarded", "Via", "X-Forwarded-For", "X-Real-IP", "X-Client-IP", "X-Envoy-Internal"],
)
def test_with_no_keys_a_forwarded_request_is_refused(server, keyed, header):
    forwarded = {header: "ward"}
    problem = server.call("GET", "/models", 403, headers=forwarded)
    assert problem["code"] == "forwarded_without_keys"
    assert "REFCLASS_API_KEYS" in problem["detail"]
    server.call("GET", "/health/live", headers=forwarded)
    keyed.call("GET", "/models", headers=forwarded)


@pytest.mark.parametrize(("more", "status"), [("Connection: close\r\n", b"403"), ("", b"200")])
def test_with_no_keys_a_request_as_nginx_passes_it_by_default_is_refused(server, more, status):
    address = server.http.base_url
    with (
        socket.create_connection((address.host, address.port)) as line,
        line.makefile("rb") as reply,
    ):
        line.sendall(f"GET /models HTTP/1.0\r\nHost: {address.host}\r\n{more}\r\n".encode())
        assert reply.readline().split()[1] == status


def test_with_no_keys_the_services_own_page_is_let_in(server):
    own = {"Origin": server.url, "Sec-Fetch-Site": "same-origin"}
    assert server.call("GET", "/whoami", headers=own) == {"name": None, "role": "admin"}


@pytest.mark.parametrize(("host", "keys"), [("0.0.0.0", ""), ("127.0.0.1", "ops:root:hush")])
def test_serve_refuses_absent_or_malformed_keys_and_shows_no_secret(monkeypatch, host, keys):
    monkeypatch.setenv("REFCLASS_API_KEYS", keys)
    with pytest.raises(SystemExit, match="REFCLASS_API_KEYS") as refusal:
        serve(host, 0)
    assert "hush" not in str(refusal.value)


@pytest.mark.slow
def test_serve_refuses_a_data_folder_that_cannot_be_made_in_one_line(tmp_path):
    command = [REFCLASS, "serve", "--port", "0"]
    settings = clean_environment(data_dir="/dev/null/data")
    result = subprocess.run(command, cwd=tmp_path, env=settings, capture_output=True, timeout=120)
    (line,) = result.stderr.decode().splitlines()
    assert result.returncode == 1
    assert "REFCLASS_DATA_DIR" in line
