"""Run the benchmarks of docs/benchmarks.md, and put their output into that page."""

import os
import re
import subprocess
import sys
from pathlib import Path

from benchmarks.tables import data_parser

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/benchmarks.md"
BLOCK = re.compile(r"<!-- benchmarks\.(\w+)(.*?) -->\n(.*?)<!-- end -->", re.DOTALL)
SETTINGS = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONWARNINGS": "ignore"}


def output_of(name: str, arguments: list[str], data: Path | None) -> str:
    folder = [str(data.resolve())] if data else []
    given = [part for word in arguments for part in (folder if word == "DATA" else [word])]
    command = [sys.executable, "-m", f"benchmarks.{name}", *given]
    print(*command[2:], file=sys.stderr)
    return subprocess.check_output(command, cwd=ROOT, env=os.environ | SETTINGS, text=True)


def main() -> None:
    blocks = list(BLOCK.finditer(PAGE.read_text()))
    parser = data_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=sorted({block[1] for block in blocks}))
    args = parser.parse_args()
    for block in blocks:
        if block[1] in (args.only or [block[1]]):
            output = output_of(block[1], block[2].split(), args.data).strip()
            fresh = f"<!-- benchmarks.{block[1]}{block[2]} -->\n{output}\n<!-- end -->"
            PAGE.write_text(PAGE.read_text().replace(block[0], fresh))


if __name__ == "__main__":
    main()
