"""How the service stands: health, metrics, and who the caller is."""

import asyncio
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from refclass.app.api.calls import Call, Route
from refclass.app.api.problems import problems
from refclass.app.api.service import Service
from refclass.app.operations import metrics
from refclass.app.schemas.errors import ServiceError
from refclass.app.schemas.status import Caller, Liveness, Readiness
from refclass.app.store.discards import has_room

router = APIRouter(tags=["status"], route_class=Route)

NOT_READY: Any = {503: {"model": Readiness, "description": "Not ready."}}


@router.head("/health/live", include_in_schema=False)
@router.get("/v2/health/live", name="check_server_live")
@router.get("/health/live")
async def check_live() -> Liveness:
    """Answer if the process is serving requests."""
    return Liveness(live=True)


@router.api_route("/health", methods=["GET", "HEAD"], include_in_schema=False)
@router.head("/health/ready", include_in_schema=False)
@router.get("/v2/health/ready", responses=NOT_READY, name="check_server_ready")
@router.get("/health/ready", responses=NOT_READY)
async def check_ready(call: Call, response: Response) -> Readiness:
    """Say whether the database and a prediction worker answer, and whether the disk has room."""
    database, workers, disk = await asyncio.gather(
        asyncio.to_thread(call.store.answers),
        call.service.predictions.is_ready(),
        asyncio.to_thread(has_room, call.store.root),
    )
    ready = database and workers
    response.status_code = 200 if ready else 503
    return Readiness(ready=ready, database=database, workers=workers, disk=disk)


@router.get("/metrics", response_class=PlainTextResponse, responses=problems(401, 403))
async def get_metrics(call: Call) -> Response:
    """Give this replica's metrics, for Prometheus."""
    await asyncio.gather(
        call.service.monitoring.publish_alerts(), asyncio.to_thread(_measure, call.service)
    )
    return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _measure(service: Service) -> None:
    metrics.queue_depth.labels("predictions").set(service.predictions.pool.waiting)
    metrics.queue_depth.labels("uploads").set(service.uploads.waiting)
    models: list[str] = []
    with suppress(ServiceError):  # the other metrics matter most when the database is away
        metrics.queue_depth.labels("jobs").set(service.store.jobs.queued())
        models = service.store.models.names()
    metrics.start_at_zero(models)


@router.get("/whoami", responses=problems(401, 403))
async def whoami(call: Call) -> Caller:
    """Give the name and role of the caller's key."""
    return Caller(name=call.trace.key, role=call.state.role)
