"""The models that a worker process keeps in memory."""

import gc
import threading
import time
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from refclass.app.operations.settings import MEGABYTE
from refclass.app.store.folders import Folder
from refclass.app.store.model_files import ARRAYS, load_model
from refclass.core.explain.model import Model

WORKING_COPIES = 3  # a model in use holds about this many times its stored arrays
OVERHEAD_BYTES = MEGABYTE // 4
JOB_CACHE_MB = 256  # on Dask, the chunks of jobs on different models arrive mixed
FORGET_SECONDS = 2


@dataclass(frozen=True)
class Loaded:
    folder: Folder
    model: Model
    ignored_columns: frozenset[str]
    size: int


# Keyed by folder, which no two versions ever share. The least recently used goes first.
_models: OrderedDict[Path, Loaded] = OrderedDict()
_capacity, _lock = JOB_CACHE_MB * MEGABYTE, threading.Lock()


def set_capacity(megabytes: int) -> None:
    """Keep this much. The model in use stays, whatever its size."""
    global _capacity
    _capacity = megabytes * MEGABYTE


def load(folder: Folder) -> Loaded:
    """Return a version's model. One that was deleted answers no more, even in mid-batch."""
    if not folder.path.exists():
        raise folder.damaged()
    _start_forgetting()
    with _lock:
        if folder.path not in _models:
            ignored = frozenset(folder.description().ignored_columns)
            size = OVERHEAD_BYTES + WORKING_COPIES * folder.size(ARRAYS)
            while _models and size + sum(kept.size for kept in _models.values()) > _capacity:
                _models.popitem(last=False)
            _models[folder.path] = Loaded(folder, load_model(folder), ignored, size)
        _models.move_to_end(folder.path)
        return _models[folder.path]


@cache
def _start_forgetting() -> None:
    threading.Thread(target=_forget_deleted, daemon=True).start()


def _forget_deleted() -> None:
    """Drop the patients' rows that a deleted version held, however busy or idle the process is."""
    while True:
        time.sleep(FORGET_SECONDS)
        with _lock, suppress(OSError):  # a shared folder may be away for a while
            deleted = [path for path in _models if not path.exists()]
            for path in deleted:
                del _models[path]
            if deleted:
                gc.collect()
