"""References as keyed hashes. A record system's encounters and patients each have their own ids."""

import hmac
import re
from collections.abc import Sequence
from itertools import chain

from sqlalchemy import Connection, select

from refclass.app.store.schema import entries

HASH_BYTES = 16
KINDS = ("Encounter/", "Patient/")
AMBIGUOUS = "An encounter and a patient both have this id. Write Encounter/ or Patient/ before it."
_AS_FLOAT = re.compile(r"^([1-9]\d*|0)\.0$")  # so pandas writes whole numbers if one is blank


class Hasher:
    """The key is kept out of the database, so that a dump alone lets no reference be guessed."""

    def __init__(self, key: bytes) -> None:
        self._key = key

    def __call__(self, reference: str) -> bytes:
        return hmac.digest(self._key, plain(reference).encode(), "sha256")[:HASH_BYTES]

    def find(
        self, connection: Connection, ledger: int, references: Sequence[str]
    ) -> list[bytes | None]:
        """Return the hash under which each one's entries are. None if it could be two people's."""
        asked = [[self(name) for name in _spellings(plain(one))] for one in references]
        own = entries.c.ledger == ledger, entries.c.reference.in_([*chain(*asked)])
        held = set(connection.scalars(select(entries.c.reference).where(*own)))
        found: list[bytes | None] = []
        for given, bare, *of_kinds in asked:
            others = [one for one in (bare, *of_kinds) if one in held]
            if given in held or not others:
                found.append(given)
            elif given != bare:  # format 2 stored a record system's id alone
                found.append(bare if others == [bare] else given)
            else:
                found.append(others[0] if len(others) == 1 else None)
        return found


def plain(reference: str) -> str:
    return _AS_FLOAT.sub(r"\1", reference.strip())


def aliases(reference: str) -> list[str]:
    """Return the other spellings that may stand for the same entries."""
    given, bare, *of_kinds = _spellings(reference)
    return of_kinds if given == bare else [bare]


def _spellings(given: str) -> list[str]:
    bare = given.partition("/")[2] if given.startswith(KINDS) else given
    return [given, bare, *(kind + bare for kind in KINDS)]
