"""Hold many clients on a route with `wrk`, which takes little of the cores that it shares."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

CLIENTS = 32
SCRIPT = """
local requests, sent = {}, 0
function init(args)
  for body in io.lines(args[1]) do
    table.insert(requests, wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body))
  end
end
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
function done(summary, latency)
  local e = summary.errors
  print(summary.requests, e.connect + e.read + e.write + e.status + e.timeout,
        summary.duration, latency:percentile(50), latency:percentile(99))
end
"""


@dataclass(frozen=True)
class Run:
    answers: int
    seconds: float
    median_ms: float
    slow_ms: float
    """The 99th percentile."""


def hold(url: str, bodies: Sequence[Any], seconds: int) -> Run:
    """Post these bodies in turn. Any request that fails ends the program."""
    with tempfile.TemporaryDirectory() as folder:
        script, lines = Path(folder, "post.lua"), Path(folder, "bodies.jsonl")
        script.write_text(SCRIPT)
        lines.write_text("\n".join(map(json.dumps, bodies)))
        options = ["-t1", f"-c{CLIENTS}", f"-d{seconds}s", "--timeout", "30s", "-s", str(script)]
        output = subprocess.check_output(["wrk", *options, url, "--", str(lines)], text=True)
    answers, errors, span, median, slow = map(float, output.splitlines()[-1].split())
    if errors:
        raise SystemExit(f"{errors:,.0f} requests to {url} failed.")
    return Run(int(answers), span / 1e6, median / 1e3, slow / 1e3)


def rate(runs: Sequence[Run]) -> float:
    return sum(run.answers for run in runs) / sum(run.seconds for run in runs)


def family(pid: int) -> list[psutil.Process]:
    """Return a process, and then its descendants."""
    return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]


def cpu_seconds(processes: Sequence[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)
