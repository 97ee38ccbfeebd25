"""Codes and units, each of which record systems write in more than one way."""

import re

LOINC, SNOMED = "http://loinc.org", "http://snomed.info/sct"
UCUM = "http://unitsofmeasure.org"
_HL7_OID = "urn:oid:2.16.840.1.113883.6."
OIDS = {
    LOINC: f"{_HL7_OID}1",
    SNOMED: f"{_HL7_OID}96",
    UCUM: f"{_HL7_OID}8",
    "http://hl7.org/fhir/sid/icd-9-cm": f"{_HL7_OID}103",
    "http://hl7.org/fhir/sid/icd-10": f"{_HL7_OID}3",
    "http://hl7.org/fhir/sid/icd-10-cm": f"{_HL7_OID}90",
    "http://hl7.org/fhir/sid/icpc-2": f"{_HL7_OID}139",
}
"""FHIR's URI for a code system, and the OID that older feeds give in its place."""
_URIS = {name: uri for uri, oid in OIDS.items() for name in (uri, oid, oid.rpartition(":")[2])}
_FORMS = {
    SNOMED: ("SNOMED CT", re.compile(r"\d+([:+].*)?")),  # a concept, or an expression on it
    LOINC: ("LOINC", re.compile(r"[A-Z]*\d+-\d")),
}
_ONE_SPELLING = str.maketrans("µμl", "uuL", "[]{} ")


def system_of(written: str) -> str:
    """Return the one URI of a code system. A national edition of SNOMED CT is SNOMED CT."""
    uri = written.strip().lower().replace("https:", "http:", 1).rstrip("/")
    return SNOMED if uri.startswith(f"{SNOMED}/") else _URIS.get(uri, written)


def canonical(token: str) -> str:
    """token: `system|code`."""
    system, bar, code = token.partition("|")
    return f"{system_of(system)}|{code}" if bar else token


def spellings(token: str) -> list[str]:
    """Return the tokens that a search must list, since a server compares systems as text."""
    system, _, code = canonical(token).partition("|")
    return [token, *(f"{name}|{code}" for name in (system, OIDS.get(system)) if name)]


def misfiled(token: str) -> str | None:
    """Return the name of a token's system, if it can have no such code."""
    system, _, code = canonical(token).partition("|")
    name, form = _FORMS.get(system, (None, None))
    return name if form and not form.fullmatch(code) else None


def unit_key(unit: str) -> str:
    """Return what two spellings of a unit share. UCUM has both l and L for the litre."""
    return unit.translate(_ONE_SPELLING)
