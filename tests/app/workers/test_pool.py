"""A pool of real processes, given tasks that say where they ran."""

import asyncio
import os
import signal
import time

import pytest

from refclass.app.schemas.errors import ServiceError
from refclass.app.workers import launching
from refclass.app.workers.pool import Pool
from refclass.app.workers.process import TURN_SECONDS, Worker

FIRST = (os.getpid,)  # takes the idle worker, so that the others wait side by side


@pytest.fixture(autouse=True, params=["forkserver", "spawn"])
def start_method(request, monkeypatch):
    monkeypatch.setattr(launching, "METHOD", request.param)


def outcomes(tasks, seconds=60):
    """Return each task's result, or its error's code, when all are of one group."""

    async def run_all():
        pool = Pool([Worker("test")], 60, 100)
        try:
            await pool.start(os.getpid)
            pool._seconds = seconds  # only now, since a process may be slow to start
            asked = (pool.run(*task, group="one") for task in [FIRST, *tasks])
            return await asyncio.gather(*asked, return_exceptions=True)
        finally:
            pool.stop()

    _, *found = asyncio.run(run_all())
    return [one.code if isinstance(one, ServiceError) else one for one in found]


def test_each_task_of_a_group_gets_its_own_result_or_error():
    tasks = [(int, "x" if number == 7 else str(number)) for number in range(40)]
    assert outcomes(tasks) == [*range(7), "internal_error", *range(8, 40)]


def test_tasks_that_did_not_fit_in_a_turn_are_done_in_the_next():
    assert outcomes([(time.sleep, 2 * TURN_SECONDS), (abs, -1), (abs, -2)]) == [None, 1, 2]


@pytest.mark.parametrize(
    ("task", "seconds", "code"),
    [((os._exit, 1), 60, "worker_died"), ((signal.pause,), 2, "time_limit")],
)
def test_a_task_that_ends_its_worker_fails_alone(task, seconds, code):
    assert outcomes([(abs, -1), task, (abs, -2)], seconds) == [1, code, 2]


def test_a_task_and_a_result_may_be_larger_than_the_sockets_buffer():
    assert outcomes([(bytes.upper, b"a" * 2**22)]) == [b"A" * 2**22]
