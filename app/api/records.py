"""What record systems call: CDS Hooks, and the FHIR RiskAssessment."""

import asyncio
import json
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

from fastapi.responses import JSONResponse

from refclass.app.api.calls import Call, guarded_router
from refclass.app.api.dialects import FHIR_JSON
from refclass.app.api.parameters import (
    ModelName,
    WhichVersion,
)
from refclass.app.api.problems import problems
from refclass.app.monitoring.entries import Encounter
from refclass.app.operations import metrics
from refclass.app.records import cards
from refclass.app.records.assessment import Assessment, risk_assessment
from refclass.app.records.filling import fill, from_bundle
from refclass.app.records.prefetch import from_prefetch, templates
from refclass.app.records.record import Record
from refclass.app.schemas.cds import (
    CdsCards,
    CdsRequest,
    CdsService,
    CdsServices,
    FeedbackReceipt,
    FeedbackRequest,
)
from refclass.app.schemas.errors import Invalid
from refclass.app.schemas.fhir import Bundle, OperationOutcome, RiskAssessment
from refclass.app.schemas.hooks import Hook
from refclass.app.store.models import VersionRecord

REQUIREMENTS = "Send every prefetch key. The service makes no request to a FHIR server."

router = guarded_router("records")
fhir_router = guarded_router("records", OperationOutcome)


class FhirResponse(JSONResponse):
    media_type = FHIR_JSON


@router.get("/cds-services")
def list_cds_services(call: Call) -> CdsServices:
    """List the models that have a hook, for CDS Hooks discovery."""
    return CdsServices(services=[_service(*one) for one in call.store.hooks.live().items()])


@router.post(
    "/cds-services/{id}", responses=problems(429, 409, 412), response_model_exclude_none=True
)
async def call_cds_service(call: Call, id: ModelName, asked: CdsRequest) -> CdsCards:
    """Give the card for the patient whose record was opened."""
    version = await call.answering(id)
    hook = await asyncio.to_thread(call.store.hooks.get, id, version.version)
    context = asked.context
    read = partial(from_prefetch, hook, asked.prefetch or {}, context.patient_id)
    visit = context.encounter_id and f"Encounter/{context.encounter_id}"
    found = await assess(call, version, hook, read, visit or f"Patient/{context.patient_id}")
    return CdsCards(cards=[cards.card(found)] if cards.is_shown(found) else [])


@router.post("/cds-services/{id}/feedback", responses=problems(507))
def send_card_feedback(call: Call, id: ModelName, sent: FeedbackRequest) -> FeedbackReceipt:
    """Count what clinicians did with cards. Reasons and comments are not kept."""
    call.trace.model = call.store.models.get(id).name
    known = [item for item in sent.feedback if cards.is_card_of(id, item.card)]
    call.store.feedback.add(id, known)
    return FeedbackReceipt(counted=len(known), unknown=len(sent.feedback) - len(known))


@fhir_router.post(
    "/models/{name}/risk-assessment",
    response_class=FhirResponse,
    response_model_exclude_none=True,
    responses=problems(409, 429, shape=OperationOutcome),
)
async def assess_risk(
    call: Call, name: ModelName, bundle: Bundle, version: WhichVersion = None
) -> RiskAssessment:
    """Give a FHIR R4 RiskAssessment for the patient in a Bundle."""
    chosen = await call.answering(name, version)
    hook = await asyncio.to_thread(call.store.hooks.get, name, chosen.version)
    read = partial(from_bundle, hook, bundle)
    reference = bundle.identifier.value if bundle.identifier else None
    return risk_assessment(await assess(call, chosen, hook, read, reference))


async def assess(
    call: Call,
    version: VersionRecord,
    hook: Hook,
    read: Callable[[], Record],
    reference: str | None = None,
    is_preview: bool = False,
) -> Assessment:
    """The one way from a record to an answer, which cards, previews and RiskAssessments share.

    read: gives the record. It runs in a thread, since a record may be large.
    reference: the encounter's name in the ledger. Without it, `Patient/<id>`.
    """
    call.service.predictions.pool.admit()
    now, model = datetime.now(UTC), version.named
    filled = await asyncio.to_thread(lambda: fill(hook, read(), now))
    own_id = filled.subject and filled.subject.resource.get("id")
    named = reference or (f"Patient/{own_id}" if own_id else "")
    codes = tuple(warning.code for warning in filled.warnings)
    encounter = Encounter(call.trace.key, named.strip() or None, codes)
    try:
        answering = call.service.predictions.one(
            version, filled.patient, None if is_preview else encounter
        )
        answer = await call.while_connected(answering)
    except Invalid as refusal:
        call.trace.code = refusal.code
        if not is_preview:  # it has no entry in the ledger, and may have no card
            metrics.records_without_risk.labels(version.name).inc()
            for code in codes:
                metrics.warnings.labels(version.name, code).inc()
        return Assessment(hook, model, filled, now, refusal)
    return Assessment(hook, model, filled, now, json.loads(answer))


def _service(name: str, hook: Hook) -> CdsService:
    return CdsService(
        hook="patient-view",
        id=name,
        title=hook.title,
        description=f"The risk by model {name}, with its rule and the similar past patients.",
        prefetch=templates(hook),
        usage_requirements=REQUIREMENTS,
    )
