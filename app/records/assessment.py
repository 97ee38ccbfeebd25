"""A model's answer about a record, and that answer as a FHIR RiskAssessment."""

from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from refclass.app.records.filling import Filled
from refclass.app.records.markdown import escaped
from refclass.app.records.record import Listed
from refclass.app.schemas.base import ModelVersion
from refclass.app.schemas.errors import Invalid
from refclass.app.schemas.fhir import (
    Annotation,
    CodeableConcept,
    Reference,
    RiskAssessment,
    RiskPrediction,
)
from refclass.app.schemas.hooks import Hook
from refclass.core.present.answer import answer_blocks
from refclass.core.present.blocks import Table, spelt_out
from refclass.core.present.figures import Json, version_name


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


def is_unsure(answer: Json) -> bool:
    return any(warning["code"] == "too_many_blanks" for warning in answer["warnings"])


def risk_assessment(assessment: Assessment) -> RiskAssessment:
    answer, filled = assessment.answer, assessment.filled
    if isinstance(answer, Invalid):
        reasons = "".join(f" {warning.message}" for warning in filled.warnings)
        raise Invalid(answer.code, f"The record gives no risk. {answer.message}{reasons}")
    assert filled.subject, "a Bundle without a Patient is refused"
    used = [r.resource for r in filled.readings.values() if r.resource and r.value is not None]
    headline = [b.text for b in islice(answer_blocks(answer), 2) if not isinstance(b, Table)]
    notes = [
        ". ".join(headline),
        *(f"Warning: {warning.message}" for warning in filled.warnings),
        *(f"Warning: {warning['message']}" for warning in answer["warnings"]),
    ]
    prediction = RiskPrediction(
        outcome=CodeableConcept(text=spelt_out(answer["positive_label"])),
        probability_decimal=answer["risk"],
        rationale=spelt_out(answer["rule"]["text"]),
    )
    return RiskAssessment(
        status="preliminary" if is_unsure(answer) else "final",
        method=CodeableConcept(text=assessment.source),
        code=CodeableConcept(text=spelt_out(assessment.hook.title)),
        subject=_reference(filled.subject),
        occurrence_date_time=assessment.time.isoformat(timespec="seconds"),
        basis=list(map(_reference, {listed.place: listed for listed in used}.values())) or None,
        prediction=[prediction],
        note=[Annotation(text=escaped(note)) for note in notes],
    )


def _reference(listed: Listed) -> Reference:
    if listed.address:
        return Reference(reference=listed.address)
    return Reference(type=listed.kind, display=listed.place)
