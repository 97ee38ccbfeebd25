"""A full disk, damaged files, and a database that is away."""

import contextlib
import shutil
import subprocess
from pathlib import Path

from tests.cohort import PATIENT, cohort
from tests.harness import REFCLASS, Server, need, until

PRIVATE_MOUNTS = ["unshare", "--user", "--map-root-user", "--mount"]


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def truncate(path):
    path.write_bytes(path.read_bytes()[:10])


def test_a_damaged_version_says_so_and_the_others_answer(server, dataset):
    name = server.train(dataset, "/robust-train")
    job = server.finish(server.submit(dataset, name=name, promote=True))
    (folder,) = server.data_dir.glob(f"versions/{job['id']}-*")
    for file in (folder / part for part in ("arrays.npz", "model.json", "description.json")):
        whole = file.read_bytes()
        for harm in (flip_a_byte, truncate, Path.unlink):
            harm(file)
            problem = server.predict(name, PATIENT, 503)
            assert problem["code"] == "damaged_files", (file.name, harm)
            assert f"version 2 of model '{name}'" in problem["detail"]
            file.write_bytes(whole)
    truncate(folder / "model.json")
    assert server.get("/health/ready")["ready"]
    server.call("PUT", f"/models/{name}/live", json={"version": 1})
    assert server.predict(name, PATIENT)["prediction"] == "sick"
    server.call("DELETE", f"/models/{name}", 204, params={"version": 2})


def test_a_damaged_dataset_fails_the_job_that_reads_it(server):
    dataset = server.upload(cohort())
    flip_a_byte(server.data_dir / "datasets" / dataset / "cells.parquet")
    assert server.finish(server.submit(dataset), "failed")["error"]["code"] == "damaged_files"


def test_while_the_database_is_away_requests_and_readiness_say_so(server, dataset, model):
    answer, database = server.predict(model, PATIENT), server.data_dir / "refclass.sqlite3"
    away = database.rename(server.folder / "away")
    try:
        assert server.predict(model, PATIENT, 503)["code"] == "database_unavailable"
        assert server.post("/train", server.order(dataset), 503)["code"] == "database_unavailable"
        readiness = server.get("/health/ready", 503)
        assert (readiness["database"], readiness["workers"]) == (False, True)
        assert server.get("/health/live") == {"live": True}
        assert "database_unavailable" in server.get("/metrics")
    finally:
        away.rename(database)
    assert server.predict(model, PATIENT) == answer
    assert server.train(dataset, "/robust-train")


def fill(path, leaving):
    with contextlib.suppress(OSError), path.open("ab", buffering=0) as file:
        while file.write(bytes(2**16)):
            pass
    with path.open("ab") as file:
        file.truncate(path.stat().st_size - leaving)


def test_on_a_full_disk_writes_fail_clearly_models_answer_and_deleting_works(tmp_path):
    mount = f"mount -t tmpfs -o size=32m small {tmp_path}"
    works = shutil.which("unshare") and subprocess.run([*PRIVATE_MOUNTS, "sh", "-c", mount])
    need(works and works.returncode == 0, "Linux user namespaces, for a small disk")
    (tmp_path / "disk").mkdir()
    command = [*PRIVATE_MOUNTS, "sh", "-c", f"{mount}/disk && exec {REFCLASS} serve --port 0"]
    with Server(tmp_path, command=command, data_dir=tmp_path / "disk/data") as server:
        filler = Path(f"/proc/{server.process.pid}/root{tmp_path}/disk/filler")
        content = cohort(8000).to_csv(index=False).encode()
        dataset, small = server.upload(content), server.upload(cohort())
        name, doomed, last = (server.train(small) for _ in range(3))

        fill(filler, leaving=250_000)  # room for a job's record, but not for its model
        job = server.submit(dataset, name=name)
        assert server.finish(job, "failed")["error"]["code"] == "disk_full"
        until(lambda: len(list(filler.parent.glob("data/versions/*"))) == 3)

        fill(filler, leaving=0)
        problem = server.call("POST", "/datasets", 507, files={"file": ("t.csv", content)})
        assert problem["code"] == "disk_full"
        assert server.predict(name, PATIENT)["prediction"] == "sick"
        readiness = server.get("/health/ready")
        assert (readiness["ready"], readiness["disk"]) == (True, False)

        for path in (f"/datasets/{dataset}", f"/models/{doomed}"):
            fill(filler, leaving=2**22)
            until((filler.parent / "data/reserve").exists)
            fill(filler, leaving=0)
            assert server.http.delete(path).is_success
            server.get(path, 404)

        (filler.parent / "data/reserve").unlink(missing_ok=True)
        fill(filler, leaving=0)  # another program takes the room as soon as it is made
        server.call("DELETE", f"/models/{last}", 204)

        filler.unlink()
        assert server.finish(server.submit(small, name=name))["model"]["version"] == 2
        assert server.get("/health/ready")["disk"]
