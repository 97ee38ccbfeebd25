"""Checking a table before it is trained on."""

from fastapi import Request

from refclass.app.api.callers import while_connected
from refclass.app.api.parameters import WITH_BODY, Id, Running, Traced, guarded_router
from refclass.app.api.problems import problems
from refclass.app.schemas.datasets import Check, CheckRequest

router = guarded_router("datasets")


@router.post("/datasets/{id}/check", responses=problems(*WITH_BODY, 404, 429))
async def check_dataset(
    id: Id, choice: CheckRequest, request: Request, service: Running, trace: Traced
) -> Check:
    """Say what training would say about the table, such as a leak, and train nothing."""
    warnings = await while_connected(request, service.uploads.check(id, choice))
    trace.dataset_id = id
    return Check(warnings=warnings)
