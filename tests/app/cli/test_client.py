import socket

import pytest

from tests.app.cli.relay import Relay
from tests.app.cli.shell import OUTCOME, Shell
from tests.cohort import cohort
from tests.harness import PATIENCE, PREDICT_KEY, until


@pytest.fixture
def closed_url():
    """An address of our own, at which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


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
    [("", "needs a key"), ("mistyped", "does not know this key"), (PREDICT_KEY, "admin key")],
)
def test_a_key_that_may_not_upload_is_told_why(tmp_path, keyed, key, cause):
    shell = Shell(tmp_path, keyed.url, api_key=key)
    (tmp_path / "large.csv").write_bytes(b"1,2\n" * 2**20)  # refused while it is being sent
    assert cause in shell.failure("train", "large.csv", "--name", "keyed", *OUTCOME)


def test_a_predict_key_is_shown_a_card_without_the_findings(tmp_path, keyed):
    shown = Shell(tmp_path, keyed.url, api_key=PREDICT_KEY).text("models", "show", "heart")
    assert "AUC" in shown
    assert "looked for" not in shown


@pytest.mark.parametrize("lost", [b"POST /train", b"GET /jobs/"])
def test_a_command_outlasts_an_outage_and_makes_no_second_job(tmp_path, server, name, lost):
    with Relay(server.url) as relay, Shell(tmp_path, relay.url) as shell:
        relay.cut_at = lost
        with server.holding_jobs():
            process = shell.start("train", shell.save(cohort(60)), "--name", name, *OUTCOME)
            until(lambda: server.get("/jobs?status=queued")["items"])
        assert any("Trying again" in line for line in process.stderr)
        relay.is_cut = False
        shown, said = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0, said
    assert shown.startswith(f"{name} version 1: personalized, live")
    assert len(server.get("/jobs", model=name)["items"]) == 1
