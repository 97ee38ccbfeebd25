"""Private PostgreSQL and Dask servers, on free loopback ports."""

import importlib.util
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

from tests.harness import PATIENCE, need, until

PASSWORD = "not-a-secret"


def need_module(name):
    need(importlib.util.find_spec(name), f'{name} (pip install ".[cluster]")')


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    def __init__(self):
        need_module("psycopg")
        # Debian keeps the server's programs off the PATH.
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
        initdb = need(
            next(iter(debian), None) or shutil.which("initdb"),
            "PostgreSQL (apt-get install postgresql)",
        )
        self.programs, self.port = Path(initdb).resolve().parent, free_port()

    def __enter__(self):
        # PostgreSQL refuses to run as root, and no other user may enter pytest's folders.
        self._folder = Path(tempfile.mkdtemp(prefix="refclass-postgres-"))
        self._how = {"cwd": self._folder, "user": "postgres" if os.geteuid() == 0 else None}
        password = self._folder / "password"
        password.write_text(PASSWORD)
        for path in (self._folder, password) if self._how["user"] else ():
            shutil.chown(path, "postgres")
        # As on most servers, the locale does not sort by code point.
        options = (
            "-D data -U refclass --pwfile password -A scram-sha-256 --no-sync "
            "-E UTF8 --locale C --locale-provider icu --icu-locale en-US"
        )
        command = [self.programs / "initdb", *options.split()]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._how)
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-D data -h 127.0.0.1 -p {self.port} -c unix_socket_directories= -c fsync=off"
        with (self._folder / "log").open("a") as log:
            command = [self.programs / "postgres", *options.split()]
            self.process = subprocess.Popen(command, stderr=log, **self._how)
        ready = [self.programs / "pg_isready", "-q", "-d", self.url("postgres")]
        until(lambda: self.process.poll() is not None or subprocess.run(ready).returncode == 0)
        assert self.process.poll() is None, (self._folder / "log").read_text()

    def crash(self):
        """Stop at once, with no checkpoint: the next start recovers from the log."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait(PATIENCE)

    def url(self, database):
        return f"postgresql://refclass:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """Return the URL of an empty database."""
        import psycopg

        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Dask:
    """`dask scheduler` and `dask worker` processes. Nothing restarts one that is killed."""

    def __init__(self, folder, protocol="tcp", **environment):
        need_module("distributed")
        self.folder, self.port, self._protocol = Path(folder), free_port(), protocol
        self.address = f"{protocol}://127.0.0.1:{self.port}"
        # Tests send tasks of their own.
        self.environment = {"PYTHONPATH": str(Path(__file__).parents[1])} | environment
        self.scheduler, self.workers = None, []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.staff(0)
        self.kill_scheduler()

    def start(self, workers):
        """Have the scheduler running, with this many workers."""
        if self.scheduler is None:
            self.scheduler = self._run("scheduler", "--port", str(self.port))
            until(lambda: listens(self.port))
        self.staff(workers)
        self.ask(lambda client: until(lambda: len(client.nthreads()) == workers))
        return self

    def staff(self, workers):
        while len(self.workers) > workers:
            self.kill_worker(self.workers[-1])
        while len(self.workers) < workers:
            options = ("--nthreads", "1", "--no-nanny", "--local-directory", self.folder)
            self.workers.append(self._run("worker", self.address, *options))

    def kill_worker(self, worker):
        self.workers.remove(worker)
        worker.kill()
        worker.wait()

    def kill_scheduler(self):
        if self.scheduler is not None:
            self.scheduler.kill()
            self.scheduler.wait()
            self.scheduler = None

    def ask(self, question):
        from distributed import Client

        with Client(self.address, set_as_default=False) as client:
            return question(client)

    def tasks_done(self):
        """Return how many tasks each worker has run, by its process id."""
        return dict(self.ask(lambda client: client.run(_tasks_done)).values())

    def log(self):
        return (self.folder / "dask.log").read_text()

    def _run(self, *arguments):
        private = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        environment = os.environ | self.environment
        with (self.folder / "dask.log").open("a") as log:
            command = [sys.executable, "-m", "dask", *arguments, *private]
            command += ["--protocol", self._protocol]
            return subprocess.Popen(
                command, cwd=self.folder, env=environment, stdout=log, stderr=log
            )


def _tasks_done(dask_worker):
    return os.getpid(), dask_worker.state.executed_count
