"""Clients generated from the OpenAPI document upload, train, wait and predict."""

import json
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.cohort import PATIENT, cohort
from tests.harness import ADMIN_KEY, TOOLS, clean_environment, npm_install, run, with_programs

HERE = Path(__file__).parent
ASKED = PATIENT | {"pressure": None}


@pytest.fixture
def shell(keyed, tmp_path):
    """Return a function that runs a command beside the document, a table and a patient."""
    (tmp_path / "openapi.json").write_text(json.dumps(keyed.get("/openapi.json")))
    (tmp_path / "patient.json").write_text(json.dumps(ASKED))
    cohort().to_csv(tmp_path / "cohort.csv", index=False)
    for name in ("use_client.py", "use_client.ts"):
        shutil.copy(HERE / name, tmp_path)
    environment = with_programs(TOOLS, clean_environment(url=keyed.url, api_key=ADMIN_KEY))
    return partial(run, cwd=tmp_path, env=environment)


def expected(server, model):
    return {"answer": server.predict(model, ASKED), "rows": 300, "code": "unknown_model"}


def test_a_generated_python_client_works(keyed, shell):
    options = "--path openapi.json --meta none --output-path refclass_client --fail-on-warning"
    shell(TOOLS / "openapi-python-client", "generate", *options.split())
    assert json.loads(shell(sys.executable, "use_client.py")) == expected(keyed, "from-python")


def test_a_generated_typescript_client_compiles_and_works(keyed, shell, tmp_path):
    npm_install(HERE / "package.json", tmp_path)
    shell("npm", "run", "generate")
    shell("npm", "run", "compile")
    assert json.loads(shell("node", "use_client.js")) == expected(keyed, "from-typescript")
