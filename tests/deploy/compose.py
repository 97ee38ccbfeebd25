"""Compose files as Docker Compose itself reads them. No engine is needed for that."""

import json
import shutil
import subprocess
from functools import cache

from tests.harness import ROOT, clean_environment, need


@cache
def _compose():
    for command in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(command[0]):
            found = subprocess.run([*command, "version", "--short"], capture_output=True, text=True)
            if found.returncode == 0 and not found.stdout.startswith("1."):
                return command
    return None


def run_compose_config(*files, **environment):
    chosen = [part for file in files for part in ("--file", file)]
    # A developer's own .env must not stand in for a variable that the test leaves out.
    options = [*chosen, "--env-file", "/dev/null", "config", "--format", "json"]
    return subprocess.run(
        [*need(_compose(), "Docker Compose 2 (apt-get install docker-compose-plugin)"), *options],
        cwd=ROOT,
        env=clean_environment() | environment,
        capture_output=True,
        text=True,
    )


def compose_config(*files, **environment):
    result = run_compose_config(*files, **environment)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)
