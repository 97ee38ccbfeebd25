"""The proxy before one real service. test_replicas.py has it before two."""

import re
import socket
import ssl
from http.client import HTTPResponse

import httpx
import pytest

from refclass.app.api.bodies import BATCH_MB
from refclass.app.operations.settings import MEGABYTE
from refclass.app.prediction.predictions import ANSWER_SECONDS
from refclass.app.schemas.problems import Problem
from tests.cluster.certificates import self_signed
from tests.cluster.proxy import Proxy
from tests.cohort import PATIENT, cohort
from tests.harness import PATIENCE, ROOT, until
from tests.servers import free_port


def port_of(server):
    return httpx.URL(server.url).port


def problem(reply):
    assert reply.headers["content-type"] == "application/problem+json"
    found = Problem.model_validate_json(reply.text)
    assert found.status == reply.status_code
    return found.status, found.code


@pytest.fixture(scope="module")
def proxy(server):
    """One of its two addresses has no replica."""
    with Proxy(port_of(server)) as running:
        yield running


@pytest.fixture
def http(proxy):
    with proxy.client() as opened:
        yield opened


def test_uploads_past_nginxs_usual_limit_go_round_a_dead_replica(http):
    content = cohort(30_000).to_csv(index=False).encode()
    assert len(content) > MEGABYTE
    for _ in range(3):
        reply = http.post("/datasets", files={"file": ("table.csv", content)})
        assert (reply.status_code, reply.json()["rows"]) == (201, 30_000)


def test_a_request_and_its_answer_pass_unchanged(http, server, robust_model):
    question = {"model": robust_model, "patient": PATIENT}
    reply = http.post("/predict", json=question, headers={"X-Request-ID": "ward-7"})
    assert reply.json() == server.predict(robust_model, PATIENT)
    assert reply.headers["X-Request-ID"] == "ward-7"
    assert problem(http.get(f"/models/{robust_model}?version=9")) == (404, "unknown_version")


@pytest.mark.parametrize("route", ["/predict/batch", "/datasets"])
def test_a_body_over_the_limit_is_refused_before_it_is_sent(proxy, route):
    head = f"POST {route} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {2**30}\r\n\r\n{{"
    with socket.create_connection(("127.0.0.1", proxy.port), PATIENCE) as connection:
        connection.sendall(head.encode())
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


def test_the_proxy_takes_as_large_a_batch_as_the_service(http, robust_model):
    body = f'{{"model": "{robust_model}", "patients": []}}'.ljust(BATCH_MB * MEGABYTE)
    ask = {"url": "/predict/batch", "headers": {"Content-Type": "application/json"}}
    assert http.post(content=body, **ask).json() == {"predictions": []}
    for content in (f"{body} ", iter([body.encode(), b" "])):  # of a declared length, and in chunks
        assert problem(http.post(content=content, **ask)) == (413, "too_large")


@pytest.mark.parametrize(
    ("head", "status"),
    [
        ("GET /models/%zz HTTP/1.1", 400),
        ("GET /models HTTP/1.1\r\nCookie: " + "a" * 9000, 400),
        ("POST /predict HTTP/1.1\r\nContent-Length: many", 400),
        ("POST /predict HTTP/1.1\r\nTransfer-Encoding: gzip", 400),
        ("GET /proxy/problem HTTP/1.1", 404),
        ("TRACE /models HTTP/1.1", 405),
        (f"GET /models?{'a' * 9000} HTTP/1.1", 414),
    ],
    ids=["escape", "header", "length", "encoding", "internal", "method", "address"],
)
def test_what_nginx_itself_refuses_gets_a_problem_document(proxy, head, status):
    with socket.create_connection(("127.0.0.1", proxy.port), PATIENCE) as connection:
        connection.sendall(f"{head}\r\nHost: localhost\r\n\r\n".encode())
        (reply := HTTPResponse(connection)).begin()
        received = httpx.Response(reply.status, headers=reply.getheaders(), content=reply.read())
    assert problem(received)[0] == status


def test_the_proxy_waits_longer_for_an_answer_than_the_service_does():
    waits = re.findall(r"proxy_read_timeout (\d+)s", (ROOT / "deploy/nginx.conf").read_text())
    assert min(map(int, waits)) > ANSWER_SECONDS


def test_a_service_with_no_keys_warns_once_that_a_proxy_reaches_it(http, server):
    for _ in range(2):
        http.get("/models")
    (warning,) = server.events("forwarded_without_keys")
    assert "REFCLASS_API_KEYS" in warning["advice"]


def test_with_no_replica_the_error_is_a_problem_document_and_the_log_holds_no_address():
    with Proxy(free_port()) as proxy, proxy.client() as http:
        assert problem(http.get("/models/Zebulon?name=Zebulon")) == (503, "no_replica")
        for route in ("/predict", "/datasets"):
            assert problem(http.post(route, content=bytes(2 * MEGABYTE))) == (503, "no_replica")
        until(lambda: proxy.log().count("proxy_refused") == 3)
        assert "Zebulon" not in proxy.log()


def test_a_replica_that_starts_after_the_proxy_is_found(server):
    with Proxy(port_of(server), hosts=[]) as proxy, proxy.client() as http:
        assert problem(http.get("/health/live")) == (503, "no_replica")
        proxy.hosts.append("127.0.0.1")
        until(lambda: http.get("/health/live").status_code == 200, seconds=20)


def test_with_a_certificate_it_serves_tls_and_nothing_in_the_clear(server, tmp_path):
    certificate, _ = self_signed(tmp_path)
    trusted = ssl.create_default_context(cafile=certificate)
    with Proxy(port_of(server), certificates=tmp_path) as proxy:
        with proxy.client(verify=trusted) as http:
            reply = http.get("/health/ready")
        assert reply.json()["ready"]
        assert "max-age" in reply.headers["Strict-Transport-Security"]
        clear = httpx.get(f"http://127.0.0.1:{proxy.port}/models", trust_env=False)
        assert problem(clear) == (400, "bad_request")
