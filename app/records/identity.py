"""Making sure that a record is one patient's."""

import re
from collections import defaultdict
from collections.abc import Sequence
from urllib.parse import unquote

from refclass.app.records.record import Listed
from refclass.app.schemas.errors import FieldError, Invalid
from refclass.app.schemas.fhir import Element, Identifier, Patient, Reference

USED_KINDS = ("Observation", "Condition")
MOST_MERGES = 5  # in a chain of records, each of which names only the next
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
    first = min(patients, key=_is_replaced, default=None)
    if first is None and patient_id is None:
        raise Invalid("no_patient", "The Bundle has no Patient resource. Add the patient's.")
    person = _Person(first, patient_id, patients)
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
        self._first = first
        self._merged = _merged_with(first, all_) if first else {}
        records = [one.read(Patient) for one in (first, *self._merged.values()) if one]
        self._identifiers: defaultdict[str | None, set[str | None]] = defaultdict(set)
        for record in records:
            linked = (link.other.identifier for link in record.link or ())
            for own in filter(None, (*(record.identifier or ()), *linked)):
                for system in own.system, None:  # a reference may give a value alone
                    self._identifiers[system].add(own.value)
        self._claimed: dict[str | None, str | None] = {}
        self._urls = {one.full_url for one in all_ if one.full_url}
        located = [found for url in self._urls if (found := _LITERAL.fullmatch(url))]
        self._bases = {found["base"] for found in located if found["base"]}
        self._linked = {
            name for one in (first, *self._merged.values()) if one for name in _links(one)
        }
        self._linked |= {name for one in self._merged.values() for name in _names(one)}
        own_id = records[0].id if records else None
        is_an_older_id = f"Patient/{named}" in self._linked
        self._id = (None if is_an_older_id else named) or own_id
        self._id = self._id or next((found["id"] for found in located), None)

    def is_described_by(self, listed: Listed) -> bool:
        """A search may list one patient twice. Two servers may give one id to two patients."""
        own_id, first = listed.resource.get("id"), self._first
        if first is None or listed is first:
            return own_id in (None, self._id)
        if listed.place in self._merged:
            return True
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
        if target in self._urls or target in self._linked:
            return False
        if self._id and target in (self._id, f"urn:uuid:{self._id}"):
            return False
        if search := _CONDITIONAL.fullmatch(unquote(target)):
            return self._contradicts(Identifier(**search.groupdict()))
        found = _LITERAL.fullmatch(target)
        if not found or found["kind"] != "Patient":
            return must_be_patient
        elsewhere = bool(found["base"] and self._bases and found["base"] not in self._bases)
        return elsewhere or (
            found["id"] != self._id and f"Patient/{found['id']}" not in self._linked
        )

    def _contradicts(self, given: Identifier | None) -> bool:
        if given is None:
            return False
        known = self._identifiers[given.system or None]
        if not known and given.value:  # the subjects must then agree among themselves
            known = {self._claimed.setdefault(given.system, given.value)}
        return bool(known) and given.value not in known


def _is_replaced(patient: Listed) -> bool:
    return any(link.type == "replaced-by" for link in patient.read(Patient).link or ())


def _names(patient: Listed) -> set[str]:
    return set(filter(None, (patient.address, patient.full_url)))


def _links(patient: Listed) -> set[str]:
    """Return the references to other records of this person. A relative is not one."""
    targets = (link.other.reference or "" for link in patient.read(Patient).link or ())
    return {
        t.partition("/_history/")[0] for t in targets if "Patient/" in t or t.startswith("urn:")
    }


def _merged_with(first: Listed, patients: Sequence[Listed]) -> dict[str, Listed]:
    """Return, by place, the other records that links join to the first, in either direction."""
    names, links, merged = _names(first), _links(first), {}
    others = [(one, _names(one), _links(one)) for one in patients if one.address != first.address]
    for _ in range(MOST_MERGES):
        for other, its_names, its_links in others:
            if not (its_names.isdisjoint(links) and its_links.isdisjoint(names)):
                merged[other.place] = other
                names |= its_names
                links |= its_links
    return merged


def _mixed(listed: Listed) -> Invalid:
    message = "This is about somebody other than the patient. Send one patient's resources."
    errors = (FieldError(listed.place, message),)
    return Invalid("mixed_patients", f"{listed.place}: {message}", errors)
