"""A job that runs for as long as a test needs."""

from tests.cohort import cohort
from tests.harness import until

ROWS = 400_000  # minutes of scoring


def prepare(server):
    """Return a model and a dataset that takes it long to score."""
    small = cohort().drop(columns="mrn")
    header, rows = small.to_csv(index=False).encode().split(b"\n", maxsplit=1)
    long = header + b"\n" + rows * (ROWS // len(small))
    return server.train(server.upload(small)), server.upload(long)


def begin(server, model, dataset):
    """Return the job once its process is at work."""
    job = server.post(f"/models/{model}/score", {"dataset_id": dataset}, 202)
    return at_work(server, job, attempt=1)


def at_work(server, job, attempt):
    until((server.data_dir / "results" / f"{job['id']}-{attempt}" / "scores.csv").exists)
    return job
