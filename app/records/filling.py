"""From a record to a patient: a value for each column of a hook."""

from dataclasses import dataclass
from datetime import datetime
from typing import cast

from refclass.app.records.conditions import read_condition
from refclass.app.records.dates import age, read_date
from refclass.app.records.identity import only_patient
from refclass.app.records.observations import read_observation
from refclass.app.records.record import MODIFIED, Listed, Reading, Record, unpack, unusable
from refclass.app.schemas.base import Cell
from refclass.app.schemas.fhir import Bundle, Patient
from refclass.app.schemas.hooks import (
    AgeSource,
    ConditionSource,
    Gender,
    GenderSource,
    Hook,
    ObservationSource,
)
from refclass.core.notices import Notice


@dataclass(frozen=True)
class Filled:
    subject: Listed | None
    readings: dict[str, Reading]
    warnings: tuple[Notice, ...]

    @property
    def patient(self) -> dict[str, Cell | None]:
        """Return what `/predict` would be sent."""
        return {name: reading.value for name, reading in self.readings.items()}


def from_bundle(hook: Hook, bundle: Bundle, place: str = "Bundle") -> Record:
    listing = unpack(bundle, place)
    return Record(only_patient(listing.resources), dict.fromkeys(hook.columns, listing))


def fill(hook: Hook, record: Record, now: datetime) -> Filled:
    patient = record.patient.read(Patient) if record.patient else Patient(resource_type="Patient")
    readings = {}
    for name, source in hook.columns.items():
        match source:
            case AgeSource() | GenderSource() if patient.modifier_extension:
                readings[name] = unusable("unknown_modifier", f"the Patient {MODIFIED}")
            case AgeSource():
                readings[name] = _age(source, patient, record.patient, now)
            case GenderSource():
                readings[name] = _gender(source, patient, record.patient)
            case ObservationSource():
                readings[name] = read_observation(source, record.listings[name], now)
            case ConditionSource():
                readings[name] = read_condition(source, record.listings[name], now)
    warnings = [
        Notice(code, f"{name} {text}", name)
        for name, reading in readings.items()
        for code, text in reading.doubts
    ]
    if patient.deceased_boolean or patient.deceased_date_time:
        warnings.insert(0, Notice("patient_deceased", "The record says that the patient has died."))
    return Filled(record.patient, readings, tuple(warnings))


def _age(source: AgeSource, patient: Patient, listed: Listed | None, now: datetime) -> Reading:
    if patient.birth_date is None:
        return Reading(None, "no date of birth")
    # A birthday is a day of the calendar, whatever time and zone are written after it.
    born = read_date(patient.birth_date.partition("T")[0])
    if born is None or born.is_future(now):
        return unusable("unusable_birth_date", "the date of birth is no date, or is in the future")
    last = max(born.first, min(born.last, now))
    oldest, middle, youngest = (
        max(age(moment.date(), now.date(), source.unit), 0)
        for moment in (born.first, born.first + (last - born.first) / 2, last)
    )
    doubt = ("partial_birth_date", "is an estimate, because the date of birth is partial.")
    doubts = (doubt,) if oldest != youngest else ()
    return Reading(middle, "date of birth", patient.birth_date, listed, doubts)


def _gender(source: GenderSource, patient: Patient, listed: Listed | None) -> Reading:
    if patient.gender is None:
        return Reading(None, "no gender")
    if patient.gender not in source.levels:
        return unusable("unknown_answer", f"the hook has no level for '{patient.gender[:40]}'")
    return Reading(source.levels[cast(Gender, patient.gender)], "gender", resource=listed)
