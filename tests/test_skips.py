import os
import subprocess
import sys

import pytest

from tests.harness import ROOT

MISSING = """
import pytest
from tests.harness import program

@pytest.mark.parametrize("case", [1, 2])
def test_with_it(case):
    program("no-such-program", package="its-package")

def test_without_it():
    program("no-such-program", "sh")
"""
WHOLE_FILE = "import pytest; pytest.importorskip('no_such_module', reason='needs a module')"


@pytest.fixture
def run_tests(tmp_path):
    (tmp_path / "test_program.py").write_text(MISSING)
    (tmp_path / "test_module.py").write_text(WHOLE_FILE)

    def with_ci(value):
        options = "-q -p tests.skips --disable-plugin-autoload --continue-on-collection-errors"
        command = [sys.executable, "-m", "pytest", *options.split()]
        environment = os.environ | {"CI": value, "PYTHONPATH": str(ROOT)}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return with_ci


def test_one_line_says_what_was_skipped_and_how_to_install_it(run_tests):
    result = run_tests("")
    assert result.returncode == 0
    assert [line for line in result.stdout.splitlines() if "needs" in line] == [
        "Skipped 1 in test_module.py: needs a module",
        "Skipped 2 in test_program.py: needs no-such-program (apt-get install its-package)",
    ]


def test_with_ci_set_every_kind_of_skip_fails(run_tests):
    result = run_tests("true")
    assert result.returncode == 1
    assert "2 failed, 1 passed, 1 error" in result.stdout
    assert "apt-get install its-package" in result.stdout
