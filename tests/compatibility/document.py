"""The committed OpenAPI document. `make openapi` runs this to bring it up to date."""

import json
import sys
from pathlib import Path

from refclass.app.api.main import create_app
from refclass.app.operations.settings import Settings
from tests.compatibility.breaks import breaks

COMMITTED = Path(__file__).parents[2] / "openapi.json"


def committed():
    return json.loads(COMMITTED.read_text(encoding="utf-8"))


if __name__ == "__main__":
    current = create_app(Settings()).openapi()
    if found := breaks(committed(), current):
        sys.exit("\n".join(["These changes would break released clients:", *found]))
    COMMITTED.write_text(json.dumps(current, indent=1, ensure_ascii=False) + "\n", "utf-8")
