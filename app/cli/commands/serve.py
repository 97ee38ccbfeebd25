"""`refclass serve`, `backup` and `restore`: they work on the data folder and the database."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from refclass.app.cli.terminal import Failure, show

if TYPE_CHECKING:
    from refclass.app.operations.settings import Settings


def serve(
    host: Annotated[
        str, typer.Option(help="Any but loopback needs REFCLASS_API_KEYS.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
) -> None:
    """Run the service, with the settings in the REFCLASS_* variables."""
    from refclass.app.operations.keys import is_loopback
    from refclass.app.workers import launching

    with local_settings() as settings:
        if not settings.api_keys and not is_loopback(host):
            raise SystemExit(
                f"Set REFCLASS_API_KEYS to listen on {host}. With no keys, only loopback is safe."
            )
        dask = ["refclass.app.workers.dask_client"] if settings.dask_address else []
        launching.prepare(["refclass.app.cli.preload", *dask])
        gc.disable()  # until it serves: imports make no garbage
        from refclass.app.api import main

        main.serve(settings, host, port)


def backup(file: Annotated[Path, typer.Argument(help="A new file, such as backup.zip.")]) -> None:
    """Write all that the service keeps to one checked archive. The service may be running."""
    from refclass.app.store.backup import back_up

    root = _run(back_up, file)
    show([f"Backed up {root} to {file}, and checked it. It holds patients' rows: guard it."])


def restore(file: Annotated[Path, typer.Argument(help="What `refclass backup` wrote.")]) -> None:
    """Restore a backup into an empty data folder and an empty database."""
    from refclass.app.store.backup import restore

    show([f"Restored {file} into {_run(restore, file)}. Start the service."])


def _run(work: Callable[[str | None, Path, Path], None], file: Path) -> Path:
    """Return the data folder."""
    with local_settings() as settings:
        url = settings.database_url.get_secret_value() if settings.database_url else None
        try:
            work(url, settings.data_dir, file)
        except OSError as error:
            raise Failure(
                f"{error.filename or file}: {error.strerror}. Nothing was changed."
            ) from None
    return settings.data_dir


@contextmanager
def local_settings() -> Iterator["Settings"]:
    """Give the REFCLASS_* settings. What an operator can put right ends the command in one line."""
    # Imported here, or every other command would wait a second for the numerical libraries.
    from pydantic import ValidationError

    from refclass.app.operations.settings import Settings
    from refclass.app.schemas.errors import ServiceError

    try:
        yield Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        raise SystemExit(f"REFCLASS_{str(fault['loc'][0]).upper()}: {cause}.") from None
    except ServiceError as error:
        raise SystemExit(error.message) from None
    except OSError as error:
        if error.filename is None:
            raise SystemExit(f"The system refused: {error}.") from None
        cause = f"{error.filename}: {error.strerror}"
        raise SystemExit(f"Cannot use {cause}. Check REFCLASS_DATA_DIR.") from None
