"""The one way from a record to an answer, which cards, previews and RiskAssessments share."""

import asyncio
import json
from collections.abc import Callable
from datetime import UTC, datetime

from fastapi import Request

from refclass.app.api.callers import while_connected
from refclass.app.api.service import Service
from refclass.app.api.status import caller
from refclass.app.monitoring.entries import Encounter
from refclass.app.operations import metrics
from refclass.app.records.assessment import Assessment
from refclass.app.records.filling import fill
from refclass.app.records.record import Record
from refclass.app.schemas.base import ModelVersion
from refclass.app.schemas.errors import Invalid
from refclass.app.schemas.hooks import Hook
from refclass.app.store.models import VersionRecord


async def assess(
    request: Request,
    version: VersionRecord,
    hook: Hook,
    read: Callable[[], Record],
    reference: str | None = None,
    is_preview: bool = False,
) -> Assessment:
    """read: gives the record. It runs in a thread, since a record may be large.

    reference: the encounter's name in the ledger. Without it, `Patient/<id>`.
    """
    service: Service = request.app.state.service
    service.predictions.pool.admit()
    now, model = datetime.now(UTC), ModelVersion(version.name, version.version)
    filled = await asyncio.to_thread(lambda: fill(hook, read(), now))
    own_id = filled.subject and filled.subject.resource.get("id")
    named = reference or (f"Patient/{own_id}" if own_id else "")
    codes = tuple(warning.code for warning in filled.warnings)
    encounter = Encounter(caller(request).name, named.strip() or None, codes)
    try:
        answering = service.predictions.one(
            version, filled.patient, None if is_preview else encounter
        )
        answer = await while_connected(request, answering)
    except Invalid as refusal:
        request.state.trace.code = refusal.code
        if not is_preview:  # it has no entry in the ledger, and may have no card
            metrics.records_without_risk.labels(version.name).inc()
            for code in codes:
                metrics.warnings.labels(version.name, code).inc()
        return Assessment(hook, model, filled, now, refusal)
    return Assessment(hook, model, filled, now, json.loads(answer))
