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
from refclass.app.schemas.status import Problem
from tests.cluster.certificates import self_signed
from tests.cluster.proxy import HOSTS, Proxy, lost_replies
from tests.cohort import PATIENT, cohort
from tests.harness import ADMIN_KEY, PATIENCE, ROOT, until
from tests.servers import free_port


def port_of(server):
    return httpx.URL(server.url).port


def problem(reply):
    assert reply.headers["content-type"] == "application/problem+json"
    found = Problem.model_validate_json(reply.text)
    assert found.status == reply.status_code
    return found.status, found.code


@pytest.fixture(scope="module")
def proxy(keyed):
    """One of its two addresses has no replica."""
    with Proxy(port_of(keyed)) as running:
        yield running


@pytest.fixture(scope="module")
def logged(keyed):
    """The name of a model that keeps a ledger."""
    name = keyed.train(keyed.upload(cohort(120)), "/robust-train", id_column="mrn")
    keyed.call("PUT", f"/models/{name}/ledger", json={"keep_days": 30})
    yield name
    keyed.call("DELETE", f"/models/{name}", 204)


def entries(server, name):
    return len(server.get(f"/models/{name}/ledger/entries").splitlines())


@pytest.fixture
def http(proxy):
    with proxy.client(ADMIN_KEY) as opened:
        yield opened


def test_uploads_go_round_a_dead_replica_and_only_the_service_limits_their_size(http):
    small, large = (cohort(rows).to_csv(index=False).encode() for rows in (50, 30_000))
    assert len(large) > MEGABYTE  # which is nginx's usual limit, and this service's
    for _ in range(3):
        assert http.post("/datasets", files={"file": ("table.csv", small)}).json()["rows"] == 50
    assert (
        "REFCLASS_MAX_UPLOAD_MB"
        in http.post("/datasets", files={"file": ("table.csv", large)}).text
    )


def test_a_request_and_its_answer_pass_unchanged(http, keyed):
    question = {"model": "heart", "patient": PATIENT}
    reply = http.post("/predict", json=question, headers={"X-Request-ID": "ward-7"})
    assert reply.json() == keyed.predict("heart", PATIENT)
    assert reply.headers["X-Request-ID"] == "ward-7"
    assert problem(http.get("/models/heart?version=9")) == (404, "unknown_version")


@pytest.mark.parametrize("route", ["/predict/batch", "/datasets"])
def test_a_body_over_the_limit_is_refused_before_it_is_sent(proxy, route):
    headers = f"Host: localhost\r\nAuthorization: Bearer {ADMIN_KEY}\r\nContent-Length: {2**30}"
    head = f"POST {route} HTTP/1.1\r\n{headers}\r\n\r\n{{"
    with socket.create_connection(("127.0.0.1", proxy.port), PATIENCE) as connection:
        connection.sendall(head.encode())
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


def test_the_proxy_takes_as_large_a_batch_as_the_service(http):
    body = '{"model": "heart", "patients": []}'.ljust(BATCH_MB * MEGABYTE)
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


def test_a_service_with_no_keys_is_not_opened_to_the_network_by_the_proxy(server):
    with Proxy(port_of(server), hosts=HOSTS[:1]) as proxy, proxy.client() as http:
        assert problem(http.get("/models")) == (403, "forwarded_without_keys")


@pytest.fixture
def dying(keyed):
    """The other address has a replica that does a request's work, and dies before it replies."""
    with lost_replies((HOSTS[1], port_of(keyed)), keyed.url) as lost:
        yield lost


def until_retried(ask, dying):
    """Return the replies up to the first whose request went to the dying replica."""
    before, replies = len(dying), []
    until(lambda: replies.append(ask()) or len(dying) > before, pause=0)
    return replies


@pytest.mark.parametrize("route", ["/predict", "/predict/batch", "/v2/models/{}/infer"])
def test_an_answer_that_is_retried_counts_once_in_the_ledger(http, keyed, logged, dying, route):
    numbers = {name: value for name, value in PATIENT.items() if not isinstance(value, str)}
    tensors = [
        {"name": n, "datatype": "FP64", "shape": [1], "data": [v]} for n, v in numbers.items()
    ]
    body = {
        "/predict": {"model": logged, "patient": PATIENT},
        "/predict/batch": {"model": logged, "patients": [PATIENT]},
    }.get(route, {"inputs": tensors})
    before = entries(keyed, logged)
    forged = {"X-Delivery-ID": "0" * 32}
    replies = until_retried(
        lambda: http.post(route.format(logged), json=body, headers=forged), dying
    )
    assert {reply.status_code for reply in replies} == {dying[-1].status_code} == {200}
    assert entries(keyed, logged) - before == len(replies)


@pytest.mark.parametrize(
    ("route", "retried"),
    [
        ("/cds-services/heart", True),
        ("/cds-services/heart/feedback", True),
        ("/models/heart/risk-assessment", True),
        ("/predict/picture", True),
        ("/train", False),
        ("/models/heart/outcomes", False),
    ],
)
def test_only_a_request_for_an_answer_is_sent_to_a_second_replica(http, dying, route, retried):
    reply = until_retried(lambda: http.post(route, json={}), dying)[-1]
    assert reply.status_code == (dying[-1].status_code if retried else 503)


def test_with_no_replica_the_error_is_a_problem_document_and_the_log_holds_no_address():
    with Proxy(free_port()) as proxy, proxy.client() as http:
        assert problem(http.get("/models/Zebulon?name=Zebulon")) == (503, "no_replica")
        for route in ("/predict", "/datasets"):
            assert problem(http.post(route, content=bytes(2 * MEGABYTE))) == (503, "no_replica")
        until(lambda: proxy.log().count("proxy_refused") == 3)
        assert "Zebulon" not in proxy.log()


def test_a_replica_that_starts_after_the_proxy_is_found(keyed):
    with Proxy(port_of(keyed), hosts=[]) as proxy, proxy.client() as http:
        assert problem(http.get("/health/live")) == (503, "no_replica")
        proxy.hosts.append("127.0.0.1")
        until(lambda: http.get("/health/live").status_code == 200, seconds=20)


def test_with_a_certificate_it_serves_tls_and_nothing_in_the_clear(keyed, tmp_path):
    certificate, _ = self_signed(tmp_path)
    trusted = ssl.create_default_context(cafile=certificate)
    with Proxy(port_of(keyed), certificates=tmp_path) as proxy:
        with proxy.client(verify=trusted) as http:
            reply = http.get("/health/ready")
        assert reply.json()["ready"]
        assert "max-age" in reply.headers["Strict-Transport-Security"]
        clear = httpx.get(f"http://127.0.0.1:{proxy.port}/models", trust_env=False)
        assert problem(clear) == (400, "bad_request")
