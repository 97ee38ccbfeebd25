"""The signed tokens that have been used, which all replicas share."""

import hashlib

from sqlalchemy import delete, insert, select

from refclass.app.schemas.errors import Unauthenticated
from refclass.app.store.database import Database
from refclass.app.store.schema import spent_tokens

GRACE_SECONDS = 3600  # a replica whose clock is behind takes a token for that much longer


def spend(database: Database, digest: str, expires: float, delivery: str | None = None) -> None:
    """Record a token's use, or refuse its second.

    delivery: a proxy's name for the request. Its retry on another replica is the same use.
    """
    uses = [
        digest,
        *([hashlib.sha256(f"{digest} {delivery}".encode()).hexdigest()] if delivery else []),
    ]
    with database.writing() as connection:
        spent = connection.scalars(
            select(spent_tokens.c.digest).where(spent_tokens.c.digest.in_(uses))
        ).all()
        if len(spent) == 2:
            return
        if spent:
            message = "This token's jti has been used. Sign a token for each request."
            raise Unauthenticated("token_replayed", message)
        forgotten = database.now(connection) - GRACE_SECONDS
        connection.execute(delete(spent_tokens).where(spent_tokens.c.expires < forgotten))
        connection.execute(
            insert(spent_tokens), [{"digest": use, "expires": expires} for use in uses]
        )
