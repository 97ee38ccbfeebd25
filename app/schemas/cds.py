"""CDS Hooks 2.0. Fields that the service has no use for, such as `fhirServer`, are ignored."""

from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, Field

from refclass.app.schemas.base import Reply
from refclass.app.schemas.fhir import Coding, Element, RiskAssessment
from refclass.app.schemas.predictions import MAX_BATCH

FhirId = Annotated[str, Field(min_length=1, max_length=200)]


class CdsService(Element):
    hook: Literal["patient-view"]
    id: str
    """The model's name."""
    title: str
    description: str
    prefetch: dict[str, str]
    usage_requirements: str


class CdsServices(Element):
    services: list[CdsService]


class PatientViewContext(Element):
    patient_id: FhirId
    encounter_id: FhirId | None = None


class CdsRequest(Element):
    hook: Literal["patient-view"]
    hook_instance: str
    context: PatientViewContext
    prefetch: dict[str, dict[str, Any] | None] | None = None
    """Every key that discovery lists. Null means that there is no such data."""


class CardSource(Element):
    label: str
    topic: Coding
    """The same on every card of a model, so that a record system can respect an override."""


class Action(Element):
    type: Literal["create"]
    description: str
    resource: RiskAssessment


class Suggestion(Element):
    label: str
    uuid: str
    actions: list[Action]


class CdsCard(Element):
    uuid: str
    summary: str
    """Plain text, under 140 characters."""
    detail: str
    """GitHub Flavored Markdown."""
    indicator: Literal["info", "warning"]
    source: CardSource
    override_reasons: list[Coding]
    suggestions: list[Suggestion] | None = None
    """Absent, as `selectionBehavior` is, from a card that gives no risk."""
    selection_behavior: Literal["any"] | None = None


class CdsCards(Element):
    cards: list[CdsCard]


class CardFeedback(Element):
    card: str
    """The card's `uuid`."""
    outcome: Literal["accepted", "overridden"]
    outcome_timestamp: AwareDatetime


class FeedbackRequest(Element):
    feedback: Annotated[list[CardFeedback], Field(max_length=MAX_BATCH)]


class FeedbackReceipt(Reply):
    counted: int
    unknown: int
    """How many items name a card that this service did not give."""
