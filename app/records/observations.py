"""Choosing an observation, and turning its result into a column's value."""

import math
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from refclass.app.records.codes import UCUM, canonical, system_of, unit_key
from refclass.app.records.dates import Span, read_date
from refclass.app.records.record import MODIFIED, Listed, Listing, Reading, unusable
from refclass.app.schemas.fhir import FhirPeriod, Observation, Quantity, Result
from refclass.app.schemas.hooks import ANY_AGE, ObservationSource, UnitConversion
from refclass.core.present.figures import count, number

VOID = ("cancelled", "entered-in-error")
UNVERIFIED, CORRECTED = ("registered", "preliminary"), ("amended", "corrected")
NEVER = datetime.min.replace(tzinfo=UTC)
UNDATED = Span(NEVER, NEVER)
NO_UNIT = "1"
SHOWN_CHARACTERS = 80


@dataclass(frozen=True, slots=True)
class _Candidate:
    listed: Listed
    reading: Reading | None
    """None if it has no result."""
    date: str | None
    span: Span
    issued: datetime
    status: str | None
    is_modified: bool

    @property
    def taken(self) -> datetime:
        """The earliest that its date can mean, so a partial one never passes for newer."""
        return self.span.first

    @property
    def rank(self) -> tuple[datetime, datetime, int]:
        return self.taken, self.issued, (self.status in CORRECTED) - (self.status in UNVERIFIED)

    def may_be_as_new_as(self, other: "_Candidate") -> bool:
        return self.rank == other.rank or self.taken < other.taken <= self.span.last


def read_observation(source: ObservationSource, listing: Listing, now: datetime) -> Reading:
    found = [
        candidate
        for listed in listing.coded("Observation", source.codes)
        for candidate in _candidates(listed, source)
    ]
    recent = [one for one in found if _is_recent(one, source, now)]
    usable = [one for one in recent if one.reading and not one.span.is_future(now)]
    if not usable:
        return _nothing(source, found, recent, listing)
    # The address settles a tie, so that the order of a Bundle's entries does not.
    newest = max(usable, key=lambda one: (one.rank, one.listed.address or "", repr(one.reading)))
    if newest.is_modified:
        return unusable("unknown_modifier", f"its newest observation {MODIFIED}")
    reading = newest.reading
    assert reading is not None
    doubts = list(reading.doubts)
    if newest.status in UNVERIFIED and reading.value is not None:
        doubts.append(("preliminary_result", "comes from a preliminary result, which may change."))
    if newest.taken == NEVER:
        doubts.append(("undated_observation", "comes from an observation with no readable date."))
    elif any(one.taken > newest.taken or one.taken == NEVER for one in found):
        text = "may have a newer observation, which has no result or no usable date."
        doubts.append(("observation_passed_over", text))
    rivals = (one.reading for one in found if one.reading and one.may_be_as_new_as(newest))
    if any(rival.value != reading.value for rival in rivals):
        text = "has different results, and their dates do not show which is the newest."
        doubts.append(("observations_differ", text))
    if listing.has_gaps or (listing.has_more and not _newest_first(listing, found)):
        doubts.append(("incomplete_record", "may have a newer observation that was not sent."))
    return replace(reading, date=newest.date, resource=newest.listed, doubts=tuple(doubts))


def _candidates(listed: Listed, source: ObservationSource) -> list[_Candidate]:
    if listed.resource.get("status") in VOID:
        return []
    observation = listed.read(Observation)
    if observation.focus:  # it is about a fetus, a donor or a device
        return []
    date = _date(observation)
    taken, issued = (read_date(text) or UNDATED for text in (date, observation.issued))
    facts = None if taken is UNDATED else date, taken, issued.first, observation.status
    wanted, found = set(map(canonical, source.codes)), []
    for part in (observation, *(observation.component or ())):
        if not wanted.isdisjoint(map(canonical, part.code.tokens)):
            reading = _value(part, source) if part.has_value else None
            is_modified = bool(observation.modifier_extension or part.modifier_extension)
            found.append(_Candidate(listed, reading, *facts, is_modified))
    return found


def _date(observation: Observation) -> str | None:
    if timing := observation.effective_timing:  # a schedule may be far older than its report
        events = filter(None, timing.event or ())
        return max(events, key=lambda event: (read_date(event) or UNDATED).first, default=None)
    period = observation.effective_period or FhirPeriod()
    effective = observation.effective_date_time or observation.effective_instant
    return effective or period.end or period.start or observation.issued


