"""The code blocks of a page of the docs: running them, and checking the replies that it shows."""

import json
import re
import subprocess
import sys
from decimal import Decimal

from tests.harness import ROOT, TOOLS, clean_environment, with_programs

WILDCARD = "…"
USUAL_ADDRESS = re.compile(r"(?:http://)?(?:127\.0\.0\.1|localhost):8000")
# The names of code systems look like addresses, but nothing calls them.
ADDRESS = re.compile(r"https?://(?!loinc\.org|snomed\.info|unitsofmeasure\.org)\S+")
RECORDING_CURL = 'curl() { command curl -sS --fail-with-body --noproxy "*" "$@" | tee .reply; }'


def blocks(page):
    """Return the page's (language, code) pairs."""
    return re.findall(r"^```(\w*)\n(.*?)^```$", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def run_page(page, folder, url):
    """Run the `sh` blocks in one shell, then the `python` blocks in one interpreter.

    Returns what they printed, and each `json` block paired with the last reply to `curl` before it.
    """
    shell, python, shown = ["set -euo pipefail", RECORDING_CURL], [], []
    for language, written in blocks(page):
        code = USUAL_ADDRESS.sub(url, written)
        if language in ("sh", "python"):
            assert all(found.startswith(url) for found in ADDRESS.findall(code)), code
            (shell if language == "sh" else python).append(code)
        elif language == "json":
            shell.append(f"cp .reply .reply-{len(shown)}")
            shown.append(json.loads(code, parse_float=Decimal))
    environment = with_programs(TOOLS, clean_environment(url=url))
    printed = ""
    for program, parts in (("bash", shell), (sys.executable, python)):
        result = subprocess.run(
            [program, "-c", "\n".join(parts)],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert result.returncode == 0, result.stdout[-2000:] + result.stderr
        printed += result.stdout
    replies = [json.loads((folder / f".reply-{at}").read_text()) for at in range(len(shown))]
    return printed, list(zip(shown, replies, strict=True))


def abridges(shown, real):
    """Whether `shown` is `real`, but for rounding, omitted keys and items, and wildcards."""
    if shown == WILDCARD:
        return True
    if isinstance(shown, dict) and isinstance(real, dict):
        named = shown.keys() - {WILDCARD}
        return all(key in real and abridges(shown[key], real[key]) for key in named)
    if isinstance(shown, list) and isinstance(real, list):
        rest, named = iter(real), [item for item in shown if item != WILDCARD]
        in_order = all(any(abridges(item, other) for other in rest) for item in named)
        return in_order and bool(shown) == bool(real)
    if isinstance(shown, str) and isinstance(real, str):
        return bool(re.fullmatch(".*".join(map(re.escape, shown.split(WILDCARD))), real))
    if type(shown) in (int, Decimal) and type(real) in (int, float):
        return abs(Decimal(real) - shown) <= Decimal("0.51").scaleb(Decimal(shown).as_tuple()[2])
    return shown is real
