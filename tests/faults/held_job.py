"""A job that runs for as long as a test needs, and takes no processor time."""

import os

from tests.cohort import cohort
from tests.harness import until


def prepare(server):
    """Return a model, and a dataset whose rows never arrive: their file is a pipe."""
    dataset = server.upload(cohort(30))
    cells = server.data_dir / "datasets" / dataset / "cells.parquet"
    cells.unlink()
    os.mkfifo(cells)
    return server.train(server.upload(cohort())), dataset


def begin(server, model, dataset):
    """Return the job once its process is at work."""
    job = server.post(f"/models/{model}/score", {"dataset_id": dataset}, 202)
    return at_work(server, job, attempt=1)


def at_work(server, job, attempt):
    until((server.data_dir / "results" / f"{job['id']}-{attempt}" / "scores.csv").exists)
    return job
