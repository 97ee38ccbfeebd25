import re

import pytest


def test_a_client_command_imports_no_numerics_and_no_server(shell, model):
    shell.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    report = shell.spawn("predict", model, "age=70").stderr
    imported = set(re.findall(r"\| +(\w+)$", report, re.MULTILINE))
    assert "httpx" in imported
    assert not imported & {
        "numpy",
        "pandas",
        "sklearn",
        "fastapi",
        "pydantic",
        "sqlalchemy",
    }


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("trian", "Did you mean 'train'? See"),
        ("train table.csv --target outcome", "--name"),
        ("jobs --limit many", "--limit"),
    ],
)
def test_a_mistyped_command_gets_one_line_and_status_2(shell, typed, cause):
    assert cause in shell.failure(*typed.split(), status=2)
