"""The `refclass` command as a user runs it: in a folder, aimed at one service."""

import json
import os
import pty
import re
import signal
import subprocess
from contextlib import chdir, contextmanager, suppress

from typer.testing import CliRunner

from refclass.app.cli.main import cli
from tests.harness import PATIENCE, REFCLASS, clean_environment, until

OUTCOME = ("--target", "outcome", "--positive-label", "sick")


class Shell:
    """`run` spares the start of Python. Signals, pipes and terminals need `start`'s process."""

    def __init__(self, folder, url, **settings):
        self.folder, self.environment = folder, clean_environment(url=url, **settings)
        self._started = []
        for name in ("FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
            self.environment.pop(name, None)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """A test that fails must leave no job to hold up the next."""
        for process in self._started:
            with process:  # closes its pipes
                process.terminate()
                process.wait(PATIENCE)

    def start(self, *arguments, **streams):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        command = [REFCLASS, *map(str, arguments)]
        process = subprocess.Popen(
            command, cwd=self.folder, env=self.environment, text=True, **pipes
        )
        self._started.append(process)
        return process

    def run(self, *arguments, status=0, stdin=""):
        environment = dict.fromkeys(os.environ) | self.environment
        with chdir(self.folder):
            result = CliRunner().invoke(
                cli, list(map(str, arguments)), stdin, environment, catch_exceptions=False
            )
        assert result.exit_code == status, result.stderr
        return subprocess.CompletedProcess(arguments, status, result.stdout, result.stderr)

    def spawn(self, *arguments, status=0, stdin=""):
        """As `run`, in a process."""
        process = self.start(*arguments)
        out, err = process.communicate(stdin, PATIENCE)
        assert process.returncode == status, err
        return subprocess.CompletedProcess(arguments, status, out, err)

    def text(self, *arguments, **more):
        return self.run(*arguments, **more).stdout

    def json(self, *arguments, **more):
        return json.loads(self.text(*arguments, "--json", **more))

    def failure(self, *arguments, status=1, **more):
        """Return the cause, having checked that it is one line and all that was printed."""
        result = self.run(*arguments, status=status, **more)
        assert result.stdout == ""
        (line,) = result.stderr.splitlines()
        assert line.startswith("Error: ")
        return line

    def on_a_terminal(self, *arguments, typed="", columns=80, status=0, cue=None):
        """Return all that a terminal is sent. cue: a text, and what to do once it is shown."""
        self.environment |= {"TERM": "xterm", "COLUMNS": str(columns)}
        ours, theirs = pty.openpty()
        process = self.start(*arguments, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        os.write(ours, typed.encode())
        shown = b""
        with suppress(OSError):  # Linux reports a closed terminal as an error
            while block := os.read(ours, 4096):
                shown += block
                if cue and cue[0].encode() in shown:
                    cue, act = None, cue[1]
                    act()
        os.close(ours)
        assert process.wait(PATIENCE) == status, shown
        return shown.decode()

    def save(self, table, name="table.csv", **options):
        table.to_csv(self.folder / name, index=False, **options)
        return name


class Demo:
    """`refclass demo` on a free port, with its temporary files under `folder`."""

    def __init__(self, folder, program=REFCLASS, **settings):
        self.temporary, self._log = folder / "temporary", folder / "demo.log"
        self.temporary.mkdir()
        environment = clean_environment(**settings) | {"TMPDIR": str(self.temporary)}
        environment.pop("PYTHONPATH", None)
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [program, "demo", "--port", "0"],
                cwd=folder,
                env=environment,
                stdout=log,
                stderr=log,
            )

    @property
    def output(self):
        return self._log.read_text()

    @property
    def url(self):
        return re.search(r"The page: +(\S+)/", self.output)[1]

    @contextmanager
    def serving(self):
        try:
            until(lambda: "Serving until" in self.output or self.process.poll() is not None, 300)
            assert self.process.poll() is None, self.output
            yield self
        finally:
            self.process.send_signal(signal.SIGTERM)
            self.process.wait(PATIENCE)
