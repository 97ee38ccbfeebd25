import json
import re
import socket
import subprocess

import psutil
import pytest

from refclass.app.cli.commands.demo import choose_port
from refclass.app.cli.terminal import Failure
from tests.app.cli.shell import Demo
from tests.harness import is_gone, program, until


def test_the_demo_explains_a_patient_and_leaves_nothing_even_when_killed(tmp_path):
    deployment = {"data_dir": tmp_path / "deployed", "api_keys": "ops:admin:s3cret"}
    with Demo(tmp_path, **deployment).serving() as demo:
        program("curl")
        line = re.search("^curl .*", demo.output, re.MULTILINE)[0]
        answer = json.loads(subprocess.check_output(line, shell=True))
        assert f"Risk of malignancy: {answer['risk']:.0%}" in demo.output
        assert answer["rule"]["text"] in demo.output
        assert answer["model"] == {"name": "breast-cancer", "version": 1}

        children = psutil.Process(demo.process.pid).children(recursive=True)
        demo.process.kill()
    until(lambda: all(is_gone(child.pid) for child in children))
    assert not list(demo.temporary.glob("refclass-demo-*"))
    assert not deployment["data_dir"].exists()


def test_a_taken_port_is_passed_over_unless_it_was_asked_for():
    with socket.create_server(("127.0.0.1", 0)) as ours:
        port = ours.getsockname()[1]
        assert choose_port(None, usual=port) == 0
        with pytest.raises(Failure, match=f"port {port}"):
            choose_port(port, usual=port)
    assert choose_port(None, usual=port) == port