def _is_recent(candidate: _Candidate, source: ObservationSource, now: datetime) -> bool:
    if source.max_age_days == ANY_AGE:
        return True
    limit = now - timedelta(days=source.max_age_days or 0)
    has_time = "T" in (candidate.date or "")
    return candidate.taken >= limit if has_time else candidate.taken.date() >= limit.date()


def _newest_first(listing: Listing, found: list[_Candidate]) -> bool:
    """Return whether a page shows that it opens a search whose newest results come first."""
    times = [one.taken for one in found]
    is_sorted = times[0] > times[-1] and times == sorted(times, reverse=True)
    return listing.is_search and is_sorted


def _nothing(
    source: ObservationSource, found: list[_Candidate], recent: list[_Candidate], listing: Listing
) -> Reading:
    if recent:
        return unusable("observation_passed_over", "no observation has a result and a past date")
    if found:
        days = count(source.max_age_days or 0, "day")
        day = (max(found, key=lambda one: one.taken).date or "")[:10]
        fault = f"is from {day}" if day else "has no date"
        return unusable("stale_observation", f"its newest result {fault}, and the limit is {days}")
    if not listing.complete:
        return unusable("incomplete_record", "the search was cut short or warned of")
    if any(one.resource.get("focus") for one in listing.coded("Observation", source.codes)):
        return unusable("not_the_patients", "its observations have a focus other than the patient")
    return Reading(None, "no observation")


def _value(result: Result, source: ObservationSource) -> Reading:
    if result.value_integer is not None:
        return _number(Quantity(value=result.value_integer), source)
    if result.value_quantity:
        return _number(result.value_quantity, source)
    if concept := result.value_codeable_concept:
        codings = concept.coding or ()
        words = [*(one.code for one in codings), concept.text, *(one.display for one in codings)]
        answers = [*(f"{c.system}|{c.code}" for c in codings if c.system), *filter(None, words)]
    elif result.value_boolean is not None:
        answers = [str(result.value_boolean).lower()]
    elif result.value_string is not None:
        answers = [result.value_string.strip()]
    else:
        return unusable("unknown_answer", "its result is a range or a ratio")
    levels = {canonical(answer): level for answer, level in source.levels.items()}
    for answer in map(canonical, answers):
        if answer in levels:
            return Reading(levels[answer], "observed")
    had = " or ".join(
        f"'{answer[:SHOWN_CHARACTERS]}'" for answer in list(dict.fromkeys(answers))[:3]
    )
    return unusable("unknown_answer", f"the hook has no level for {had or 'an empty answer'}")


def _number(quantity: Quantity, source: ObservationSource) -> Reading:
    if source.levels and not source.units:
        return unusable("unknown_answer", "its result is a number, and the hook lists only levels")
    names = _unit_names(quantity)
    units = source.units or [UnitConversion(unit=NO_UNIT)]
    alike = (one for name in names for one in units if unit_key(one.unit) == unit_key(name))
    conversion = min(alike, key=lambda one: one.unit not in names, default=None)
    if conversion is None:
        unit = (
            "it has no unit" if names == [NO_UNIT] else f"its unit is {names[0][:SHOWN_CHARACTERS]}"
        )
        return unusable("unknown_unit", f"{unit}, which the hook does not list")
    measured = quantity.value or 0.0
    value = measured * conversion.factor + conversion.offset
    if not math.isfinite(value):
        return unusable("unknown_answer", "its result is no finite number")
    bound = (quantity.comparator or "")[:2]
    unit = "" if conversion.unit == NO_UNIT else f" {conversion.unit}"
    doubts = (("read_as_bound", "was read as its bound. The true value lies beyond it."),)
    origin = f"observed as {bound}{number(measured, 6)}{unit}"
    return Reading(value, origin, doubts=doubts if bound else ())


def _unit_names(quantity: Quantity) -> list[str]:
    """A UCUM code rules. The unit as displayed counts too, unless it contradicts that code."""
    code, shown = (quantity.code or "").strip(), (quantity.unit or "").strip()
    if code and system_of(quantity.system or UCUM) == UCUM and unit_key(code) != unit_key(shown):
        shown = ""
    names = [name for name in (code, shown) if name]
    # In UCUM, an annotation that stands alone, such as {score}, is the unit 1.
    is_count = not names or re.fullmatch(r"\{[^{}]*\}", names[0])
    return [*names, NO_UNIT] if is_count else names
