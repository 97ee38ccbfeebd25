"""The models that a worker process keeps in memory."""

from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path

from refclass.app.schemas.descriptions import DESCRIPTION, Description
from refclass.app.settings import MEGABYTE
from refclass.app.store.folders import Folder
from refclass.app.store.model_files import ARRAYS, load_model
from refclass.core.model import Model

WORKING_COPIES = 3  # a model in use holds about this many times its stored arrays
OVERHEAD_BYTES = MEGABYTE // 4


@dataclass(frozen=True)
class Loaded:
    model: Model
    ignored_columns: frozenset[str]
    size: int


class _Cache:
    """Keyed by folder, which no two versions ever share. The least recently used goes first."""

    def __init__(self) -> None:
        self.models: OrderedDict[Path, Loaded] = OrderedDict()
        self.capacity = 0


_cache = _Cache()


def set_capacity(megabytes: int) -> None:
    """Keep this much. The model in use stays, whatever its size."""
    _cache.capacity = megabytes * MEGABYTE


def load(folder: Folder) -> Loaded:
    models = _cache.models
    if folder.path not in models:
        ignored = frozenset(folder.read(DESCRIPTION, Description).ignored_columns)
        size = OVERHEAD_BYTES + WORKING_COPIES * folder.size(ARRAYS)
        while models and size + sum(kept.size for kept in models.values()) > _cache.capacity:
            models.popitem(last=False)
        models[folder.path] = Loaded(load_model(folder), ignored, size)
    models.move_to_end(folder.path)
    return models[folder.path]


def forget_deleted() -> None:
    """Drop the patients' rows that a deleted version held."""
    for path in [path for path in _cache.models if not path.exists()]:
        del _cache.models[path]
