"""Callers that come in crowds, or leave, and versions that go while they wait."""

import json
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from refclass.app.jobs.uploads import MAX_WAITING_UPLOADS, READERS
from tests.cohort import PATIENT, cohort
from tests.harness import PATIENCE, until
from tests.scrapes import metric


def sending(server, head, body):
    line = socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), PATIENCE)
    line.sendall(f"{head}\r\nHost: localhost\r\n\r\n{body}".encode())
    return line


def waiting(server, queue):
    return metric(server, "queue_depth", queue=queue)


@contextmanager
def frozen_with_two_asking(server, ask):
    """Give two replies to come. One is with the prediction worker, and one waits for it."""
    (worker,) = server.workers("prediction")
    os.kill(worker, signal.SIGSTOP)
    with ThreadPoolExecutor(2) as threads:
        try:
            asked = [threads.submit(ask) for _ in range(2)]
            until(lambda: waiting(server, "predictions") == 1)
            yield asked
        finally:
            os.kill(worker, signal.SIGCONT)


@pytest.mark.parametrize(
    ("route", "question"),
    [("/predict/batch", {"patients": [PATIENT] * 200}), ("/predict", {"patient": PATIENT})],
)
def test_a_question_is_dropped_when_its_caller_leaves(server, model, route, question):
    body = json.dumps({"model": model, **question})
    head = f"POST {route} HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    before = metric(server, "replies_total", status="499")
    with frozen_with_two_asking(server, lambda: server.predict(model, PATIENT)) as others:
        with sending(server, head, body):
            until(lambda: waiting(server, "predictions") == 2)
        until(lambda: metric(server, "replies_total", status="499") == before + 1)
        assert waiting(server, "predictions") == 1
    assert [answer.result()["prediction"] for answer in others] == ["sick"] * 2


def test_a_batch_under_way_gets_no_answer_from_a_version_that_is_deleted(server, dataset):
    name = server.train(dataset, "/robust-train")
    batch = {"model": name, "patients": [PATIENT] * 200}
    server.post("/predict/batch", batch)
    with frozen_with_two_asking(server, lambda: server.post("/predict/batch", batch, 404)) as asked:
        server.call("DELETE", f"/models/{name}", 204)
    assert [problem.result()["code"] for problem in asked] == ["unknown_model"] * 2


def test_in_a_burst_no_more_uploads_are_let_in_than_the_limit(server):
    head = "POST /datasets HTTP/1.1\r\nContent-Type: multipart/form-data; boundary=b\r\n"
    head += "Content-Length: 1000"
    before, extra = metric(server, "replies_total", status="429"), 6
    with ExitStack() as lines:
        for _ in range(READERS + MAX_WAITING_UPLOADS + extra):
            lines.enter_context(sending(server, head, "--b\r\n"))
        until(lambda: metric(server, "replies_total", status="429") == before + extra)
        assert waiting(server, "uploads") == MAX_WAITING_UPLOADS
    until(lambda: waiting(server, "uploads") == 0)
    assert server.upload(cohort(30))


def test_ten_admins_at_once_are_all_served(server, robust_model):
    table = cohort(30).to_csv(index=False).encode()

    def work(_):
        dataset = server.upload(table)
        for _ in range(10):
            server.call("PUT", f"/models/{robust_model}/live", json={"version": 1})
        return server.call("DELETE", f"/datasets/{dataset}")["id"]

    with ThreadPoolExecutor(10) as threads:
        assert len(set(threads.map(work, range(10)))) == 10
