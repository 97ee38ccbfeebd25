"""JSON logs, one object a line on standard error."""

import logging
import traceback
import warnings
from pathlib import Path
from typing import Any

from pythonjsonlogger.json import JsonFormatter

log = logging.getLogger("refclass")


class _Formatter(JsonFormatter):
    def formatException(self, ei: Any) -> str:
        """Give the type and the frames. A library's message may quote a patient's value."""
        kind, _, trace = ei
        frames = (
            f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno}"
            for frame in traceback.extract_tb(trace)
        )
        return f"{getattr(kind, '__name__', kind)} at {' > '.join(frames)}"


def configure_logs() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        _Formatter(
            ["levelname", "message"],
            rename_fields={"levelname": "level", "message": "event"},
            reserved_attrs=[*vars(logging.makeLogRecord({})), "color_message"],
            timestamp=True,
        )
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    log.setLevel(logging.INFO)
    warnings.showwarning = _log_warning


def _log_warning(
    message: Warning | str, category: type[Warning], filename: str, lineno: int, *_: Any, **__: Any
) -> None:
    where = f"{Path(filename).name}:{lineno}"
    log.warning("python_warning", extra={"category": category.__name__, "where": where})
