"""All that docker-compose.cluster.yml starts, as processes, and clients that keep it busy."""

import os
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from tests.cluster import errands
from tests.cluster.proxy import HOSTS, KEY, Proxy, replica
from tests.harness import PATIENCE, until
from tests.servers import Dask, free_port


class Network:
    def __init__(self, folder, postgres):
        self.postgres, self.dask, port = postgres, Dask(folder), free_port()
        shared = {
            "data_dir": folder / "data",
            "database_url": postgres.new_database(),
            "dask_address": self.dask.address,
            "lease_seconds": 4,
        }
        self.replicas = [replica(folder / host, host, port, **shared) for host in HOSTS]
        self.proxy = Proxy(port)

    @contextmanager
    def running(self):
        """Start the replicas together, on an empty database. Dask is left for the caller."""
        with ExitStack() as stack:
            stack.enter_context(self.dask)
            stack.enter_context(self.proxy)
            with ThreadPoolExecutor() as threads:
                list(threads.map(stack.enter_context, self.replicas))
            self.http = stack.enter_context(self.proxy.client(KEY))
            yield self

    def insist(self, method, path, **request):
        """Ask the proxy as a careful client would: again after a 503, with the same key."""
        key, ends = {"Idempotency-Key": uuid.uuid4().hex}, time.monotonic() + PATIENCE
        while (reply := self.http.request(method, path, headers=key, **request)).status_code == 503:
            assert time.monotonic() < ends, reply.text
            time.sleep(0.1)
        assert reply.is_success, reply.text
        return reply

    def job(self, job, **params):
        return self.insist("GET", f"/jobs/{job['id']}", params=params).json()

    def finish(self, job):
        ended = self.job(job, wait=PATIENCE - 5)
        assert ended["status"] == "succeeded", ended
        return ended

    def runners_of(self, job):
        """Return the replica that began each attempt."""
        return [
            server
            for server in self.replicas
            for started in server.events("job_started")
            if started["job_id"] == job["id"]
        ]

    @contextmanager
    def in_mid_job(self, model, dataset):
        """Give a scoring job and its replica, while the first Dask worker holds on to a chunk."""
        held = self.dask.workers[0]

        def on_held(errand):
            def ask(client):
                (address,) = (at for at, pid in client.run(os.getpid).items() if pid == held.pid)
                return client.run(errand, workers=[address])[address]

            return self.dask.ask(ask)

        on_held(errands.hold)
        try:
            job = self.insist("POST", f"/models/{model}/score", json={"dataset_id": dataset}).json()
            until(lambda: on_held(errands.is_busy))
            assert self.job(job)["status"] == "running"
            yield job, self.runners_of(job)[0]
        finally:
            if held in self.dask.workers:
                on_held(errands.release)


class Load:
    """Clients that predict all the while, and one that trains one name again and again."""

    CLIENTS, TRAININGS = 3, 3

    def __init__(self, network, question, order):
        self._network, self._question, self._order = network, question, order
        self._over = threading.Event()
        self.replies, self.jobs = [], []

    @contextmanager
    def running(self):
        with ThreadPoolExecutor(self.CLIENTS + 1) as threads:
            tasks = [threads.submit(task) for task in [self._train] + [self._ask] * self.CLIENTS]
            try:
                yield self
            finally:
                self._over.set()
        for task in tasks:
            task.result()

    def ask_on(self):
        """Return once some questions that are put from now on have had their replies."""
        enough = len(self.replies) + 2 * self.CLIENTS
        until(lambda: len(self.replies) >= enough)

    def _ask(self):
        while not self._over.wait(0.1):
            self.replies.append(self._network.http.post("/predict", json=self._question))

    def _train(self):
        for _ in range(self.TRAININGS):
            reply = self._network.insist("POST", "/robust-train", json=self._order)
            self.jobs.append(reply.json())
