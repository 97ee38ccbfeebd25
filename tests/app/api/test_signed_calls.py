"""A record system that signs its calls, with keys that are made here."""

import json
import time
import uuid

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from jwt.algorithms import ECAlgorithm, RSAAlgorithm
from pydantic import ValidationError

from refclass.app.operations.settings import Settings
from tests.app.records.charts import HOOK, call, chart
from tests.cohort import cohort
from tests.harness import ADMIN_KEY, Server

pytestmark = pytest.mark.slow  # it starts a service of its own

ISSUER, BASE = "https://records.example/", "https://cds.example/risk"
CURVE, STRANGER = (ec.generate_private_key(ec.SECP384R1()) for _ in range(2))
RSA = rsa.generate_private_key(65537, 2048)
KEYS = [
    ECAlgorithm.to_jwk(CURVE.public_key(), as_dict=True) | {"kid": "curve"},
    RSAAlgorithm.to_jwk(RSA.public_key(), as_dict=True) | {"kid": "rsa"},
]
SETTINGS = {
    "api_keys": f"steward:admin:{ADMIN_KEY}",
    "public_url": f"{BASE}/",
    "cds_issuers": json.dumps({ISSUER: {"keys": KEYS}}),
}


@pytest.fixture(scope="module")
def trusting(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("trusting"), ADMIN_KEY, **SETTINGS) as running:
        yield running


def token(path="/cds-services", key=CURVE, alg="ES384", kid="curve", **changed):
    """`exp` and `iat` are seconds from now. A claim that is None is left out."""
    usual = {"iss": ISSUER, "aud": BASE + path, "exp": 300, "iat": 0, "jti": str(uuid.uuid4())}
    claims = {name: value for name, value in (usual | changed).items() if value is not None}
    claims |= {name: time.time() + claims[name] for name in ("exp", "iat") if name in claims}
    return {"Authorization": f"Bearer {jwt.encode(claims, key, alg, {'kid': kid})}"}


def test_a_signed_system_discovers_calls_and_gives_feedback_under_its_name(trusting):
    rows = trusting.upload(cohort(60))
    trusting.train(rows, "/robust-train", name="kidney", id_column="mrn")
    trusting.call("PUT", "/models/kidney/hook", json=HOOK)
    (service,) = trusting.call("GET", "/cds-services", headers=token())["services"]
    path = "/cds-services/kidney"
    signed = token(path, RSA, "RS384", "rsa", aud=["https://other.example", BASE + path])
    assert trusting.post(path, call(service["prefetch"], chart()), headers=signed)["cards"]
    trusting.post(f"{path}/feedback", {"feedback": []}, headers=token(f"{path}/feedback"))
    trusting.post(f"{path}/feedback", {"feedback": []}, headers=token(path))
    trusting.post(f"{path}/feedback", {"feedback": []}, 401, headers=token("/cds-services/other"))
    assert ISSUER in [event.get("key") for event in trusting.events("request")]


def test_a_token_works_once(trusting):
    trusting.call("GET", "/cds-services", headers=token(jti="once"))
    again = trusting.call("GET", "/cds-services", 401, headers=token(jti="once"))
    assert again["code"] == "token_replayed"


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        ({"key": None, "alg": "none"}, "alg"),
        ({"key": "s" * 64, "alg": "HS384"}, "alg"),
        ({"key": RSA, "alg": "RS384"}, "alg"),
        ({"key": STRANGER}, "Signature"),
        ({"kid": "unknown"}, "kid"),
        ({"iss": "https://other.example/"}, "iss"),
        ({"aud": f"{BASE}/cds-services/kidney"}, f"must be {BASE}/cds-services"),
        ({"exp": -120}, "expired"),
        ({"exp": 10**9}, "within a day"),
        ({"exp": float("inf")}, "exp"),
        ({"iat": 600}, "iat"),
        ({"jti": ""}, "jti"),
        *(({claim: None}, claim) for claim in ("iss", "aud", "exp", "iat", "jti")),
    ],
)
def test_a_faulty_token_is_refused_with_the_reason(trusting, changed, reason):
    refusal = trusting.call("GET", "/cds-services", 401, headers=token(**changed))
    assert refusal["code"] == "invalid_token"
    assert reason in refusal["detail"]


def test_a_token_opens_nothing_but_the_cds_services(trusting):
    trusting.call("GET", "/models", 401, headers=token("/models"))
    trusting.call("GET", "/cds-services", 401, headers={"Authorization": "Bearer a.b.c"})


def issuers(*keys):
    return {"cds_issuers": json.dumps({ISSUER: {"keys": keys}})}


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        ({"cds_issuers": "keys.json"}, "write it as JSON"),
        (issuers({"kty": "oct", "k": "c2VjcmV0", "kid": "a"}), "must be a public key"),
        (issuers(ECAlgorithm.to_jwk(CURVE, as_dict=True) | {"kid": "a"}), "must be a public key"),
        (issuers(KEYS[0] | {"alg": "none"}), "key 1 of"),
        (issuers(KEYS[0], KEYS[0]), "a kid of its own"),
        (issuers("text"), "no JSON Web Key"),
        ({"public_url": ""}, "REFCLASS_PUBLIC_URL"),
        ({"api_keys": ""}, "REFCLASS_API_KEYS"),
    ],
)
def test_settings_under_which_tokens_would_prove_nothing_are_refused(changed, reason):
    with pytest.raises(ValidationError, match=reason):
        Settings(**SETTINGS | changed)
