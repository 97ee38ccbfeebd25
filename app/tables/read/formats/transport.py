"""Whether a SAS transport file is whole. Its reader takes as many rows as there happen to be.

The format is records of 80 bytes, and the last is padded with spaces. Version 8 counts its rows.
"""

import mmap
from pathlib import Path

from refclass.core.notices import InputError

_RECORD = 80
_HEADER = b"HEADER RECORD*******"


def check_transport(path: Path, row_bytes: int) -> None:
    """Refuse a file that stops within a record or a row, lacks rows, or holds a second table."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        start = content.find(_HEADER + b"OBS") + _RECORD
        if content.find(_HEADER + b"MEMB", start) >= 0:
            message = "The transport file holds several tables. Export the one that you need."
            raise InputError("unreadable_file", message, "file")
        rows, rest = divmod(len(content) - start, max(row_bytes, 1))
        stated = content[start - 32 : start - 17].strip()
        lacks_rows = stated.isdigit() and int(stated) > rows
        if len(content) % _RECORD or content[len(content) - rest :].strip(b" \0") or lacks_rows:
            raise cut_short(rows)


def cut_short(rows: int) -> InputError:
    message = f"The file was cut short or is damaged: it stops after row {rows:,}. Export it again."
    return InputError("unreadable_file", message, "file")
