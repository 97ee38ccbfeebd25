"""A model's answer about a record, and that answer as a FHIR RiskAssessment."""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from refclass.app.records.codes import UCUM
from refclass.app.records.filling import Filled
from refclass.app.records.markdown import escaped, plain_parts
from refclass.app.records.record import Listed
from refclass.app.schemas.base import ModelVersion
from refclass.app.schemas.errors import Invalid
from refclass.app.schemas.fhir import (
    Annotation,
    CodeableConcept,
    FhirPeriod,
    Quantity,
    Range,
    Reference,
    RiskAssessment,
    RiskPrediction,
)
from refclass.app.schemas.hooks import Hook
from refclass.core.data.follow_up import DAYS
from refclass.core.present.answer import answer_blocks, is_unsure
from refclass.core.present.answer_rule import membership, record_text
from refclass.core.present.figures import Json, version_name
from refclass.core.present.layout import words
from refclass.core.present.markup import spelt_out

MOST_DAYS = 10**6  # a date has four digits for its year


@dataclass(frozen=True)
class Assessment:
    hook: Hook
    model: ModelVersion
    filled: Filled
    time: datetime
    answer: Json | Invalid
    """What `/predict` gives for the filled patient, or its refusal."""

    @property
    def source(self) -> str:
        return f"refclass: {version_name(vars(self.model))}"

    @property
    def warned(self) -> Json:
        """The answer, with the record's warnings before its own."""
        assert not isinstance(self.answer, Invalid)
        own = [asdict(warning) for warning in self.filled.warnings]
        return self.answer | {"warnings": own + self.answer["warnings"]}


def risk_assessment(assessment: Assessment) -> RiskAssessment:
    answer, filled = assessment.answer, assessment.filled
    if isinstance(answer, Invalid):
        # The warnings' own words may quote the record, and an error must not.
        unused = ", ".join(f"{one.feature} ({one.code})" for one in filled.warnings if one.feature)
        message = f"The record gives no risk. {answer.message}"
        raise Invalid(answer.code, message + f" In doubt: {unused}." * bool(unused), answer.errors)
    assert filled.subject, "a Bundle without a Patient is refused"
    used = [r.resource for r in filled.readings.values() if r.resource and r.value is not None]
    heading, *verdict = plain_parts(answer_blocks(assessment.warned)[:1])
    notes = [
        " ".join([f"{heading['text']}.", *(p["text"] for p in verdict if p["kind"] == "line")])
    ]
    if answer["reference_class"] and not is_unsure(answer):
        notes.append(f"{membership(answer['reference_class'])} {words(record_text(answer))}")
    notes += [f"Warning: {part['text']}" for part in verdict if part["kind"] == "caution"]
    is_early = any(warning.code == "preliminary_result" for warning in filled.warnings)
    return RiskAssessment(
        status="preliminary" if is_early or is_unsure(answer) else "final",
        method=CodeableConcept(text=assessment.source),
        code=CodeableConcept(text=spelt_out(assessment.hook.title)),
        subject=_reference(filled.subject),
        occurrence_date_time=assessment.time.isoformat(timespec="seconds"),
        basis=list(map(_reference, {listed.place: listed for listed in used}.values())) or None,
        prediction=[_prediction(answer, assessment.time)],
        note=[Annotation(text=escaped(note)) for note in notes],
    )


def _prediction(answer: Json, now: datetime) -> RiskPrediction:
    """FHIR R4 gives a probability as a percentage."""
    found = RiskPrediction(outcome=CodeableConcept(text=spelt_out(answer["outcome"])))
    if is_unsure(answer):
        low, high = (
            Quantity(value=100 * answer["risk_interval"][end], unit="%", system=UCUM, code="%")
            for end in ("low", "high")
        )
        found.probability_range = Range(low=low, high=high)
    else:
        found.probability_decimal = 100 * answer["risk"]
        found.rationale = spelt_out(answer["rule"]["text"])
    if unit := answer.get("time_unit"):
        end = now + timedelta(days=min(answer["horizon"] * DAYS[unit], MOST_DAYS))
        found.when_period = FhirPeriod(start=now.date().isoformat(), end=end.date().isoformat())
    return found


def _reference(listed: Listed) -> Reference:
    if listed.address:
        return Reference(reference=listed.address)
    return Reference(type=listed.kind, display=listed.place)
