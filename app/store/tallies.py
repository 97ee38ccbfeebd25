"""Counts of a version's answers, and of their patients in the training bins, in blocks.

A block holds consecutive patients of one day. The newest blocks are small, so that a sudden change
stands out, and blocks are joined as they age, so that a day of any size comes to few rows.
"""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection, bindparam, delete, insert, select

from refclass.app.store.schema import tallies
from refclass.core.data.arrays import Ints

SMALLEST = 25  # patients
AGE_SHARE = 0.4  # a block grows to this share of the patients who came after it
JOINABLE = 48  # of the newest blocks, which by then hold tens of millions of patients

# Every group of answers runs these, so they are built once.
_OWN = (tallies.c.ledger == bindparam("ledger"), tallies.c.version == bindparam("version"))
_NEWEST = (
    select(tallies.c.number, tallies.c.day, tallies.c.patients)
    .where(*_OWN)
    .order_by(tallies.c.number.desc())
    .limit(JOINABLE)
)
_RUN = (*_OWN, tallies.c.number.between(bindparam("first"), bindparam("last")))
_BLOCK = (tallies.c.day, tallies.c.patients, tallies.c.flagged, tallies.c.counts, tallies.c.repeats)
_READ_RUN = select(*_BLOCK).where(*_RUN)
_DROP_RUN = delete(tallies).where(*_RUN)


@dataclass(frozen=True)
class Block:
    day: int
    patients: int
    flagged: int
    """How many were predicted positive."""
    packed: bytes
    """The count in each slot, up to the last that has any."""
    repeats: int = 0
    """Answers that repeat an earlier one for their encounter. No other count has them."""


def pack(counts: Ints) -> bytes:
    return zlib.compress(counts.astype("<u4").tobytes(), 1)


def total(blocks: Iterable[Block], slots: int = 0) -> Ints:
    """Return the blocks' count in each of at least so many slots."""
    parts = [np.frombuffer(zlib.decompress(block.packed), "<u4") for block in blocks]
    counts = np.zeros(max([slots, *map(len, parts)]), dtype=np.int64)
    for part in parts:
        counts[: len(part)] += part
    return counts


def add_blocks(connection: Connection, ledger: int, version: int, blocks: Sequence[Block]) -> None:
    """Append blocks, the oldest first, and join those that have aged."""
    own = {"ledger": ledger, "version": version}
    stored = connection.execute(_NEWEST, own).all()
    fresh = dict(enumerate(blocks, start=stored[0].number + 1 if stored else 0))
    heads = [(number, block.day, block.patients) for number, block in reversed(fresh.items())]
    for numbers in runs([*heads, *map(tuple, stored)]):
        parts = [fresh[number] for number in numbers if number in fresh]
        if not parts and len(numbers) == 1:
            continue
        if len(parts) < len(numbers):
            run = own | {"first": numbers[-1], "last": numbers[0]}
            parts += [Block(*row) for row in connection.execute(_READ_RUN, run)]
            connection.execute(_DROP_RUN, run)
        block = joined(parts)
        row = dict(zip((column.name for column in _BLOCK), vars(block).values(), strict=True))
        connection.execute(insert(tallies), own | row | {"number": numbers[-1]})


def joined(blocks: Sequence[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    patients, flagged = sum(one.patients for one in blocks), sum(one.flagged for one in blocks)
    repeats = sum(one.repeats for one in blocks)
    return Block(blocks[0].day, patients, flagged, pack(total(blocks)), repeats)


def runs(heads: Iterable[tuple[int, int, int]]) -> list[list[int]]:
    """Group blocks' (number, day, patients), newest first, into the numbers of those to join."""
    found: list[list[int]] = []
    newer = size = 0
    run_day = None
    for number, day, patients in heads:
        if day == run_day and size + patients <= max(SMALLEST, AGE_SHARE * newer):
            found[-1].append(number)
            size += patients
        else:
            found.append([number])
            newer, size, run_day = newer + size, patients, day
    return found


def read_blocks(connection: Connection, ledger: int, version: int) -> list[Block]:
    """Return a version's blocks, the newest first."""
    query = select(*_BLOCK).where(*_OWN).order_by(tallies.c.number.desc())
    rows = connection.execute(query, {"ledger": ledger, "version": version})
    return [Block(*row) for row in rows]
