"""Answers that were sent are in the ledger, whatever becomes of the service."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count

import httpx
import pytest

from tests.app.monitoring.wards import watched
from tests.cohort import PATIENT, cohort
from tests.harness import Server, until


@pytest.mark.parametrize("replicas", [1, 2], ids=["sqlite", "postgresql"])
def test_kill_9_under_load_loses_no_answer_that_was_sent(tmp_path, request, replicas):
    settings = {"data_dir": tmp_path / "data"}
    if replicas > 1:
        settings["database_url"] = request.getfixturevalue("postgres").new_database()
    with ExitStack() as stack:
        victim, *others = (
            stack.enter_context(Server(tmp_path, **settings)) for _ in range(replicas)
        )
        name = watched(victim, victim.upload(cohort(120)))
        references, sent = count(), []

        def ask(server):
            with server.client() as http, suppress(httpx.TransportError):
                while victim.process.poll() is None:
                    question = {"model": name, "patient": PATIENT, "reference": next(references)}
                    assert http.post("/predict", json=question).json()["warnings"] == []
                    sent.append({"reference": question["reference"], "label": "sick"})

        with ThreadPoolExecutor(12) as threads:
            asking = [
                threads.submit(ask, server) for server in [victim, *others] * (12 // replicas)
            ]
            try:
                until(lambda: len(sent) >= 100 or any(client.done() for client in asking))
            finally:
                victim.kill()
        assert [client.result() for client in asking] == [None] * 12
        survivor = others[0] if others else victim.start()
        linked = survivor.post(f"/models/{name}/outcomes", {"outcomes": sent})
        assert (linked["matched"], linked["unmatched"]) == (len(sent), 0)
        lines = survivor.get(f"/models/{name}/ledger/entries").splitlines()
        assert survivor.get(f"/models/{name}/monitor")["predictions"] == len(lines) - 1
