"""Filling a store as the service would, with files that stand in for tables and models."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from sqlalchemy import update

from refclass.app.schemas.errors import ServiceError
from refclass.app.store.datasets import DatasetRecord
from refclass.app.store.jobs import Submission
from refclass.app.store.schema import discards, jobs


def fill(folder):
    folder.create()
    folder.write("content.json", [1, 2, 3])
    folder.seal()
    return folder


def add_dataset(store, filename="table.csv", size=10):
    dataset_id = store.datasets.reserve()
    fill(store.datasets.folder(dataset_id))
    store.datasets.add(DatasetRecord(dataset_id, filename, 300, size, "f" * 64, 1.5))
    return dataset_id


def submit(store, dataset_id=None, name="heart", key=None, kind="train", version=None, **request):
    submission = Submission(
        kind=kind,
        request={"promote": False} | request,
        dataset_id=dataset_id or add_dataset(store),
        name=name,
        version=version,
        idempotency_key=key,
    )
    return store.jobs.submit(submission)


def start(store):
    """Claim the next job, and write its files."""
    job = store.leases.claim()
    if job:
        fill(store.jobs.folder(job))
    return job


def finish(store, job):
    store.leases.succeed(job, "personalized" if job.trains else None)
    return store.jobs.get(job.id)


def run(store, *args, **order):
    submit(store, *args, **order)
    return finish(store, start(store))


def let_pass(store, seconds):
    """Bring every deadline in the store this much nearer."""
    with store.database.writing() as connection:
        connection.execute(update(jobs).values(lease_ends=jobs.c.lease_ends - seconds))
        connection.execute(update(discards).values(due=discards.c.due - seconds))


def numbers(store, name="heart"):
    return [record.version for record in store.models.get(name).versions]


def together(work, stores):
    """Return `work(store)` for each, begun at one moment in threads of their own."""
    gate = threading.Barrier(len(stores))

    def wait_and_work(store):
        gate.wait()
        return work(store)

    with ThreadPoolExecutor(len(stores)) as threads:
        return list(threads.map(wait_and_work, stores))


@contextmanager
def refused(code, match=None):
    with pytest.raises(ServiceError, match=match) as raised:
        yield raised
    assert raised.value.code == code
