"""Making sure that a record is one patient's."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from refclass.app.records.record import Listed
from refclass.app.schemas.errors import FieldError, Invalid
from refclass.app.schemas.fhir import Element, Identifier, Patient, Reference

USED_KINDS = ("Observation", "Condition")
_LITERAL = re.compile(r"(?:(?P<base>.+)/)?(?P<kind>[A-Z]\w+)/(?P<id>[^/]+)")
_CONDITIONAL = re.compile(r"Patient\?identifier=(?:(?P<system>[^|]*)\|)?(?P<value>.+)")


class _Owned(Element):
    subject: Reference | list[Reference] | None = None
    patient: Reference | list[Reference] | None = None


def only_patient(resources: Sequence[Listed], patient_id: str | None = None) -> Listed | None:
    """Return the Patient, or refuse resources that are about more than one.

    patient_id: whom the caller says that they are about.
    """
    patients = [listed for listed in resources if listed.kind == "Patient"]
    first = patients[0] if patients else None
    if first is None and patient_id is None:
        raise Invalid("no_patient", "The Bundle has no Patient resource. Add the patient's.")
    person = _Person(first, patient_id, resources)
    for listed in patients:
        if not person.is_described_by(listed):
            raise _mixed(listed)
    for listed in resources:
        if "subject" in listed.resource or "patient" in listed.resource:
            owned = listed.read(_Owned)
            for owner in (owned.subject, owned.patient):
                for reference in owner if isinstance(owner, list) else filter(None, [owner]):
                    if person.is_not(reference, listed.kind in USED_KINDS):
                        raise _mixed(listed)
    return first


class _Person:
    def __init__(self, first: Listed | None, named: str | None, all_: Sequence[Listed]) -> None:
        patient = first.read(Patient) if first else Patient(resource_type="Patient")
        self._first, self._identifiers = first, patient.identifier or []
        self._claimed: dict[str | None, str | None] = {}
        self._urls = {one.full_url for one in all_ if one.kind == "Patient" and one.full_url}
        located = [found for url in self._urls if (found := _LITERAL.fullmatch(url))]
        self._bases = {found["base"] for found in located if found["base"]}
        self._id = named or patient.id or next((found["id"] for found in located), None)

    def is_described_by(self, listed: Listed) -> bool:
        """A search may list one patient twice. Two servers may give one id to two patients."""
        own_id, first = listed.resource.get("id"), self._first
        if first is None or listed is first:
            return own_id in (None, self._id)
        has_same_url = listed.full_url is not None and listed.full_url == first.full_url
        if len(self._bases) > 1 or (own_id is None and not has_same_url):
            return False
        facts = ("id", "birthDate", "gender")
        return all(listed.resource.get(fact) == first.resource.get(fact) for fact in facts)

    def is_not(self, reference: Reference, must_be_patient: bool) -> bool:
        """Return whether a reference shows that it points at somebody else.

        must_be_patient: a group, a device or a target that is not there counts as somebody else.
        """
        target = (reference.reference or "").partition("/_history/")[0]
        if not target:
            return self._contradicts(reference.identifier)
        if target in self._urls or (self._id and target in (self._id, f"urn:uuid:{self._id}")):
            return False
        if search := _CONDITIONAL.fullmatch(unquote(target)):
            return self._contradicts(Identifier(**search.groupdict()))
        found = _LITERAL.fullmatch(target)
        if not found or found["kind"] != "Patient":
            return must_be_patient
        elsewhere = bool(found["base"] and self._bases and found["base"] not in self._bases)
        return elsewhere or found["id"] != self._id

    def _contradicts(self, given: Identifier | None) -> bool:
        if given is None:
            return False
        known = {own.value for own in self._identifiers if given.system in (None, "", own.system)}
        if not known and given.value:  # the subjects must then agree among themselves
            known = {self._claimed.setdefault(given.system, given.value)}
        return bool(known) and given.value not in known


def _mixed(listed: Listed) -> Invalid:
    message = "This is about somebody other than the patient. Send one patient's resources."
    errors = (FieldError(listed.place, message),)
    return Invalid("mixed_patients", f"{listed.place}: {message}", errors)
