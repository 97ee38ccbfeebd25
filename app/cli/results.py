"""What a job made: a card, an evaluation, or a file that is saved whole or not at all."""

import csv
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from refclass.app.cli.client import Client, Refusal
from refclass.app.cli.options import STANDARD_STREAM
from refclass.app.cli.progress import follow
from refclass.app.cli.terminal import Failure, Result, note, warn
from refclass.core.present.blocks import Block, Heading
from refclass.core.present.card import card_blocks
from refclass.core.present.evaluation import evaluation_blocks
from refclass.core.present.figures import Json, count, version_name

MOST_PROBLEMS = 10  # the file's `error` column has them all


def result_of(client: Client, job: Json) -> Result:
    """Follow a job to its end, and return the version or the evaluation that it made."""
    made = client.get(follow(client, job)["result_url"])
    if job["kind"] == "evaluate":
        return evaluated(client, job, made)
    return Result(made, card_of(client, made))


def card_of(client: Client, model: Json) -> Iterator[Block | str]:
    name, version, live = model["name"], model["version"], model["live_version"]
    try:
        findings = client.get(f"/models/{name}/findings", version=version)
    except Refusal as refusal:
        if refusal.code not in ("not_audited", "admin_only"):
            raise
        findings = None
    yield Heading(f"{version_name(model)}: {model['kind']}, {'not ' * (version != live)}live")
    yield from card_blocks(model, findings)
    if version > live:
        yield from ("", f"Version {live} still answers. To make this one live:")
        yield f"  refclass models promote {name} {version}"


def evaluated(client: Client, job: Json, evaluation: Json) -> Result:
    own = job["model"]
    model = client.get(f"/models/{own['name']}", version=own["version"])
    shown = [Heading(version_name(own)), *evaluation_blocks(evaluation, model)]
    return Result({"model": own, "job_id": job["id"], **evaluation}, shown)


def scored(client: Client, job: Json, file: IO[bytes], output: Path) -> Result:
    """Follow a scoring job, and download its file, which is to become `output`."""
    client.download(follow(client, job)["result_url"], file)
    rows = failed = warned = 0
    problems: list[Json] = []
    for row in rows_of(file):
        rows += 1
        warned += bool(row["warnings"])
        failed += bool(row["error"])
        if row["error"] and len(problems) < MOST_PROBLEMS:
            place = {name: int(row[name]) for name in ("row", "line") if name in row}
            problems.append(place | {"message": row["error"]})
    if failed and failed == rows:
        raise Failure(f"No row could be scored. {problems[0]['message']}")

    def told() -> Iterator[str]:
        """The file may be on standard output, so nothing else goes there."""
        for problem in problems:
            warn(f"Not scored. {problem['message']}")
        where = "" if output == STANDARD_STREAM else f", into {output}"
        by = version_name(job["model"])
        note(f"Scored {rows - failed:,} of {count(rows, 'row')} with {by}{where}.")
        if failed:
            note(f"The error column gives the cause for the other {failed:,}.")
        if warned:
            note(f"Read the warnings column for {count(warned, 'row')}.")
        yield from ()

    counts = {"rows": rows, "scored": rows - failed, "failed": failed, "with_warnings": warned}
    return Result({"model": job["model"], **counts, "first_errors": problems}, told())


@contextmanager
def destination(path: Path, as_json: bool = False) -> Iterator[IO[bytes]]:
    """Give a file that becomes `path` if the block succeeds. A bad path fails before the block."""
    if path == STANDARD_STREAM:
        if as_json:
            raise Failure("--json and the CSV file cannot share the output. Name a file with -o.")
        if sys.stdout.isatty():
            raise Failure("Name the file to write with -o, or redirect the output.")
        with tempfile.TemporaryFile() as file:
            yield file
            file.seek(0)
            shutil.copyfileobj(file, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        return
    if path.exists() and not path.is_file():
        raise Failure(f"Cannot write {path}: it is a folder or a device. Name a file.")
    target = path.resolve()
    draft = target.with_name(f".refclass-{uuid.uuid4().hex}")
    try:
        draft.touch()
    except OSError as error:
        raise Failure(f"Cannot write {path}: {error.strerror}.") from None
    try:
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        with draft.open("w+b") as opened:
            yield opened
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def rows_of(file: IO[bytes]) -> Iterator[dict[str, str]]:
    csv.field_size_limit(2**31 - 1)  # a robust model's rule has a term for every column
    file.seek(0)
    return csv.DictReader(line.decode("utf-8-sig") for line in file)
