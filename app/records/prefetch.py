"""What a record system is asked to send with a call, and reading what it sent."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from refclass.app.records.codes import LOINC, canonical, spellings
from refclass.app.records.identity import only_patient
from refclass.app.records.record import Listed, Listing, Record, unpack
from refclass.app.schemas.errors import FieldError, Invalid, Unmet
from refclass.app.schemas.fhir import Bundle
from refclass.app.schemas.hooks import ConditionSource, Hook, ObservationSource

PATIENT, TOKEN = "patient", "{{context.patientId}}"
# Systolic, diastolic and mean pressure are components, which a search by `code` does not see.
PRESSURES = {f"{LOINC}|{code}" for code in ("8480-6", "8462-4", "8478-0")}
PRESSURE_PANELS = [f"{LOINC}|{code}" for code in ("85354-9", "55284-4")]


def templates(hook: Hook) -> dict[str, str]:
    return {PATIENT: f"Patient/{TOKEN}"} | dict(_searches(hook).values())


def from_prefetch(hook: Hook, sent: Mapping[str, dict[str, Any] | None], patient_id: str) -> Record:
    keys = list(templates(hook))
    if lacking := [key for key in keys if key not in sent or _is_failure(sent[key])]:
        message = (
            f"The prefetch lacks {', '.join(lacking[:20])}. Send every key that GET /cds-services "
            "lists, with null where there is no data. This service fetches nothing itself."
        )
        raise Unmet("prefetch_missing", message)
    listings = {key: _listing(key, sent[key]) for key in keys}
    resources = [listed for listing in listings.values() for listed in listing.resources]
    by_column = {name: listings[key] for name, (key, _) in _searches(hook).items()}
    return Record(only_patient(resources, patient_id), by_column)


def _searches(hook: Hook) -> dict[str, tuple[str, str]]:
    """Return each column's key and query. In one search, a rare test could fall off the page."""
    found = {}
    for name, source in hook.columns.items():
        if isinstance(source, ObservationSource):
            pressure = [] if PRESSURES.isdisjoint(map(canonical, source.codes)) else PRESSURE_PANELS
            codes = [*source.codes, *source.panels, *pressure]
            start, end = f"Observation?patient={TOKEN}&code=", "&_sort=-date"
        elif isinstance(source, ConditionSource):
            codes, start, end = source.codes, f"Condition?patient={TOKEN}&code=", ""
        else:
            continue
        # Record systems keep what they discovered. An answer to a search for other codes would
        # pass for "no such condition", so other codes get another key.
        word = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:30] or source.source
        digest = hashlib.sha256((start + _any_of(codes) + end).encode()).hexdigest()
        key = f"{word}-{digest[:6]}"
        if not hook.plain_searches:
            every = [spelling for code in codes for spelling in spellings(code)]
            found[name] = key, start + _any_of(every) + end
        elif isinstance(source, ObservationSource):
            found[name] = key, start + _any_of(codes)
        else:
            found[name] = "conditions", f"Condition?patient={TOKEN}"
    return found


def _any_of(codes: list[str]) -> str:
    escaped = (re.sub(r"[\\,$]", r"\\\g<0>", code) for code in dict.fromkeys(codes))
    return ",".join(quote(code, safe=":/|") for code in escaped)


def _is_failure(resource: dict[str, Any] | None) -> bool:
    return resource is not None and resource.get("resourceType") == "OperationOutcome"


def _listing(key: str, resource: dict[str, Any] | None) -> Listing:
    if resource is None:
        return Listing()
    listed = Listed(resource, None, f"prefetch.{key}")
    if listed.kind == "Bundle":
        return replace(unpack(listed.read(Bundle), listed.place), is_search=True)
    if listed.kind not in (("Patient",) if key == PATIENT else ("Observation", "Condition")):
        message = "This is not what the template asks for. Send its result, or null."
        errors = (FieldError(listed.place, message),)
        raise Invalid("invalid_record", f"{listed.place}: {message}", errors)
    return Listing([listed])
