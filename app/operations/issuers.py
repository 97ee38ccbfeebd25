"""Record systems that sign their calls, as CDS Hooks lays down."""

import hashlib
import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import jwt

from refclass.app.schemas.errors import Unauthenticated

RSA_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512")
ALGORITHMS = (*RSA_ALGORITHMS, "ES256", "ES384", "ES512", "EdDSA")
CLAIMS = ["iss", "aud", "exp", "iat", "jti"]
SKEW_SECONDS = 30  # between the issuer's clock and ours
LONGEST_SECONDS = 24 * 3600  # a token is remembered until it expires
LEAST_RSA_BITS = 2048


@dataclass(frozen=True)
class SigningKey:
    public: Any
    algorithms: tuple[str, ...]
    """What the key allows. A token has no say in this."""


Issuers = Mapping[str, Mapping[str, SigningKey]]  # by `iss`, then by `kid`


@dataclass(frozen=True)
class Token:
    issuer: str
    digest: str
    """Of the issuer and the `jti`."""
    expires: float


def parse_issuers(text: str) -> Issuers:
    """Read `{"issuer": JWK Set, …}`."""
    try:
        sets = {issuer: list(found["keys"]) for issuer, found in json.loads(text or "{}").items()}
    except (ValueError, AttributeError, KeyError, TypeError):
        raise ValueError('write it as JSON: {"<iss>": {"keys": [<public JWK>]}}') from None
    return {issuer: _signing_keys(issuer, keys) for issuer, keys in sets.items()}


def verify(issuers: Issuers, token: str, audience: str) -> Token:
    """Check all but whether the token was used before. audience: the URL that is being called."""
    # Feedback may be signed for the service that it is about.
    service = re.sub(r"(/cds-services/[^/]+)/feedback$", r"\1", audience)
    try:
        unproven = jwt.decode_complete(token, options={"verify_signature": False})
        issuer = str(unproven["payload"].get("iss"))
        key = issuers.get(issuer, {}).get(unproven["header"].get("kid"))
        if key is None:
            raise _refused("REFCLASS_CDS_ISSUERS has no key with its iss and kid")
        claims = jwt.decode(
            token,
            key.public,
            key.algorithms,
            options={"require": CLAIMS},
            audience=[audience, service],
            issuer=issuer,
            leeway=SKEW_SECONDS,
        )
    except jwt.InvalidAudienceError:
        raise _refused(f"its aud must be {audience}") from None
    except jwt.InvalidAlgorithmError:
        raise _refused("its alg is not one that its key allows") from None
    except jwt.PyJWTError as error:
        raise _refused(str(error).rstrip(".")) from None
    except (TypeError, OverflowError, RecursionError):
        raise _refused("a claim is malformed") from None
    if not claims["jti"] or int(claims["exp"]) > time.time() + LONGEST_SECONDS:
        raise _refused("it needs a jti, and an exp within a day")
    digest = hashlib.sha256(json.dumps([issuer, claims["jti"]]).encode()).hexdigest()
    return Token(issuer, digest, int(claims["exp"]) + SKEW_SECONDS)


def _signing_keys(issuer: str, keys: list[Any]) -> dict[str, SigningKey]:
    found = {}
    for place, written in enumerate(keys, start=1):
        which = f"key {place} of {issuer}"
        if isinstance(written, dict) and written.get("use") == "enc":
            continue
        try:
            key = jwt.PyJWK(written)
        except (
            jwt.PyJWTError,
            ValueError,
            AttributeError,
            KeyError,
            TypeError,
            NotImplementedError,
        ):
            raise ValueError(f"{which} is no JSON Web Key for signatures") from None
        if key.algorithm_name not in ALGORITHMS or "d" in written:
            raise ValueError(f"{which} must be a public key, not a private or a shared one")
        if not key.key_id or key.key_id in found:
            raise ValueError(f"{which} needs a kid of its own")
        is_rsa = key.key_type == "RSA"
        if is_rsa and key.key.key_size < LEAST_RSA_BITS:
            raise ValueError(f"{which} must have at least {LEAST_RSA_BITS} bits")
        allowed = RSA_ALGORITHMS if is_rsa and "alg" not in written else (key.algorithm_name,)
        found[key.key_id] = SigningKey(key.key, allowed)
    return found


def _refused(reason: str) -> Unauthenticated:
    return Unauthenticated("invalid_token", f"The token is refused: {reason}.")
