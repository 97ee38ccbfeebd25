"""The commands of docs/deployment.md bring back everything, in a new place."""

import shutil
import subprocess

import pytest

from tests.cohort import PATIENT, cohort
from tests.docs.pages import blocks
from tests.harness import Server, clean_environment, with_programs

SAVE_FOLDER, RESTORE_FOLDER, SAVE_BOTH, RESTORE_BOTH = (
    code for language, code in blocks("docs/deployment.md") if language == "sh"
)


@pytest.fixture
def run(tmp_path):
    def in_shell(commands, server, programs=None):
        environment = clean_environment(**server.settings)
        if programs:
            environment = with_programs(programs, environment)
        subprocess.run(["bash", "-ec", commands], cwd=tmp_path, env=environment, check=True)

    return in_shell


def fill(server):
    """Return a dataset, what the service holds, and a job that it stopped without doing."""
    with server:
        dataset = server.upload(cohort(120))
        server.train(dataset, name="ward")
        server.train(dataset, "/robust-train", name="ward", promote=True)
        held = contents(server, dataset)
        with server.holding_jobs():
            unfinished = server.submit(dataset, name="later")
            server.stop()
    return dataset, held, unfinished


def contents(server, dataset):
    paths = f"/datasets/{dataset}", "/models/ward", "/models/ward/row-weights"
    answers = [server.predict("ward", PATIENT, version=version) for version in (1, 2)]
    return [*map(server.get, paths), *answers]


def assert_restored(server, dataset, held, unfinished):
    with server:
        assert contents(server, dataset) == held
        assert server.finish(unfinished)["model"] == {"name": "later", "version": 1}
        assert server.finish(server.submit(dataset, name="ward"))["model"]["version"] == 3


def test_a_sqlite_service_is_restored_from_its_folder(tmp_path, run):
    old, new = Server(tmp_path / "old"), Server(tmp_path / "new")
    stored = fill(old)
    run(SAVE_FOLDER, old)
    shutil.rmtree(old.data_dir)
    run(RESTORE_FOLDER, new)
    assert_restored(new, *stored)


def test_postgresql_is_restored_though_a_job_ended_between_the_dump_and_the_copy(
    tmp_path, run, postgres
):
    dump, copy = SAVE_BOTH.splitlines()
    old, new = (
        Server(tmp_path / name, database_url=postgres.new_database()) for name in ("old", "new")
    )
    dataset, held, unfinished = fill(old)
    run(dump, old, postgres.programs)
    with old:
        old.finish(unfinished)
        run(copy, old)
    shutil.rmtree(old.data_dir)
    run(RESTORE_BOTH, new, postgres.programs)
    assert_restored(new, dataset, held, unfinished)
