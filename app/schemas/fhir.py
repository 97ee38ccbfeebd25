"""The parts of FHIR R4 that the service reads and writes. Other elements are ignored."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, InstanceOf
from pydantic.alias_generators import to_camel

from refclass.app.schemas.base import Bounded

MOST_ENTRIES = 100_000


class Element(Bounded):
    """FHIR and CDS Hooks spell names in camel case, and leave out what has no value."""

    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, use_attribute_docstrings=True
    )

    def as_json(self) -> str:
        return self.model_dump_json(by_alias=True, exclude_none=True)


class Coding(Element):
    system: str | None = None
    code: str | None = None
    display: str | None = None


class CodeableConcept(Element):
    coding: list[Coding] | None = None
    text: str | None = None

    @property
    def tokens(self) -> list[str]:
        return [f"{coding.system}|{coding.code}" for coding in self.coding or ()]

    @property
    def codes(self) -> set[str | None]:
        return {coding.code for coding in self.coding or ()}


class Identifier(Element):
    system: str | None = None
    value: str | None = None


class Reference(Element):
    reference: str | None = None
    type: str | None = None
    identifier: Identifier | None = None
    display: str | None = None


class Quantity(Element):
    value: float | None = None
    comparator: str | None = None
    unit: str | None = None
    system: str | None = None
    code: str | None = None


class FhirPeriod(Element):
    start: str | None = None
    end: str | None = None


class Range(Element):
    low: Quantity
    high: Quantity


class Timing(Element):
    event: list[str | None] | None = None


class Modifiable(Element):
    modifier_extension: Any = None
    """It may reverse the meaning, so FHIR forbids using an element without understanding it."""


class Resource(Modifiable):
    resource_type: str
    id: str | None = None


class PatientLink(Element):
    """Another record of the same person, as a merge leaves behind."""

    other: Reference
    type: str | None = None


class Patient(Resource):
    identifier: list[Identifier] | None = None
    link: list[PatientLink] | None = None
    gender: str | None = None
    birth_date: str | None = None
    deceased_boolean: bool | None = None
    deceased_date_time: str | None = None


class Result(Modifiable):
    """An observation, or one of its components."""

    code: CodeableConcept
    value_quantity: Quantity | None = None
    value_codeable_concept: CodeableConcept | None = None
    value_string: str | None = None
    value_boolean: bool | None = None
    value_integer: int | None = Field(default=None, ge=-(2**31), lt=2**31)
    value_range: Any = None
    value_ratio: Any = None

    @property
    def has_value(self) -> bool:
        number = self.value_quantity.value if self.value_quantity else self.value_integer
        named = (self.value_codeable_concept, self.value_string, self.value_boolean)
        return any(v is not None for v in (number, *named, self.value_range, self.value_ratio))


class Observation(Resource, Result):
    status: str | None = None
    focus: Any = None
    effective_date_time: str | None = None
    effective_instant: str | None = None
    effective_period: FhirPeriod | None = None
    effective_timing: Timing | None = None
    issued: str | None = None
    component: list[Result] | None = None


class Condition(Resource):
    code: CodeableConcept | None = None
    clinical_status: CodeableConcept | None = None
    verification_status: CodeableConcept | None = None
    onset_date_time: str | None = None
    onset_period: FhirPeriod | None = None
    recorded_date: str | None = None
    abatement_date_time: Any = None
    abatement_age: Any = None
    abatement_period: Any = None
    abatement_range: Any = None
    abatement_string: Any = None


class BundleLink(Element):
    relation: str


class EntryResponse(Element):
    status: str = "200"


class Entry(Element):
    full_url: str | None = None
    resource: InstanceOf[dict[str, Any]] | None = None  # checked, and not copied
    response: EntryResponse | None = None


class Bundle(Element):
    """One patient's record: a FHIR R4 Bundle of any type."""

    resource_type: Literal["Bundle"]
    identifier: Identifier | None = None
    total: int | None = None
    link: list[BundleLink] | None = None
    entry: Annotated[list[Entry], Field(max_length=MOST_ENTRIES)] | None = None


class Issue(Element):
    severity: str
    code: str
    details: CodeableConcept | None = None
    diagnostics: str | None = None


class OperationOutcome(Element):
    resource_type: Literal["OperationOutcome"] = "OperationOutcome"
    issue: list[Issue]


class Annotation(Element):
    text: str
    """Markdown."""


class RiskPrediction(Element):
    outcome: CodeableConcept
    probability_decimal: float | None = None
    """The risk as a percentage, from 0 to 100. Absent if too many values are blank."""
    probability_range: Range | None = None
    """In its place, the percentages between which the risk could lie."""
    when_period: FhirPeriod | None = None
    """From now to the horizon, if the model has one in days, months or years."""
    rationale: str | None = None
    """The rule."""


class RiskAssessment(Element):
    resource_type: Literal["RiskAssessment"] = "RiskAssessment"
    status: Literal["final", "preliminary"]
    """Preliminary if too many values are blank, or a result that was used is preliminary."""
    method: CodeableConcept
    code: CodeableConcept
    subject: Reference
    occurrence_date_time: str
    basis: list[Reference] | None = None
    """The resources whose values were used."""
    prediction: list[RiskPrediction]
    note: list[Annotation]
