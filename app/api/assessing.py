"""The one way from a record to an answer, which cards, previews and RiskAssessments share."""

import asyncio
import json
from collections.abc import Callable
from datetime import UTC, datetime

from fastapi import Request

from refclass.app.api.callers import while_connected
from refclass.app.errors import Invalid
from refclass.app.records.assessment import Assessment
from refclass.app.records.filling import fill
from refclass.app.records.record import Record
from refclass.app.schemas.base import ModelVersion
from refclass.app.schemas.hooks import Hook
from refclass.app.service import Service
from refclass.app.store.models import VersionRecord


async def assess(
    request: Request, version: VersionRecord, hook: Hook, read: Callable[[], Record]
) -> Assessment:
    """read: gives the record. It runs in a thread, since a record may be large."""
    service: Service = request.app.state.service
    service.predictions.pool.admit()
    now, model = datetime.now(UTC), ModelVersion(version.name, version.version)
    filled = await asyncio.to_thread(lambda: fill(hook, read(), now))
    try:
        answer = await while_connected(request, service.predictions.one(version, filled.patient))
    except Invalid as refusal:
        request.state.trace.code = refusal.code
        return Assessment(hook, model, filled, now, refusal)
    return Assessment(hook, model, filled, now, json.loads(answer))
