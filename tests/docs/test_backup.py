"""The commands of docs/deployment.md bring back a service that was busy, in a new place."""

import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.cohort import PATIENT, cohort
from tests.docs.pages import blocks
from tests.harness import TOOLS, Server, clean_environment, until, with_programs

BACK_UP, RESTORE = (code for language, code in blocks("docs/deployment.md") if language == "sh")
HOOK = {"title": "Risk", "columns": {"age": {"source": "age"}}}


def in_shell(commands, server):
    environment = with_programs(TOOLS, clean_environment(**server.settings))
    command = ["bash", "-ec", commands]
    folder = server.folder.parent
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@contextmanager
def under_load(server):
    """Ask for answers, and add and delete datasets. Gives the list of the answers so far."""
    answers, done = [], threading.Event()

    def work():
        while not done.wait(0.02):
            answers.append(server.predict("ward", PATIENT, reference=f"visit-{len(answers)}"))
            if len(answers) % 10 == 0:
                server.call("DELETE", f"/datasets/{server.upload(cohort(30))}")

    with ThreadPoolExecutor(1) as threads:
        working = threads.submit(work)
        try:
            until(lambda: answers or working.done())
            yield answers
        finally:
            done.set()
        working.result()


def contents(server, dataset):
    paths = ("", "/row-weights", "/history", "/hook")
    return [server.get(f"/datasets/{dataset}"), *(server.get(f"/models/ward{p}") for p in paths)]


def risks(server):
    return [server.predict("ward", PATIENT, version=version)["risk"] for version in (1, 2)]


def ledger(server):
    return server.get("/models/ward/ledger/entries").splitlines()


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_busy_service_comes_back_with_its_risks_history_hook_and_ledger(
    database, tmp_path, request
):
    old, new = Server(tmp_path / "old"), Server(tmp_path / "new")
    for server in (old, new) if database == "postgresql" else ():
        server.settings["database_url"] = request.getfixturevalue("postgres").new_database()
    with old:
        dataset = old.upload(cohort(120))
        old.train(dataset, name="ward")
        old.train(dataset, "/robust-train", name="ward", promote=True)
        old.call("PUT", "/models/ward/hook", json=HOOK)
        given = risks(old)
        old.call("PUT", "/models/ward/ledger", json={"keep_days": 30})
        held = contents(old, dataset)
        with under_load(old):
            before = ledger(old)
            saved = in_shell(BACK_UP, old)
        assert saved.returncode == 0, saved.stderr
        after = ledger(old)
        refused = in_shell(RESTORE, old)
        assert (refused.returncode, "is in use" in refused.stderr) == (1, True)
    shutil.rmtree(old.data_dir)
    restored = in_shell(RESTORE, new)
    assert restored.returncode == 0, restored.stderr
    with new:
        assert contents(new, dataset) == held
        assert {*before} <= {*ledger(new)} <= {*after}
        assert new.post("/models/ward/ledger/lookup", {"reference": "visit-0"})["entries"]
        assert risks(new) == given
