"""References as keyed hashes. A record system's encounters and patients each have their own ids."""

import hmac
import re
from collections.abc import Container, Iterable
from dataclasses import dataclass

from sqlalchemy import Connection, select

from refclass.app.store.schema import entries

HASH_BYTES = 16
KINDS = ("Encounter/", "Patient/")
AMBIGUOUS = "An encounter and a patient both have this id. Write Encounter/ or Patient/ before it."
_AS_FLOAT = re.compile(r"^([1-9]\d*|0)\.0$")  # so pandas writes whole numbers if one is blank


@dataclass(frozen=True)
class Spellings:
    """The hashes under which a ledger may hold a reference."""

    given: bytes
    bare: bytes
    """Of the id alone, as format 2 stored a record system's."""
    of_kinds: tuple[bytes, ...]

    def among(self, held: Container[bytes]) -> bytes | None:
        """Return the one that is meant, or None if it could be an encounter's or a patient's."""
        others = [one for one in (self.bare, *self.of_kinds) if one in held]
        if self.given in held or not others:
            return self.given
        if self.given != self.bare:
            return self.bare if others == [self.bare] else self.given
        return others[0] if len(others) == 1 else None


class Hasher:
    """The key is kept out of the database, so that a dump alone lets no reference be guessed."""

    def __init__(self, key: bytes) -> None:
        self._key = key

    def __call__(self, reference: str) -> bytes:
        return hmac.digest(self._key, plain(reference).encode(), "sha256")[:HASH_BYTES]

    def spellings(self, reference: str) -> Spellings:
        given = plain(reference)
        bare = given.partition("/")[2] if given.startswith(KINDS) else given
        return Spellings(self(given), self(bare), tuple(self(kind + bare) for kind in KINDS))


def plain(reference: str) -> str:
    return _AS_FLOAT.sub(r"\1", reference.strip())


def stored(connection: Connection, ledger: int, references: Iterable[Spellings]) -> set[bytes]:
    """Return those of the references' hashes that have an entry."""
    asked = [one for reference in references for one in (reference.bare, *reference.of_kinds)]
    own = entries.c.ledger == ledger, entries.c.reference.in_(asked)
    return set(connection.scalars(select(entries.c.reference).where(*own)))
