"""The largest and the smallest tables that the service takes."""

from refclass.core.notices import InputError

MAX_ROWS = 5_000_000  # blank ones too; one column at a time must fit in memory, as text
MAX_COLUMNS = 5_000
MAX_ROW_CELLS = 16_384  # blank ones too, of which a spreadsheet may write this many
MAX_CELLS = 100_000_000  # 800 MB as numbers; twice 100,000 rows by 500 columns
MAX_UNPACKED_BYTES = 2**30  # workbooks and Parquet can unpack to thousands of times their size
MAX_WORKBOOK_INDEX_BYTES = 2**26  # its texts and styles are held whole, at many times this size
MAX_ROW_CHARACTERS = 2_000_000  # 400 for each of the most columns
MAX_HEADER_ROW = 10_000
MAX_NAME_CHARACTERS = 1_000  # room for a survey's question; names travel in every answer
MAX_LEVELS = 1_000  # each level is a feature of its own
MAX_ENCODED_CELLS = 200_000_000  # rows times features, once the levels are spread out

MIN_ROWS = 20  # below this, no out-of-fold figure means anything
MIN_EACH_OUTCOME = 3  # so that a training fold still holds two


def check_limit(amount: int, limit: int, what: str) -> None:
    """Refuse a file that has more than `limit` of `what`."""
    if amount > limit:
        message = f"The file has more than {limit:,} {what}, which is the limit. Send a part of it."
        raise InputError("too_large", message, "file")


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table that is too long, too wide, or too much of both."""
    check_limit(rows, MAX_ROWS, "rows")
    check_limit(columns, MAX_COLUMNS, "columns")
    check_limit(rows * columns, MAX_CELLS, "cells")


def check_unpacked(size: int) -> None:
    check_limit(size, MAX_UNPACKED_BYTES, "bytes when unpacked")
