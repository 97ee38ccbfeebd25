"""Whether a patient has a condition."""

from datetime import datetime

from refclass.app.records.codes import misfiled
from refclass.app.records.dates import read_date
from refclass.app.records.record import MODIFIED, Listing, Reading, unusable
from refclass.app.schemas.fhir import CodeableConcept, Condition, FhirPeriod
from refclass.app.schemas.hooks import ConditionSource

ONGOING = {"active", "recurrence", "relapse"}
OVER = {"inactive", "remission", "resolved"}
VOID = {"refuted", "entered-in-error"}
UNCONFIRMED = {"unconfirmed", "provisional", "differential"}


def read_condition(source: ConditionSource, listing: Listing, now: datetime) -> Reading:
    found, is_modified, present = listing.coded("Condition", source.codes), False, []
    for listed in found:
        condition = listed.read(Condition)  # one at a time: it takes ten times its JSON
        if condition.modifier_extension:
            is_modified = True
        elif _is_present(condition, now):
            present.append((_is_sure(condition), _date(condition), listed))
    if not present:
        if is_modified:
            return unusable("unknown_modifier", f"the condition {MODIFIED}")
        return _doubted_absence(source, listing, now) or Reading(
            source.levels.absent, "over or refuted" if found else "no such condition"
        )
    is_sure, date, listed = max(present, key=lambda one: (one[0], one[1] or ""))
    doubt = ("unconfirmed_condition", "is taken as present, but the condition is not confirmed.")
    doubts = () if is_sure else (doubt,)
    return Reading(source.levels.present, "listed condition", date, listed, doubts)


def _doubted_absence(source: ConditionSource, listing: Listing, now: datetime) -> Reading | None:
    if not listing.complete:
        reason = "the search was cut short or warned of, so it cannot show that there is none"
        return unusable("incomplete_record", reason)
    if any(map(misfiled, source.codes)):
        return unusable("unknown_code_system", "the hook seeks a code in the wrong code system")
    alike = listing.coded("Condition", [f"|{code.partition('|')[2]}" for code in source.codes])
    if any(_is_present(listed.read(Condition), now) for listed in alike):
        return unusable("unknown_code_system", "a condition has its code, in another code system")
    return None


def _is_present(condition: Condition, now: datetime) -> bool:
    status = _codes(condition.clinical_status)
    if _codes(condition.verification_status) & VOID or status & OVER:
        return False
    if (end := read_date(str(condition.abatement_date_time))) and end.is_future(now):
        return True
    has_abated = any(value for name, value in condition if name.startswith("abatement"))
    return bool(status & ONGOING) or not has_abated


def _is_sure(condition: Condition) -> bool:
    return not _codes(condition.verification_status) & UNCONFIRMED


def _date(condition: Condition) -> str | None:
    onset = condition.onset_date_time or (condition.onset_period or FhirPeriod()).start
    return onset or condition.recorded_date


def _codes(status: CodeableConcept | None) -> set[str | None]:
    """Some systems give a status in words alone, or in codes of their own."""
    if status is None:
        return set()
    words = (status.text, *(coding.display for coding in status.coding or ()))
    return status.codes | {"-".join(said.lower().split()) for said in words if said}
