"""What clinicians did with cards. Nothing here leads to a patient or a clinician."""

from collections.abc import Sequence

from sqlalchemy import delete, func, insert, select

from refclass.app.schemas.cds import CardFeedback
from refclass.app.schemas.hooks import CardCounts
from refclass.app.store.database import Database
from refclass.app.store.schema import feedback, versions


class Feedback:
    def __init__(self, database: Database) -> None:
        self._database = database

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
        with self._database.reading() as connection:
            rows = connection.execute(query.where(feedback.c.name == name))
            found = {row[0]: row[1] for row in rows}
        return CardCounts(accepted=found.get("accepted", 0), overridden=found.get("overridden", 0))
