"""Independent tasks, on whichever joblib backend the caller has chosen."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")


def fan_out(work: Callable[..., Result], tasks: Iterable[tuple[Any, ...]]) -> Iterator[Result]:
    """Yield `work(*task)` for each task, in order, with the same bits on every backend."""
    return Parallel(return_as="generator")(delayed(_run)(work, *task) for task in tasks)


def one_thread() -> AbstractContextManager[Any]:
    """A matrix product's last bits depend on how many threads share it."""
    return _controller().limit(limits=1)


def _run(work: Callable[..., Result], *arguments: Any) -> Result:
    with one_thread():
        return work(*arguments)


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
