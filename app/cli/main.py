"""The `refclass` command."""

import errno
import signal
from contextlib import suppress
from typing import Any, NoReturn

import typer
from typer.core import TyperGroup

from refclass.app.cli.commands.datasets import datasets
from refclass.app.cli.commands.demo import demo
from refclass.app.cli.commands.evaluations import evaluate, evaluations
from refclass.app.cli.commands.hook import hook
from refclass.app.cli.commands.jobs import jobs
from refclass.app.cli.commands.models import models, report
from refclass.app.cli.commands.monitor import ledger, monitor, outcomes
from refclass.app.cli.commands.predict import predict, score
from refclass.app.cli.commands.serve import backup, restore, serve
from refclass.app.cli.commands.train import revise, robust_train, train
from refclass.app.cli.options import Commands
from refclass.app.cli.progress import handled_by
from refclass.app.cli.terminal import Failure, Misuse, note


class _Guarded(TyperGroup):
    """Whatever a user can put right ends in one line, with no traceback."""

    def invoke(self, ctx: Any) -> Any:
        try:
            with handled_by(signal.default_int_handler):
                return super().invoke(ctx)
        except Misuse as misuse:
            _fail(f"{misuse} See --help.", 2)
        except Failure as failure:
            _fail(str(failure))
        except typer.TyperException as error:
            said = error.format_message()
            _fail(f"{said}{'' if said.endswith(('.', '?')) else '.'} See --help.", error.exit_code)
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise  # Typer ends quietly, as `| head` expects
            _fail(f"{error.filename or 'Cannot go on'}: {error.strerror or error}.")


def _fail(message: str, status: int = 1) -> NoReturn:
    with suppress(OSError):
        note(f"Error: {message}", "red")
    raise typer.Exit(status)


cli = Commands(
    cls=_Guarded, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
MAKING = (demo, serve, train, robust_train, revise)
USING = (predict, score, evaluate, report, monitor, outcomes)
for command in (*MAKING, *USING, backup, restore):
    cli.command()(command)
for group in (models, evaluations, jobs, datasets, hook, ledger):
    cli.add_typer(group)


@cli.callback()
def main() -> None:
    """Explainable clinical prediction.

    All commands but demo, serve, backup and restore talk to a running service, at REFCLASS_URL and
    with the key in REFCLASS_API_KEY.
    """
