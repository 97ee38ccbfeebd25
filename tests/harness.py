"""A real `refclass serve` process, and a client for it."""

import json
import os
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
import pytest
from sqlalchemy import NullPool, create_engine

ROOT, TOOLS = Path(__file__).parents[1], Path(sys.executable).parent
REFCLASS = str(TOOLS / "refclass")
PATIENCE = 120
ADMIN_KEY, PREDICT_KEY = "admin-secret", "ward-secret"
HOLDS = {
    "sqlite": (
        "CREATE TRIGGER hold BEFORE UPDATE ON jobs WHEN NEW.status = 'running' "
        "AND OLD.status = 'queued' BEGIN SELECT RAISE(ABORT, 'held'); END",
        "DROP TRIGGER hold",
    ),
    "postgresql": (
        "ALTER TABLE jobs ADD CONSTRAINT hold CHECK (status <> 'running') NOT VALID",
        "ALTER TABLE jobs DROP CONSTRAINT hold",
    ),
}


def need(found, what):
    """Return what was found, or skip. `what` names it, and says in brackets how to get it."""
    if not found:
        pytest.skip(f"needs {what}")
    return found


def program(*names, package=None):
    """Return the path of a program that has one of these names, or skip.

    `package` is Debian's, if that is not the first name. .ci/run must install it.
    """
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    found = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    return need(found, f"{names[0]} (apt-get install {package or names[0]})")


def run(*command, cwd, env=None):
    """Return what a command printed, having checked that it succeeded."""
    result = subprocess.run(
        command, cwd=cwd, env=env, capture_output=True, text=True, timeout=5 * PATIENCE
    )
    assert result.returncode == 0, result.stdout[-8000:] + result.stderr
    return result.stdout


def npm_install(manifest, folder):
    """Install the packages of a package.json in the folder, or skip if there is no npm."""
    shutil.copy(manifest, folder / "package.json")
    options = "--include=dev --ignore-scripts --no-audit --no-fund --prefer-offline"
    run(program("npm"), "install", *options.split(), cwd=folder)


def until(condition, seconds=PATIENCE, pause=0.05):
    """Return the condition's first true value."""
    ends = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < ends, "the condition never held"
        time.sleep(pause)
    return value


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def clean_environment(**settings):
    """Return this environment with only these REFCLASS_* settings."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("REFCLASS_")}
    return kept | {f"REFCLASS_{name.upper()}": str(value) for name, value in settings.items()}


def with_programs(folder, environment):
    """Return this environment with the folder first on its PATH."""
    return environment | {"PATH": f"{folder}{os.pathsep}{environment['PATH']}"}


class Server:
    """Settings are given by their lowercase names. `key` is the secret that `http` sends."""

    def __init__(self, folder, key=None, command=(REFCLASS, "serve", "--port", "0"), **settings):
        self.folder, self.key, self.command = Path(folder), key, list(command)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.settings = {"data_dir": self.folder / "data", "prediction_workers": 1, **settings}
        self.data_dir = Path(self.settings["data_dir"])
        self.process = self.http = None

    def start(self):
        self.log_file = self.folder / f"log-{uuid.uuid4().hex[:6]}.jsonl"
        with self.log_file.open("w") as log:
            environment = clean_environment(**self.settings)
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, env=environment, stderr=log
            )
        until(lambda: self.events("serving") or self.process.poll() is not None)
        assert self.process.poll() is None, self.log_file.read_text()
        self.url = self.events("serving")[0]["url"].replace("0.0.0.0", "127.0.0.1")
        self.http = self.client(self.key)
        return self

    def stop(self):
        """Send SIGTERM, and return the exit status."""
        self.process.terminate()
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()
        if self.http:
            self.http.close()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def client(self, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=PATIENCE, trust_env=False)

    def events(self, event):
        lines = self.log_file.read_text().splitlines(keepends=True)
        entries = [json.loads(line) for line in lines if line[0] == "{" and line[-1] == "\n"]
        return [entry for entry in entries if entry["event"] == event]

    def workers(self, pool):
        """Return the ids of a pool's living processes: `prediction`, `job` or `upload`."""
        started = [entry for entry in self.events("worker_started") if entry["pool"] == pool]
        return [entry["pid"] for entry in started if not is_gone(entry["pid"])]

    def call(self, method, path, status=200, **request):
        reply = self.http.request(method, path, **request)
        assert reply.status_code == status, reply.text
        return reply.json() if "json" in reply.headers.get("content-type", "") else reply.text

    def get(self, path, status=200, **params):
        return self.call("GET", path, status, params=params or None)

    def post(self, path, body, status=200, **request):
        return self.call("POST", path, status, json=body, **request)

    def upload(self, table, filename="table.csv", **options):
        """Upload a data frame or bytes, and return the dataset's id."""
        content = table if isinstance(table, bytes) else table.to_csv(index=False).encode()
        files = {"file": (filename, content)}
        return self.call("POST", "/datasets", 201, files=files, data=options)["id"]

    def order(self, dataset_id, **options):
        """Return a training request for a table of `tests.cohort`, under a fresh name."""
        name = f"model-{uuid.uuid4().hex[:8]}"
        usual = {"name": name, "target": "outcome", "positive_label": "sick"}
        return usual | {"dataset_id": dataset_id} | options

    def submit(self, dataset_id, route="/train", **options):
        return self.post(route, self.order(dataset_id, **options), 202)

    @contextmanager
    def holding_jobs(self):
        """Keep every job queued, however small, even across a restart.

        The database refuses to mark a job as running, so the runner logs a failure and tries again.
        """
        url = self.settings.get("database_url", f"sqlite:///{self.data_dir}/refclass.sqlite3")
        url = url.replace("postgresql:", "postgresql+psycopg:")
        database = create_engine(url, isolation_level="AUTOCOMMIT", poolclass=NullPool)
        hold, release = HOLDS[database.name]

        def execute(statement):
            with database.connect() as connection:
                connection.exec_driver_sql(statement)

        execute(hold)
        try:
            yield
        finally:
            execute(release)

    def finish(self, job, status="succeeded"):
        ended = self.get(f"/jobs/{job['id']}", wait=PATIENCE - 5)
        assert ended["status"] == status, ended
        return ended

    def train(self, dataset_id, route="/train", **options):
        """Train a model, and return its name."""
        return self.finish(self.submit(dataset_id, route, **options))["model"]["name"]

    def predict(self, model, patient, status=200, **more):
        return self.post("/predict", {"model": model, "patient": patient, **more}, status)
