"""What record systems call, by CDS Hooks or for a RiskAssessment, and the hooks that serve them."""

import asyncio
import json
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Annotated

from fastapi import Depends, Header, Response
from fastapi.responses import JSONResponse

from refclass.app.api.calls import (
    Call,
    Chosen,
    EveryVersion,
    ModelName,
    WhichVersion,
    guarded_router,
)
from refclass.app.api.problems import FHIR_JSON, problems
from refclass.app.monitoring.entries import Encounter
from refclass.app.operations import metrics
from refclass.app.records import cards
from refclass.app.records.assessment import Assessment, risk_assessment
from refclass.app.records.checking import cautions
from refclass.app.records.filling import fill, from_bundle
from refclass.app.records.markdown import plain_parts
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
from refclass.app.schemas.hooks import Hook, ModelHook, Preview, PreviewRequest, ValueUsed
from refclass.app.store.hooks import Precondition, etag, require_fit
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


def _expected(
    if_match: Annotated[str | None, Header(description="The `etag` that was read.")] = None,
    if_none_match: Annotated[str | None, Header(description="`*`, if there was no hook.")] = None,
) -> Precondition:
    return Precondition(if_match, if_none_match)


Expected = Annotated[Precondition, Depends(_expected)]


@router.put("/models/{name}/hook", responses=problems(412))
def set_hook(
    call: Call, hook: Hook, chosen: Chosen, reply: Response, expected: Expected
) -> ModelHook:
    """Say how a FHIR record fills the columns. Another version's hook waits until that is live."""
    call.store.hooks.set(chosen.name, chosen.version, hook, call.author(), expected)
    return _shown(hook, chosen, call, reply)


@router.get("/models/{name}/hook", responses=problems(409))
def get_hook(call: Call, chosen: Chosen, reply: Response) -> ModelHook:
    """Give a version's hook, or the one that it would take over on going live."""
    return _shown(call.store.hooks.get(chosen.name, chosen.version), chosen, call, reply)


@router.delete(
    "/models/{name}/hook", status_code=204, response_class=Response, responses=problems(412)
)
def remove_hook(
    call: Call, name: ModelName, expected: Expected, version: EveryVersion = None
) -> None:
    """Stop answering record systems for this model."""
    call.version(name, version)
    call.store.hooks.remove(name, version, call.author(), expected)


@router.post("/models/{name}/hook/preview", responses=problems(429, 409))
async def preview_card(call: Call, question: PreviewRequest, chosen: Chosen) -> Preview:
    """Give the card for a record, with the value that each column got. No ledger records it."""
    if hook := question.hook:
        require_fit(hook, (await asyncio.to_thread(call.files(chosen).description)).columns)
    else:
        hook = await asyncio.to_thread(call.store.hooks.get, chosen.name, chosen.version)
    read = partial(from_bundle, hook, question.record, "record")
    found = await assess(call, chosen, hook, read, is_preview=True)
    readings = found.filled.readings.items()
    return Preview(
        card=cards.card(found),
        shown=cards.is_shown(found),
        blocks=list(plain_parts(cards.detail(found))),
        values=[ValueUsed(name, one.value, one.date, one.origin) for name, one in readings],
        warnings=list(found.filled.warnings),
        prediction=None if isinstance(found.answer, Invalid) else found.answer,
    )


def _shown(hook: Hook, version: VersionRecord, call: Call, reply: Response) -> ModelHook:
    columns = call.files(version).description().columns
    reply.headers["ETag"] = etag(hook)
    checked = {
        "etag": etag(hook),
        "model": version.named,
        "prefetch": templates(hook),
        "warnings": cautions(hook, columns),
    }
    return ModelHook(**dict(hook) | checked)
