"""Setting a model's hook, and trying it on a record."""

import asyncio
from functools import partial
from typing import Annotated

from fastapi import Depends, Header, Query, Request, Response

from refclass.app.api.parameters import (
    WITH_BODY,
    Chosen,
    ModelName,
    Running,
    Traced,
    guarded_router,
)
from refclass.app.api.predictions import ASKS
from refclass.app.api.problems import problems
from refclass.app.api.records import assess
from refclass.app.api.service import Service
from refclass.app.api.status import caller
from refclass.app.records import cards
from refclass.app.records.checking import cautions
from refclass.app.records.filling import from_bundle
from refclass.app.records.markdown import plain_parts
from refclass.app.records.prefetch import templates
from refclass.app.schemas.base import LARGEST_INTEGER, ModelVersion
from refclass.app.schemas.errors import Invalid
from refclass.app.schemas.hooks import Hook, ModelHook, Preview, PreviewRequest, ValueUsed
from refclass.app.store.history import Author
from refclass.app.store.hooks import Precondition, etag, require_fit
from refclass.app.store.models import VersionRecord

router = guarded_router("records")


def _expected(
    if_match: Annotated[str | None, Header(description="The `etag` that was read.")] = None,
    if_none_match: Annotated[str | None, Header(description="`*`, if there was no hook.")] = None,
) -> Precondition:
    return Precondition(if_match, if_none_match)


Expected = Annotated[Precondition, Depends(_expected)]


@router.put("/models/{name}/hook", responses=problems(*WITH_BODY, 404, 412, 507))
def set_hook(
    hook: Hook,
    chosen: Chosen,
    service: Running,
    request: Request,
    reply: Response,
    expected: Expected,
) -> ModelHook:
    """Say how a FHIR record fills the columns. Another version's hook waits until that is live."""
    author = Author(caller(request).name)
    service.store.hooks.set(chosen.name, chosen.version, hook, author, expected)
    return _shown(hook, chosen, service, reply)


@router.get("/models/{name}/hook", responses=problems(404, 409))
def get_hook(chosen: Chosen, service: Running, reply: Response) -> ModelHook:
    """Give a version's hook, or the one that it would take over on going live."""
    return _shown(service.store.hooks.get(chosen.name, chosen.version), chosen, service, reply)


@router.delete(
    "/models/{name}/hook",
    status_code=204,
    response_class=Response,
    responses=problems(404, 412, 507),
)
def remove_hook(
    name: ModelName,
    service: Running,
    trace: Traced,
    request: Request,
    expected: Expected,
    version: Annotated[
        int | None, Query(ge=1, le=LARGEST_INTEGER, description="Without it, every version's.")
    ] = None,
) -> None:
    """Stop answering record systems for this model."""
    service.store.models.resolve(name, version)
    service.store.hooks.remove(name, version, Author(caller(request).name), expected)
    trace.model, trace.version = name, version


@router.post("/models/{name}/hook/preview", responses=ASKS | problems(409))
async def preview_card(
    question: PreviewRequest, chosen: Chosen, request: Request, service: Running
) -> Preview:
    """Give the card for a record, with the value that each column got. No ledger records it."""
    hooks = service.store.hooks
    if hook := question.hook:
        require_fit(hook, await asyncio.to_thread(hooks.columns, chosen.name, chosen.version))
    else:
        hook = await asyncio.to_thread(hooks.get, chosen.name, chosen.version)
    read = partial(from_bundle, hook, question.record, "record")
    found = await assess(request, chosen, hook, read, is_preview=True)
    readings = found.filled.readings.items()
    return Preview(
        card=cards.card(found),
        shown=cards.is_shown(found),
        blocks=list(plain_parts(cards.detail(found))),
        values=[ValueUsed(name, one.value, one.date, one.origin) for name, one in readings],
        warnings=list(found.filled.warnings),
        prediction=None if isinstance(found.answer, Invalid) else found.answer,
    )


def _shown(hook: Hook, version: VersionRecord, service: Service, reply: Response) -> ModelHook:
    columns = service.store.hooks.columns(version.name, version.version)
    reply.headers["ETag"] = etag(hook)
    checked = {
        "etag": etag(hook),
        "model": ModelVersion(version.name, version.version),
        "prefetch": templates(hook),
        "warnings": cautions(hook, columns),
    }
    return ModelHook(**dict(hook) | checked)
