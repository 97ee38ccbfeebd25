"""REDCap exports 0 for every checkbox of a form that nobody opened. Those are blanks, not "no"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from refclass.app.tables.stored import Block, trimmed
from refclass.core.data.arrays import Bools
from refclass.core.data.cautions import rows_warning
from refclass.core.notices import Notice

# Each in the export of raw codes, and in that of labels.
_STATUS = re.compile(r".+_complete|Complete\?(_\d+)?")
_CHECKBOX = re.compile(r".+___\w+|.*\(choice=.*\)(_\d+)?")
_OF_NO_FORM = re.compile(
    r"redcap_\w+|\w+_timestamp|(Event Name|Repeat Instrument|Repeat Instance|Data Access Group"
    r"|Survey Identifier|Survey Timestamp)(_\d+)?"
)
_INCOMPLETE, _UNTICKED = ("0", "0.0", "Incomplete", ""), ("0", "0.0", "Unchecked", "")


@dataclass(frozen=True)
class _Form:
    status: int
    checkboxes: list[int]
    others: list[int]


def without_unopened_forms(
    names: Sequence[str], blocks: Iterator[Block], warnings: list[Notice]
) -> Iterator[Block]:
    """Yield the blocks, with blank checkboxes where a form is incomplete and holds nothing."""
    forms = list(_forms(names))
    lines: set[int] = set()
    for block in blocks:
        columns = list(block.columns)
        for form in forms:
            boxes = [columns[at] for at in form.checkboxes]
            unopened = np.logical_and.reduce(
                [
                    _among(columns[form.status], _INCOMPLETE),
                    *(_among(cells, _UNTICKED) for cells in boxes),
                    *(_among(columns[at], ("",)) for at in form.others),
                    ~_among(boxes[0], ("",)),
                ]
            )
            lines.update(block.lines[unopened].tolist())
            for at, cells in zip(form.checkboxes, boxes, strict=True):
                columns[at] = pc.if_else(unopened, pa.scalar("", cells.type), cells)
        yield replace(block, columns=columns)
    text = "{rows} a REDCap form that was never opened{first}. Its checkboxes were read as blank."
    warnings += rows_warning("unopened_forms", text, lines, rows=("row has", "rows have"))


def _forms(names: Sequence[str]) -> Iterator[_Form]:
    """A form's fields stand together, and its status follows. The first column is the record's."""
    fields: list[int] = []
    for at, name in enumerate(names):
        if _STATUS.fullmatch(name):
            if boxes := [field for field in fields if _CHECKBOX.fullmatch(names[field])]:
                yield _Form(at, boxes, sorted({*fields} - {*boxes, 0}))
            fields = []
        elif not _OF_NO_FORM.fullmatch(name):
            fields.append(at)


def _among(cells: pa.Array, texts: tuple[str, ...]) -> Bools:
    return pc.is_in(trimmed(cells), pa.array(texts, cells.type)).to_numpy(zero_copy_only=False)
