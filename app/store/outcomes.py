"""Outcomes, each linked to the first answer that a version gave for its encounter."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, and_, delete, insert, select

from refclass.app.store.database import Records, first_id_at, time_of
from refclass.app.store.ledgers import DAY, day_of, is_on, ledger_off
from refclass.app.store.references import Hasher
from refclass.app.store.schema import entries, outcome_days, outcomes
from refclass.app.store.tallies import Block, read_blocks
from refclass.core.data.arrays import Floats, Ints
from refclass.core.data.outcome import COMPETING, EVENT

LINKED_AT_ONCE = 500  # in one transaction, so that no answer waits long for the write lock

UNKNOWN = -1

Meaning = Callable[[int, str], int | None]
"""What a label is to a version: `EVENT`, `COMPETING` or `CENSORED`. None if it is not its label."""

_ANSWERS = (
    select(
        *entries.c["id", "reference", "risk"], *outcomes.c["entry", "positive", "competing", "time"]
    )
    .outerjoin_from(
        entries,
        outcomes,
        and_(*(entries.c[name] == outcomes.c[name] for name in ("ledger", "reference", "version"))),
    )
    .where(entries.c.reference.is_not(None))
)


@dataclass(frozen=True, slots=True)
class Reported:
    label: str
    time: float | None = None
    """The follow-up, from the answer, for a model of the time to an event."""


@dataclass(frozen=True)
class Encounters:
    """Answers that have a reference, one for each, and the newest first."""

    days: Ints
    risks: Floats
    ends: Ints
    """`UNKNOWN` where no outcome has come. Of two labels, the negative one is `CENSORED`."""
    times: Floats
    """NaN where there is none."""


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
    latest: Encounters
    sample: Encounters


class Outcomes(Records):
    def link(
        self, ledger: int, hashed: Hasher, reported: Mapping[str, Reported], meaning: Meaning
    ) -> tuple[int, int]:
        """Give references their outcomes, in place of any before.

        Return how many were matched, and how many could be an encounter's or a patient's.
        """
        references, matched, ambiguous = list(reported), 0, 0
        for start in range(0, len(references), LINKED_AT_ONCE):
            some = references[start : start + LINKED_AT_ONCE]
            with self._database.writing() as connection:
                if not is_on(connection, ledger):
                    raise ledger_off()
                found = hashed.find(connection, ledger, some)
                by_hash = {own: reported[one] for own, one in zip(found, some, strict=True) if own}
                links = [
                    link
                    | asdict(outcome)
                    | {"positive": end == EVENT, "competing": end == COMPETING}
                    for link in _first_answers(connection, ledger, list(by_hash))
                    for outcome in [by_hash[link["reference"]]]
                    if (end := meaning(link["version"], outcome.label)) is not None
                ]
                unlink(connection, ledger, list(by_hash))
                if links:
                    connection.execute(insert(outcomes), links)
                    _count(connection, ledger, links, 1)
            linked = {link["reference"] for link in links}
            matched += sum(reference in linked for reference in found)
            ambiguous += found.count(None)
        return matched, ambiguous

    def history(self, ledger: int, version: int, latest: int, sampled: int) -> History:
        """Return a version's counts, with up to so many of its latest answers and of all."""
        own = outcomes.c.ledger == ledger, outcomes.c.version == version
        days = select(*list(outcome_days.c)[2:]).where(
            outcome_days.c.ledger == ledger, outcome_days.c.version == version
        )
        answers = _ANSWERS.where(entries.c.ledger == ledger, entries.c.version == version)
        with self._database.reading() as connection:
            blocks = read_blocks(connection, ledger, version)
            sums = [OutcomeDay(*row) for row in connection.execute(days)]
            if not (blocks and sums):
                return History(blocks, sums, _encounters([]), _encounters([]))
            since = entries.c.id >= first_id_at(min(block.day for block in blocks) * DAY)
            newest = answers.where(since).order_by(entries.c.id.desc())
            if sum(block.patients + block.repeats for block in blocks) <= sampled:
                every = _encounters(connection.execute(newest))
                return History(blocks, sums, every, every)
            # Cases are often reported at once, so the latest complete answers end at a non-case.
            last = select(outcomes.c.entry).where(*own, ~outcomes.c.positive)
            until = connection.scalar(last.order_by(outcomes.c.entry.desc()).limit(1))
            recent = newest.where(entries.c.id <= until) if until else newest
            shuffled = answers.order_by(entries.c.reference)  # keyed hashes are in random order
            drawn = (recent.limit(latest), shuffled.limit(sampled))
            return History(blocks, sums, *(_encounters(connection.execute(one)) for one in drawn))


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


def _encounters(rows: Iterable[Row[Any]]) -> Encounters:
    """rows: of `_ANSWERS`. An encounter's first answer stands for it."""
    first = {}
    for entry, reference, risk, linked, positive, competing, time in sorted(map(tuple, rows)):
        if reference not in first and linked in (None, entry):
            end = UNKNOWN if linked is None else COMPETING if competing else int(positive)
            first[reference] = day_of(time_of(entry)), risk, end, time
    days, risks, ends, times = np.array([*first.values()], float).reshape(-1, 4)[::-1].T
    return Encounters(days.astype(int), risks, ends.astype(int), times)
