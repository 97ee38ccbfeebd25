"""Tasks for Dask's workers, which must be able to import them."""

import os
import time

from refclass.app.workers import remote
from refclass.core.notices import InputError


def where(value, seconds=0.0):
    time.sleep(seconds)
    return value, os.getpid()


def misread(patient):
    return float(patient["name"])


def refuse():
    raise InputError("too_few_rows", "There are too few rows.", "dataset_id")


def die(_patient):
    os._exit(1)


def hold():
    """Have this worker's next task wait until `release`."""
    remote._turn.acquire()


def release():
    remote._turn.release()


def is_busy(dask_worker):
    return bool(dask_worker.state.executing)
