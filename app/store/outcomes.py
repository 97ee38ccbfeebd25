"""Outcomes, each linked to the first answer that a version gave for its encounter."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import Connection, Select, delete, insert, select

from refclass.app.store.database import Database, time_of
from refclass.app.store.ledgers import day_of, is_on, ledger_off
from refclass.app.store.schema import entries, outcome_days, outcomes
from refclass.app.store.tallies import Block, read_blocks
from refclass.core.data.arrays import Bools, Floats, Ints

LINKED_AT_ONCE = 500  # in one transaction, so that no answer waits long for the write lock

IsPositive = Callable[[int, str], bool | None]
"""Whether a label is a version's positive one. None if it is neither of that version's."""


@dataclass(frozen=True)
class Pairs:
    """Risks with their outcomes."""

    days: Ints
    risks: Floats
    outcome: Bools


@dataclass(frozen=True)
class OutcomeDay:
    day: int
    outcomes: int
    positives: int
    expected: float
    """The sum of their risks."""


@dataclass(frozen=True)
class History:
    """What a ledger holds of one version, in a size that does not grow with its entries."""

    blocks: list[Block]
    """The newest first."""
    outcome_days: list[OutcomeDay]
    latest: Pairs
    """The newest first."""
    sample: Pairs


class Outcomes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def link(self, ledger: int, labels: Mapping[bytes, str], is_positive: IsPositive) -> int:
        """Give references their labels, in place of any before. Return how many are known."""
        references, matched = sorted(labels), 0
        for start in range(0, len(references), LINKED_AT_ONCE):
            some = references[start : start + LINKED_AT_ONCE]
            with self._database.writing() as connection:
                if not is_on(connection, ledger):
                    raise ledger_off()
                links = [
                    link | {"label": label, "positive": positive}
                    for link in _first_answers(connection, ledger, some)
                    for label in [labels[link["reference"]]]
                    if (positive := is_positive(link["version"], label)) is not None
                ]
                unlink(connection, ledger, some)
                if links:
                    connection.execute(insert(outcomes), links)
                    _count(connection, ledger, links, 1)
            matched += len({link["reference"] for link in links})
        return matched

    def history(self, ledger: int, version: int, latest: int, sampled: int) -> History:
        """Return a version's counts, with up to so many of its latest outcomes and of all."""
        pairs = select(outcomes.c.day, outcomes.c.risk, outcomes.c.positive).where(
            outcomes.c.ledger == ledger, outcomes.c.version == version
        )
        days = select(*list(outcome_days.c)[2:]).where(
            outcome_days.c.ledger == ledger, outcome_days.c.version == version
        )
        with self._database.reading() as connection:
            sums = [OutcomeDay(*row) for row in connection.execute(days)]
            newest = pairs.order_by(outcomes.c.entry.desc())
            # The order of keyed hashes is a random one.
            too_many = sum(day.outcomes for day in sums) > sampled
            sample = pairs.order_by(outcomes.c.reference) if too_many else newest
            return History(
                read_blocks(connection, ledger, version),
                sums,
                _pairs(connection, newest.limit(latest)),
                _pairs(connection, sample.limit(sampled)),
            )


def unlink(connection: Connection, ledger: int, references: Sequence[bytes]) -> None:
    own = (outcomes.c.ledger == ledger, outcomes.c.reference.in_(references))
    if links := connection.execute(select(outcomes).where(*own)).mappings().all():
        connection.execute(delete(outcomes).where(*own))
        _count(connection, ledger, links, -1)


def _first_answers(
    connection: Connection, ledger: int, references: Sequence[bytes]
) -> Iterable[dict[str, Any]]:
    query = select(entries.c.id, entries.c.reference, entries.c.version, entries.c.risk).where(
        entries.c.ledger == ledger, entries.c.reference.in_(references)
    )
    first = {}
    for entry, reference, version, risk in sorted(connection.execute(query), reverse=True):
        link = {"ledger": ledger, "reference": reference, "version": version, "entry": entry}
        first[reference, version] = link | {"day": day_of(time_of(entry)), "risk": risk}
    return first.values()


def _count(
    connection: Connection, ledger: int, links: Iterable[Mapping[Any, Any]], sign: int
) -> None:
    """Add links to the sums of their days, or take them away."""
    sums: dict[tuple[int, int], Floats] = defaultdict(lambda: np.zeros(3))
    for link in links:
        sums[link["version"], link["day"]] += (sign, sign * link["positive"], sign * link["risk"])
    own = (outcome_days.c.ledger == ledger, outcome_days.c.day.in_({day for _, day in sums}))
    for _, version, day, *before in connection.execute(select(outcome_days).where(*own)):
        sums[version, day] += before
    connection.execute(delete(outcome_days).where(*own))
    rows = [
        {"ledger": ledger, "version": version}
        | vars(OutcomeDay(day, int(linked), int(positives), float(expected)))
        for (version, day), (linked, positives, expected) in sums.items()
        if linked > 0
    ]
    if rows:
        connection.execute(insert(outcome_days), rows)


def _pairs(connection: Connection, query: Select[Any]) -> Pairs:
    days, risks, outcome = list(zip(*connection.execute(query).all(), strict=True)) or ((), (), ())
    return Pairs(np.array(days, int), np.array(risks, float), np.array(outcome, bool))
