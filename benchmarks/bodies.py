"""Measure what the largest and the worst-shaped bodies cost other callers, and in memory.

python -m benchmarks.bodies

Each body goes to a service whose processes may each hold 2 GB, while another caller asks for one
patient after another. Linux only.
"""

import gzip
import json
import re
import resource
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.markdown import show
from tests.app.records.charts import HOOK, bundle, chart
from tests.cohort import PATIENT, cohort
from tests.harness import Server

CAP_BYTES = 2 * 2**30
MEGABYTE = 2**20
PATIENTS, COLUMNS = 2_000, 500
CARRIED = [f"extra_{at}" for at in range(COLUMNS - len(PATIENT))]  # known, but not learnt from


@dataclass(frozen=True)
class Body:
    name: str
    route: str
    content: bytes
    headers: dict[str, str] = field(default_factory=dict)


def compact(document: Any) -> bytes:
    return json.dumps(document, separators=(",", ":")).encode()


def batch(name: str, patients: Any) -> Body:
    return Body(name, "/predict/batch", compact({"model": "heart", "patients": patients}))


def tensors(name: str, names: list[str]) -> Body:
    sized = {"shape": [PATIENTS], "datatype": "FP32", "parameters": {"binary_data_size": 8_000}}
    header = compact({"inputs": [sized | {"name": one} for one in names]})
    values = np.full(PATIENTS * len(names), 60.1, "<f4").tobytes()
    headers = {"Inference-Header-Content-Length": str(len(header)), "Content-Encoding": "gzip"}
    return Body(name, "/v2/models/heart/infer", header + values, headers)


def bodies() -> Iterator[Body]:
    wide = PATIENT | dict.fromkeys(CARRIED, 1.5)
    yield batch("The largest batch", [wide] * PATIENTS)
    yield batch("A batch whose values are lists", [dict.fromkeys(wide, (1,))] * PATIENTS)
    yield batch("The same, within the limits", [dict.fromkeys(wide, (1000,) * 4)] * 135)
    unknown = [{f"u{row}_{at}": 1.5 for at in range(5_000)} for row in range(200)]
    yield batch("A million unknown columns", unknown)
    yield batch("One text of 30 MB", [PATIENT | {"ward": "icu " * 7_500_000}])
    yield tensors("The largest tensors, compressed", ["age", *CARRIED])
    yield tensors("Tensors of 8 million values, compressed", [f"u{at}" for at in range(4_000)])
    flags = {"shape": [PATIENTS], "datatype": "INT8", "data": [1] * PATIENTS}
    inputs = [flags | {"name": name} for name in ("creatinine", *CARRIED)]
    yield Body("Dense tensors, as JSON", "/v2/models/heart/infer", compact({"inputs": inputs}))
    nested = [one | {"shape": [PATIENTS, 1], "data": [[1]] * PATIENTS} for one in inputs]
    yield Body("The same, in nested lists", "/v2/models/heart/infer", compact({"inputs": nested}))
    patient, *results = chart()
    route = "/models/heart/risk-assessment"
    yield Body(
        "A large Bundle", route, compact(bundle(patient, *results * (30_000 // len(results))))
    )
    noted = [one | {"text": {"status": "generated", "div": "note " * 40}} for one in results]
    yield Body("The largest Bundle", route, compact(bundle(patient, *noted * 18_000)))
    faults = [1_000_000] * 240_000
    faulty = results[0] | {"component": faults}
    yield Body("A resource with 240,000 faults", route, compact(bundle(patient, faulty)))
    yield Body("A training with 240,000 faults", "/train", compact({"exclude": faults}))
    yield Body("A training with a million faults", "/train", compact({"exclude": [0] * 1_000_000}))


def memory(pids: list[int], kind: str) -> int:
    """Return these processes' resident bytes: `VmRSS` now, or `VmHWM` at their peaks."""
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid in pids)
    return sum(int(re.findall(rf"{kind}:\s+(\d+)", status)[0]) * 1024 for status in statuses)


def measure(server: Server, body: Body) -> dict[str, Any]:
    pids = [server.process.pid, *server.workers("prediction")]
    packed = "Content-Encoding" in body.headers
    content = gzip.compress(body.content, 1) if packed else body.content
    headers = body.headers | {"Content-Type": "application/json"}
    server.predict("heart", PATIENT)
    for pid in pids:
        resource.prlimit(pid, resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
        Path(f"/proc/{pid}/clear_refs").write_text("5")  # forget the peak so far
    before, waits = memory(pids, "VmRSS"), [0.0]
    with ThreadPoolExecutor(1) as sender, server.client() as http:
        sending = sender.submit(http.post, body.route, content=content, headers=headers)
        while not sending.done():
            began = time.perf_counter()
            server.predict("heart", PATIENT)
            waits.append(time.perf_counter() - began)
            time.sleep(0.02)
    grown, reply = memory(pids, "VmHWM") - before, sending.result()
    return {
        "Body": body.name,
        "MB, unpacked": len(body.content) / MEGABYTE,
        "Status": reply.status_code,
        "Seconds": reply.elapsed.total_seconds(),
        "Another's longest wait, s": max(waits),
        "Memory, in bodies": grown / len(body.content),
    }


def main() -> None:
    table = cohort().join(pd.DataFrame(1.5, cohort().index, CARRIED))
    rows = []
    with tempfile.TemporaryDirectory() as home:
        with Server(home) as server:
            server.train(server.upload(table), name="heart", features=list(PATIENT))
            server.call("PUT", "/models/heart/hook", json=HOOK)
        for body in bodies():
            with Server(home) as server:  # afresh, or memory that was freed would hide the growth
                rows.append(measure(server, body))
    show(pd.DataFrame(rows), 2)


if __name__ == "__main__":
    main()
