"""`refclass backup` and `refclass restore`, which work on the data folder and the database."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from refclass.app.cli.commands.serve import local_settings
from refclass.app.cli.failure import Failure
from refclass.app.cli.terminal import say


def backup(file: Annotated[Path, typer.Argument(help="A new file, such as backup.zip.")]) -> None:
    """Write all that the service keeps to one checked archive. The service may be running."""
    from refclass.app.store.backup import back_up

    root = _run(back_up, file)
    say(f"Backed up {root} to {file}, and checked it. It holds patients' rows: guard it.")


def restore(file: Annotated[Path, typer.Argument(help="What `refclass backup` wrote.")]) -> None:
    """Restore a backup into an empty data folder and an empty database."""
    from refclass.app.store.backup import restore

    say(f"Restored {file} into {_run(restore, file)}. Start the service.")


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
