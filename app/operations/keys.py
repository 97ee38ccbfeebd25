"""API keys: who is asking, and in which role."""

import hashlib
import hmac
import ipaddress
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, cast, get_args

Role = Literal["admin", "predict", "metrics"]
ROLES = get_args(Role)


@dataclass(frozen=True)
class Key:
    name: str
    role: Role
    digest: bytes = field(repr=False)


def parse_keys(text: str) -> tuple[Key, ...]:
    """Read `name:role:secret,…`. A bare secret is an admin key, named by its place in the list."""
    entries = [entry.strip() for entry in text.split(",") if entry.strip()]
    keys = tuple(_parse_key(entry, place) for place, entry in enumerate(entries, start=1))
    if len({key.digest for key in keys}) < len(keys):
        raise ValueError("two keys share a secret; give each its own")
    return keys


def find_key(keys: Sequence[Key], secret: str) -> Key | None:
    """Return the key with this secret, in a time that says nothing about any secret."""
    digest = _digest(secret)
    matches = [key for key in keys if hmac.compare_digest(key.digest, digest)]
    return matches[0] if matches else None


def is_loopback(host: str) -> bool:
    """Only there may a service have no keys."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _parse_key(entry: str, place: int) -> Key:
    match [part.strip() for part in entry.split(":", maxsplit=2)]:
        case [secret] if secret.isascii():
            return Key(f"key-{place}", "admin", _digest(secret))
        case [name, role, secret] if role in ROLES and name and secret and secret.isascii():
            return Key(name, cast(Role, role), _digest(secret))
    raise ValueError(
        f"key {place} must be name:role:secret in ASCII, with the role admin, predict or metrics"
    )


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()
