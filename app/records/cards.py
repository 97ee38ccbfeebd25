"""An assessment as a CDS Hooks card."""

import hashlib
import re
import uuid
from collections.abc import Iterator

from refclass.app.records.assessment import Assessment, risk_assessment
from refclass.app.records.markdown import as_markdown
from refclass.app.records.record import Reading
from refclass.app.schemas.cds import Action, CardSource, CdsCard, Suggestion
from refclass.app.schemas.errors import Invalid
from refclass.app.schemas.fhir import Coding
from refclass.core.present.answer import answer_blocks, finding, is_unsure
from refclass.core.present.answer_rule import is_alert
from refclass.core.present.blocks import Block, Caution, Line, Section, Table
from refclass.core.present.figures import number
from refclass.core.present.markup import spelt_out
from refclass.core.present.naming import within

SUMMARY_CHARACTERS = 139
RANDOM_BYTES = 12  # of a card's uuid; the other four tie it to its service
DIGITS = 7
RECORD_IT = "Add this risk assessment to the record"
OVERRIDE_REASONS = [
    Coding(system="urn:refclass:override-reason", code=code, display=display)
    for code, display in (
        ("addressed", "Already known and acted on"),
        ("wrongvalue", "A value is wrong or out of date"),
        ("notapplicable", "The model does not suit this patient"),
        ("disagree", "I judge the risk differently"),
    )
]


def card(assessment: Assessment) -> CdsCard:
    suggestions = list(_suggestions(assessment)) or None
    return CdsCard(
        uuid=_card_id(assessment.model.name, uuid.uuid4()),
        summary=_summary(assessment),
        detail=as_markdown(detail(assessment)),
        indicator="warning" if _is_alert(assessment) else "info",
        source=CardSource(label=assessment.source, topic=_topic(assessment)),
        override_reasons=OVERRIDE_REASONS,
        suggestions=suggestions,
        selection_behavior="any" if suggestions else None,
    )


def is_shown(assessment: Assessment) -> bool:
    """With too many blanks, a range that reaches the threshold is no reason to stay silent."""
    answer = assessment.answer
    if not isinstance(answer, Invalid) and is_unsure(answer):
        reaches = answer["risk_interval"]["high"] >= answer["decision_threshold"]
    else:
        reaches = _is_alert(assessment)
    return reaches or not assessment.hook.only_above_threshold


def is_card_of(service: str, card_id: str) -> bool:
    """Return whether that service gave this uuid, without a record of every card."""
    try:
        return _card_id(service, uuid.UUID(card_id)) == card_id.lower()
    except ValueError:
        return False


def detail(assessment: Assessment) -> Iterator[Block]:
    answer, filled = assessment.answer, assessment.filled
    if isinstance(answer, Invalid):
        reason = "The record has none of the values." if answer.code == "empty_patient" else answer
        cautions = (Caution(warning.message) for warning in filled.warnings)
        yield Section("No risk can be given", [Line(str(reason)), *cautions])
    else:
        yield from answer_blocks(assessment.warned)
    rows = [_value_row(name, reading) for name, reading in filled.readings.items()]
    yield Section("Values used", [Table(["Column", "Value", "Date", "From the record"], rows)])


def _suggestions(assessment: Assessment) -> Iterator[Suggestion]:
    """A clinician can accept a suggestion but not a card, and Epic shows one by its action."""
    if not isinstance(assessment.answer, Invalid) and assessment.filled.subject:
        action = Action(type="create", description=RECORD_IT, resource=risk_assessment(assessment))
        yield Suggestion(label=RECORD_IT, uuid=str(uuid.uuid4()), actions=[action])


def _topic(assessment: Assessment) -> Coding:
    """Epic takes only letters and digits, so a digest keeps `a-b` apart from `a.b`."""
    name = assessment.model.name
    code = re.sub(r"[^A-Za-z0-9]", "", name) + hashlib.sha256(name.encode()).hexdigest()[:6]
    return Coding(system="urn:refclass:model", code=code, display=spelt_out(assessment.hook.title))


def _is_alert(assessment: Assessment) -> bool:
    answer = assessment.answer
    return not isinstance(answer, Invalid) and not is_unsure(answer) and is_alert(answer)


def _summary(assessment: Assessment) -> str:
    answer, title = assessment.answer, assessment.hook.title
    if isinstance(answer, Invalid):
        rest = ": no risk can be given from this record"
    else:
        when = f" {within(answer['horizon'], answer['time_unit'])}" if answer.get("horizon") else ""
        rest = f"{'' if when in title else when}: {finding(answer)}"
    return _cut(title, SUMMARY_CHARACTERS - len(rest)) + rest


def _cut(text: str, characters: int) -> str:
    shown = spelt_out(text)
    return shown if len(shown) <= characters else f"{shown[: characters - 1]}…"


def _value_row(name: str, reading: Reading) -> list[str]:
    value = reading.value
    shown = (
        "missing"
        if value is None
        else number(value, DIGITS)
        if type(value) is float
        else str(value)
    )
    # The day is the one that the record writes, in the zone where it was observed.
    return [name, shown, (reading.date or "")[:10], reading.origin]


def _card_id(service: str, drawn: uuid.UUID) -> str:
    random = drawn.bytes[:RANDOM_BYTES]
    return str(uuid.UUID(bytes=(random + hashlib.sha256(random + service.encode()).digest())[:16]))
