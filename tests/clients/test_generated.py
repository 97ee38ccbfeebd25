"""Clients generated from the OpenAPI document upload, train, wait and predict."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cohort import PATIENT, cohort
from tests.harness import TOOLS, Server, clean_environment, need, with_programs

HERE = Path(__file__).parent
KEY = "generated-secret"
ASKED = PATIENT | {"pressure": None}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """It has a key, so that the clients must send one."""
    with Server(tmp_path_factory.mktemp("guarded"), KEY, api_keys=f"ops:admin:{KEY}") as running:
        yield running


@pytest.fixture
def run(guarded, tmp_path):
    """Return a function that runs a command beside the document, a table and a patient."""
    (tmp_path / "openapi.json").write_text(json.dumps(guarded.get("/openapi.json")))
    (tmp_path / "patient.json").write_text(json.dumps(ASKED))
    cohort().to_csv(tmp_path / "cohort.csv", index=False)
    for name in ("use_client.py", "use_client.ts", "package.json"):
        shutil.copy(HERE / name, tmp_path)
    environment = with_programs(TOOLS, clean_environment(url=guarded.url, api_key=KEY))

    def in_the_folder(*command):
        result = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return in_the_folder


def expected(server, model):
    return {"answer": server.predict(model, ASKED), "rows": 300, "code": "unknown_model"}


def test_a_generated_python_client_works(guarded, run):
    options = "--path openapi.json --meta none --output-path refclass_client --fail-on-warning"
    run(TOOLS / "openapi-python-client", "generate", *options.split())
    assert json.loads(run(sys.executable, "use_client.py")) == expected(guarded, "from-python")


def test_a_generated_typescript_client_compiles_and_works(guarded, run):
    npm = need(shutil.which("npm"), "Node.js and npm")
    run(npm, "install", "--include=dev", "--ignore-scripts", "--no-audit", "--prefer-offline")
    run(npm, "run", "generate")
    run(npm, "run", "compile")
    assert json.loads(run("node", "use_client.js")) == expected(guarded, "from-typescript")
