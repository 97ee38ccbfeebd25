"""Small FHIR records, and a hook for the models of `tests.cohort`."""

from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

LOINC, SNOMED = "http://loinc.org", "http://snomed.info/sct"
CREATININE, SYSTOLIC, PANEL, SEPSIS = "2160-0", "8480-6", "85354-9", "91302008"
HOOK = {
    "title": "Kidney risk",
    "columns": {
        "age": {"source": "age"},
        "sex": {"source": "gender", "levels": {"female": "female", "male": "male"}},
        "creatinine": {
            "source": "observation",
            "codes": [f"{LOINC}|{CREATININE}"],
            "max_age_days": 30,
            "units": [{"unit": "mg/dL"}, {"unit": "mg/L", "factor": 0.1}],
        },
        "pressure": {
            "source": "observation",
            "codes": [f"{LOINC}|{SYSTOLIC}"],
            "units": [{"unit": "mm[Hg]"}],
        },
        "ward": {
            "source": "condition",
            "codes": [f"{SNOMED}|{SEPSIS}"],
            "levels": {"present": "icu", "absent": "medical"},
        },
    },
}


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat(timespec="seconds")


def coded(code, system=LOINC):
    return {"coding": [{"system": system, "code": code}]}


def quantity(value, code, **more):
    return {"value": value, "system": "http://unitsofmeasure.org", "code": code, **more}


def person(age=71, **more):
    born = days_ago(365.25 * age + 100)[:10]
    return {"resourceType": "Patient", "id": "p1", "gender": "female", "birthDate": born} | more


def observation(value=1.9, when=None, unit="mg/dL", code=CREATININE, **more):
    """An element that is given as None is left out."""
    resource = {
        "resourceType": "Observation",
        "id": "o1",
        "status": "final",
        "code": coded(code),
        "subject": {"reference": "Patient/p1"},
        "effectiveDateTime": when or days_ago(2),
        "valueQuantity": None if value is None else quantity(value, unit),
    }
    return {name: part for name, part in (resource | more).items() if part is not None}


def pressure(systolic=128, **more):
    parts = [
        {"code": coded(code), "valueQuantity": quantity(value, "mm[Hg]")}
        for code, value in (("8462-4", 77), (SYSTOLIC, systolic))
    ]
    return observation(None, code=PANEL, id="o2", component=parts, **more)


def condition(clinical="active", verification=None, **more):
    statuses = {"clinicalStatus": clinical, "verificationStatus": verification}
    return {
        "resourceType": "Condition",
        "id": "c1",
        "code": coded(SEPSIS, SNOMED),
        "subject": {"reference": "Patient/p1"},
        **{name: {"coding": [{"code": code}]} for name, code in statuses.items() if code},
        **more,
    }


def bundle(*resources, **more):
    entries = [{"resource": resource} for resource in resources]
    return {"resourceType": "Bundle", "type": "collection", "entry": entries} | more


def chart():
    """The record of `tests.cohort.PATIENT`."""
    return [person(), observation(), pressure(), condition(onsetDateTime="2020-03")]


def call(templates, resources):
    """Return a `patient-view` call, whose prefetch is what a FHIR server would find."""

    def search(template):
        address = urlsplit(template)
        found = [one for one in resources if one["resourceType"] == address.path.split("/")[0]]
        if not address.query:
            return found[0] if found else None
        for listed in parse_qs(address.query).get("code", []):
            codes = listed.split(",")
            found = [
                r for r in found if "{system}|{code}".format(**r["code"]["coding"][0]) in codes
            ]
        return bundle(*found, type="searchset") if found else None

    return {
        "hook": "patient-view",
        "hookInstance": "0e8f3c1a-52d4-4b7e-9a61-7c2d5f90b3e4",
        "context": {"userId": "Practitioner/u1", "patientId": "p1"},
        "prefetch": {key: search(template) for key, template in templates.items()},
    }
