"""The signed tokens that have been used, which all replicas share."""

from sqlalchemy import delete, insert, select

from refclass.app.schemas.errors import Unauthenticated
from refclass.app.store.database import Database
from refclass.app.store.schema import spent_tokens

GRACE_SECONDS = 3600  # a replica whose clock is behind takes a token for that much longer


def spend(database: Database, digest: str, expires: float) -> None:
    """Record a token's use, or refuse its second."""
    with database.writing() as connection:
        if connection.execute(select(spent_tokens).where(spent_tokens.c.digest == digest)).first():
            message = "This token's jti has been used. Sign a token for each request."
            raise Unauthenticated("token_replayed", message)
        forgotten = database.now(connection) - GRACE_SECONDS
        connection.execute(delete(spent_tokens).where(spent_tokens.c.expires < forgotten))
        connection.execute(insert(spent_tokens).values(digest=digest, expires=expires))
