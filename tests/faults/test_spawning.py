"""The service where there is no fork server, as on Windows."""

import os
import signal
import sys
from pathlib import Path

import psutil

from tests.cohort import PATIENT, cohort
from tests.harness import Server, is_gone, until

COMMAND = (sys.executable, Path(__file__).with_name("without_fork.py"), "serve", "--port", "0")


def test_spawned_workers_read_train_answer_are_replaced_and_end_with_the_service(
    tmp_path, server, model
):
    with Server(tmp_path, command=COMMAND) as spawning:
        name = spawning.train(spawning.upload(cohort()), id_column="mrn")
        (worker,) = spawning.workers("prediction")
        assert psutil.Process(worker).ppid() == spawning.process.pid
        os.kill(worker, signal.SIGKILL)
        assert spawning.predict(name, PATIENT)["risk"] == server.predict(model, PATIENT)["risk"]
        left = spawning.workers("prediction") + spawning.workers("upload")
        spawning.kill()
        until(lambda: all(map(is_gone, left)))
