import socket

import pandas as pd
import pytest

from tests.app.cli.shell import OUTCOME, Shell
from tests.cohort import cohort
from tests.harness import PATIENCE, REFCLASS, Server, until

KEYS = "ops:admin:admin-secret,ward:predict:ward-secret"


@pytest.fixture
def closed_url():
    """An address of our own, at which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("guarded"), "admin-secret", api_keys=KEYS) as running:
        yield running


def test_a_service_that_is_down_is_named_without_its_password(tmp_path, closed_url):
    line = Shell(tmp_path, closed_url.replace("//", "//me:hidden@")).failure("models")
    assert f"No answer from the service at {closed_url}" in line
    assert "hidden" not in line


def test_an_address_with_no_scheme_is_explained(tmp_path, closed_url):
    shell = Shell(tmp_path, closed_url.removeprefix("http://"))
    assert "REFCLASS_URL must be an address" in shell.failure("models")


def test_a_proxy_for_the_web_is_not_sent_local_patients(shell, model, closed_url):
    shell.environment |= {"http_proxy": closed_url, "no_proxy": "", "NO_PROXY": ""}
    assert shell.json("predict", model, "age=70")["model"]["name"] == model


def test_a_name_cannot_become_another_route(shell):
    assert "is no name" in shell.failure("models", "delete", "../datasets/x", "-y", status=2)


@pytest.mark.parametrize(
    ("key", "cause"),
    [("", "needs a key"), ("mistyped", "does not know this key"), ("ward-secret", "admin key")],
)
def test_a_key_that_may_not_upload_is_told_why(tmp_path, guarded, key, cause):
    shell = Shell(tmp_path, guarded.url, api_key=key)
    large = shell.save(cohort(100_000))  # the refusal comes while it is still being sent
    assert cause in shell.failure("train", large, "--name", "guarded", *OUTCOME)


def test_a_command_outlasts_a_restart_of_the_service(tmp_path, guarded):
    shell = Shell(tmp_path, guarded.url, api_key="admin-secret")
    name = guarded.train(guarded.upload(cohort()))
    process = shell.start("score", name, shell.save(cohort(2000)), "-o", "scores.csv")
    until(lambda: guarded.get("/jobs?status=running")["items"])
    guarded.command = [REFCLASS, "serve", "--port", guarded.url.rpartition(":")[2]]
    guarded.stop()
    guarded.start()
    _, said = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0, said
    assert "Trying again" in said
    assert len(pd.read_csv(tmp_path / "scores.csv")) == 2000
