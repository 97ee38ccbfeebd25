"""A ledger's entries: one for each answer, with nothing of the patient's values."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from sqlalchemy import Connection, Row, and_, delete, insert, select

from refclass.app.schemas.errors import Conflict
from refclass.app.store.database import Database, Records, time_of
from refclass.app.store.ledgers import day_of, is_on
from refclass.app.store.outcomes import unlink
from refclass.app.store.references import AMBIGUOUS, Hasher
from refclass.app.store.schema import entries, outcomes
from refclass.app.store.tallies import SMALLEST, Block, add_blocks, pack

PAGE_ROWS = 2_000
REMEMBERED = 100_000  # answers, by which a repeat is known with no query

_WITH_OUTCOMES = (
    select(entries, outcomes.c.label)
    .outerjoin(
        outcomes, and_(outcomes.c.ledger == entries.c.ledger, outcomes.c.entry == entries.c.id)
    )
    .order_by(entries.c.id)
)


@dataclass(frozen=True)
class Entry:
    ledger: int
    id: str
    """From `new_id`, so it also gives the time."""
    key: str | None
    version: int
    risk: float
    prediction: str
    rule_columns: Sequence[str]
    warnings: Sequence[str]
    reference: bytes | None
    """The keyed hash."""
    delivery: bytes | None = None
    """The same for each try of one request, if a proxy said which request it is."""


@dataclass(frozen=True)
class Answered:
    """An entry, and what is kept only as counts."""

    entry: Entry
    flagged: bool
    slots: bytes
    """`Bins.slots` of the patient's cells."""


class Entries(Records):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._recent: OrderedDict[int, None] = OrderedDict()
        """The digests of the answers that this process has counted, the latest last."""

    def add(self, answers: Sequence[Answered]) -> None:
        """Commit entries with their counts, but not those of a retry, or of a ledger now off."""
        seen: set[int] = set()

        def is_repeat(answer: Answered) -> bool:
            entry = answer.entry
            if entry.reference is None:
                return False
            digest = hash((entry.ledger, entry.version, entry.reference, entry.risk, answer.slots))
            is_known = digest in seen or digest in self._recent
            seen.add(digest)
            return is_known

        with self._database.writing() as connection:
            by_version = defaultdict(list)
            for answer in _undelivered(connection, answers):
                by_version[answer.entry.ledger, answer.entry.version].append(answer)
            for (ledger, version), group in by_version.items():
                if is_on(connection, ledger):
                    connection.execute(insert(entries), [vars(answer.entry) for answer in group])
                    add_blocks(connection, ledger, version, list(_blocks(group, is_repeat)))
        for digest in seen:
            self._recent[digest] = None
            self._recent.move_to_end(digest)
        while len(self._recent) > REMEMBERED:
            self._recent.popitem(last=False)

    def find(self, ledger: int, hashed: Hasher, reference: str) -> bytes:
        """Return the hash under which a reference's entries are, if it has any."""
        with self._database.reading() as connection:
            (found,) = hashed.find(connection, ledger, [reference])
        if found is None:
            raise Conflict("ambiguous_reference", AMBIGUOUS)
        return found

    def of_encounter(self, ledger: int, reference: bytes) -> Sequence[Row]:
        """Return a reference's entries, the oldest first, each with its outcome's `label`."""
        own = _WITH_OUTCOMES.where(entries.c.ledger == ledger, entries.c.reference == reference)
        return sorted(self._database.rows(own.order_by(None)), key=lambda row: row.id)

    def pages(self, ledger: int) -> Iterator[Sequence[Row]]:
        """Yield every entry, as `of_encounter` gives them. No connection is held between pages."""
        after = ""
        while True:
            page = _WITH_OUTCOMES.where(entries.c.ledger == ledger, entries.c.id > after)
            rows = self._database.rows(page.limit(PAGE_ROWS))
            yield rows
            if len(rows) < PAGE_ROWS:
                return
            after = rows[-1].id

    def erase(self, ledger: int, reference: bytes) -> int:
        """Remove a reference's entries and outcome, and return how many entries there were."""
        with self._database.writing() as connection:
            unlink(connection, ledger, [reference])
            own = (entries.c.ledger == ledger, entries.c.reference == reference)
            return connection.execute(delete(entries).where(*own)).rowcount


def _undelivered(connection: Connection, answers: Sequence[Answered]) -> Iterator[Answered]:
    """Yield the answers whose delivery is neither in the ledger nor earlier among these."""
    deliveries = {answer.entry.delivery for answer in answers} - {None}
    known: set[bytes] = set()
    if deliveries:
        ledgers = {answer.entry.ledger for answer in answers}
        own = entries.c.ledger.in_(ledgers), entries.c.delivery.in_(deliveries)
        known.update(connection.scalars(select(entries.c.delivery).where(*own)))
    for answer in answers:
        if answer.entry.delivery not in known:
            yield answer
        if answer.entry.delivery:
            known.add(answer.entry.delivery)


def _blocks(answers: Sequence[Answered], is_repeat: Callable[[Answered], bool]) -> Iterator[Block]:
    """A record system asks whenever a chart is opened. One patient must not pass for a crowd."""
    for day, group in groupby(answers, lambda answer: day_of(time_of(answer.entry.id))):
        same_day = list(group)
        for start in range(0, len(same_day), SMALLEST):
            part = same_day[start : start + SMALLEST]
            fresh = [one for one in part if not is_repeat(one)]
            counts = np.bincount(np.frombuffer(b"".join(one.slots for one in fresh), np.int32))
            flagged = sum(one.flagged for one in fresh)
            yield Block(day, len(fresh), flagged, pack(counts), len(part) - len(fresh))
