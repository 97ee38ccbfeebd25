"""What a Dask worker runs. The scheduler imports this too, so its own imports are light."""

import pickle
import threading
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_limits

from refclass.app.operations.logs import configure_logs
from refclass.app.workers.process import safe_error
from refclass.core.notices import InputError

DECISIVE = ("refclass", "numpy", "scipy", "scikit-learn", "pandas")  # a result's bits rest on these

# The BLAS limit belongs to the process, so its tasks take turns.
_turn = threading.Lock()


@dataclass(frozen=True)
class Parcel:
    """A pickled task or result. Dask prints what it carries, and must not see patients' values."""

    content: bytes = field(repr=False)


@cache
def software() -> dict[str, str]:
    """Return the versions that this process started with."""
    return {name: version(name) for name in DECISIVE}


def lacks(needed: dict[str, str], data_dir: Path) -> str | None:
    """Return why this worker cannot do the work of a replica with that software and folder."""
    for name, wanted in needed.items():
        if (found := software().get(name)) != wanted:
            return f"has {name} {found}, and the service has {wanted}. Install the same on both"
    try:
        next((data_dir / "datasets").iterdir(), None)
    except OSError:
        return f"cannot read the data folder. Mount it there at {data_dir}, for the same user"
    return None


def run(task: Parcel) -> Parcel:
    """Do a task. A failure is returned, since Dask would log its message."""
    outcome: object
    with _turn:
        try:
            _configure_logs_once()
            work = pickle.loads(task.content)
            with threadpool_limits(1):
                outcome = work()
        except InputError as error:
            outcome = error
        except Exception as error:
            outcome = safe_error(error)
    return Parcel(pickle.dumps(outcome, pickle.HIGHEST_PROTOCOL))


_configure_logs_once = cache(configure_logs)
