"""How the service stands: health, metrics, and who the caller is."""

import asyncio
from contextlib import suppress

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from refclass.app.api.parameters import Running
from refclass.app.api.problems import problems
from refclass.app.api.service import Service
from refclass.app.operations import metrics
from refclass.app.operations.keys import Key
from refclass.app.schemas.errors import ServiceError
from refclass.app.schemas.status import Caller, Liveness, Readiness

router = APIRouter(tags=["status"])


@router.head("/health/live", include_in_schema=False)
@router.get("/health/live")
async def check_live() -> Liveness:
    """Answer if the process is serving requests."""
    return Liveness(live=True)


@router.api_route("/health", methods=["GET", "HEAD"], include_in_schema=False)
@router.head("/health/ready", include_in_schema=False)
@router.get("/health/ready", responses={503: {"model": Readiness, "description": "Not ready."}})
async def check_ready(service: Running, response: Response) -> Readiness:
    """Say whether the database and a prediction worker answer, and whether the disk has room."""
    database, workers, disk = await asyncio.gather(
        asyncio.to_thread(service.store.answers),
        service.predictions.is_ready(),
        asyncio.to_thread(service.store.has_room),
    )
    ready = database and workers
    response.status_code = 200 if ready else 503
    return Readiness(ready=ready, database=database, workers=workers, disk=disk)


@router.get("/metrics", response_class=PlainTextResponse, responses=problems(401, 403))
async def get_metrics(service: Running) -> Response:
    """Give this replica's metrics, for Prometheus."""
    await asyncio.gather(service.monitoring.publish_alerts(), asyncio.to_thread(_measure, service))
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
async def whoami(request: Request) -> Caller:
    """Give the name and role of the caller's key."""
    return caller(request)


def caller(request: Request) -> Caller:
    key: Key | None = getattr(request.state, "key", None)
    return Caller(name=key.name, role=key.role) if key else Caller(name=None, role="admin")
