"""Sealed folders: the files of one dataset, version or result, with a format and checksums."""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from pydantic import TypeAdapter

from refclass.app.schemas.errors import Damaged, Unavailable
from refclass.app.schemas.summary import TableSummary
from refclass.core.training.description import Description

T = TypeVar("T")

FORMAT = 3
MANIFEST = "manifest.json"
# A dataset's files, a result's, and those of a version that can be read without loading its model.
ORIGINAL, CELLS, SUMMARY = "original", "cells.parquet", "summary.json"
SCORES, EVALUATION = "scores.csv", "evaluation.json"
DESCRIPTION, SUBGROUPS, ROW_WEIGHTS = "description.json", "subgroups.json", "row-weights.csv"
CURVES, FINDINGS, CHART = "curves.json", "findings.json", "chart.json"
BINS, COHORT, STRATA = "bins.json", "cohort.json", "strata.json"
TRAINED = "trained.json"  # in a revised version, the description of the one that was trained

adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sync(paths: Iterable[Path]) -> None:
    """Wait until these files and folders are on the disk."""
    on_windows = sys.platform == "win32"  # it opens no folder, and flushes only what may be written
    for path in paths:
        if on_windows and path.is_dir():
            continue
        descriptor = os.open(path, os.O_RDWR if on_windows else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@dataclass(frozen=True)
class Folder:
    """Written once and sealed before any record names it; never changed after that."""

    path: Path
    subject: str
    """What it holds, for messages: "version 3 of model 'heart'"."""

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True)

    def write(self, name: str, value: Any, shape: Any = None) -> None:
        (self.path / name).write_bytes(adapter(shape or type(value)).dump_json(value))

    def write_lines(self, name: str, lines: Iterable[str]) -> None:
        with (self.path / name).open("w", encoding="utf-8", newline="") as file:
            file.writelines(lines)

    def remove(self) -> None:
        """Give back the room of a folder that no record names."""
        shutil.rmtree(self.path, ignore_errors=True)

    def seal(self, format: int = FORMAT) -> None:
        """Write the manifest, and put everything on the disk."""
        files = {path.name: checksum(path) for path in sorted(self.path.iterdir())}
        (self.path / MANIFEST).write_text(json.dumps({"format": format, "sha256": files}))
        sync([*self.path.iterdir(), self.path, *self.path.parents[:2]])

    @property
    def format(self) -> int:
        """The stored format in which the folder was written."""
        return self._manifest()[0]

    def has(self, name: str) -> bool:
        return name in self._manifest()[1]

    def size(self, name: str) -> int:
        try:
            return (self.path / name).stat().st_size
        except FileNotFoundError:
            raise self.damaged() from None

    def verified(self, name: str) -> Path:
        """Return the path of a file that is still as it was sealed."""
        try:
            if checksum(self.path / name) == self._manifest()[1].get(name):
                return self.path / name
        except FileNotFoundError:
            pass
        raise self.damaged()

    def open(self, name: str) -> BinaryIO:
        """Open a file, which then stays readable even if the folder is deleted."""
        try:
            return self.verified(name).open("rb")
        except FileNotFoundError:
            raise self.damaged() from None

    def read(self, name: str, shape: type[T]) -> T:
        with self.open(name) as file:
            value: T = adapter(shape).validate_json(file.read())
        return value

    def summary(self) -> TableSummary:
        return self.read(SUMMARY, TableSummary)

    def description(self) -> Description:
        return self.read(DESCRIPTION, Description)

    def damaged(self) -> Damaged:
        message = (
            f"The files of {self.subject} are damaged or missing. "
            "Restore them from a backup, or delete it and make it again."
        )
        return Damaged("damaged_files", message)

    def _manifest(self) -> tuple[int, dict[str, str]]:
        """Return the format and the checksums."""
        try:
            manifest = json.loads((self.path / MANIFEST).read_bytes())
            too_new, checksums = manifest["format"] > FORMAT, dict(manifest["sha256"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            raise self.damaged() from None
        if too_new:
            message = f"A newer release wrote the files of {self.subject}. Upgrade this service."
            raise Unavailable("format_too_new", message)
        return manifest["format"], checksums
