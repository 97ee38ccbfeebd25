"""What CDS Hooks calls leave: cards' feedback and spent tokens. Neither leads to any person."""

import hashlib
from collections.abc import Sequence

from sqlalchemy import delete, func, insert, select

from refclass.app.schemas.cds import CardFeedback
from refclass.app.schemas.errors import Unauthenticated
from refclass.app.schemas.hooks import CardCounts
from refclass.app.store.database import Database, Records, now
from refclass.app.store.schema import feedback, spent_tokens, versions


class Feedback(Records):
    def add(self, name: str, items: Sequence[CardFeedback]) -> None:
        """Keep each card's latest outcome, in whatever order and however often they arrive."""
        rows = {
            item.card.lower(): {"outcome": item.outcome, "at": item.outcome_timestamp.timestamp()}
            for item in sorted(items, key=lambda item: item.outcome_timestamp)
        }
        own = feedback.c.name == name
        with self._database.writing() as connection:
            if not connection.execute(select(versions).where(versions.c.name == name)).first():
                return  # the model was deleted meanwhile
            for old in connection.execute(select(feedback).where(own, feedback.c.card.in_(rows))):
                if old.at > rows[old.card]["at"]:
                    del rows[old.card]
            if rows:
                connection.execute(delete(feedback).where(own, feedback.c.card.in_(rows)))
                fresh = [{"name": name, "card": card, **row} for card, row in rows.items()]
                connection.execute(insert(feedback), fresh)

    def counts(self, name: str) -> CardCounts:
        query = select(feedback.c.outcome, func.count()).group_by(feedback.c.outcome)
        found = {row[0]: row[1] for row in self._database.rows(query.filter_by(name=name))}
        return CardCounts(accepted=found.get("accepted", 0), overridden=found.get("overridden", 0))


GRACE_SECONDS = 3600  # a replica whose clock is behind takes a token for that much longer


def spend(database: Database, digest: str, expires: float, delivery: str | None = None) -> None:
    """Record a token's use, or refuse its second.

    delivery: a proxy's name for the request. Its retry on another replica is the same use.
    """
    uses = [digest]
    if delivery:
        uses.append(hashlib.sha256(f"{digest} {delivery}".encode()).hexdigest())
    with database.writing() as connection:
        spent = connection.scalars(
            select(spent_tokens.c.digest).where(spent_tokens.c.digest.in_(uses))
        ).all()
        if len(spent) == 2:
            return
        if spent:
            message = "This token's jti has been used. Sign a token for each request."
            raise Unauthenticated("token_replayed", message)
        forgotten = now(connection) - GRACE_SECONDS
        connection.execute(delete(spent_tokens).where(spent_tokens.c.expires < forgotten))
        connection.execute(
            insert(spent_tokens), [{"digest": use, "expires": expires} for use in uses]
        )
