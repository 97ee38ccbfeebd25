"""Setting a model's hook, and trying it on a record."""

import asyncio
from functools import partial
from typing import Annotated

from fastapi import Depends, Header, Response

from refclass.app.api.calls import Call, guarded_router
from refclass.app.api.parameters import (
    Chosen,
    EveryVersion,
    ModelName,
)
from refclass.app.api.problems import problems
from refclass.app.api.records import assess
from refclass.app.records import cards
from refclass.app.records.checking import cautions
from refclass.app.records.filling import from_bundle
from refclass.app.records.markdown import plain_parts
from refclass.app.records.prefetch import templates
from refclass.app.schemas.errors import Invalid
from refclass.app.schemas.hooks import Hook, ModelHook, Preview, PreviewRequest, ValueUsed
from refclass.app.store.hooks import Precondition, etag, require_fit
from refclass.app.store.models import VersionRecord

router = guarded_router("records")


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
    hooks = call.store.hooks
    if hook := question.hook:
        require_fit(hook, await asyncio.to_thread(hooks.columns, chosen.name, chosen.version))
    else:
        hook = await asyncio.to_thread(hooks.get, chosen.name, chosen.version)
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
    columns = call.store.hooks.columns(version.name, version.version)
    reply.headers["ETag"] = etag(hook)
    checked = {
        "etag": etag(hook),
        "model": version.named,
        "prefetch": templates(hook),
        "warnings": cautions(hook, columns),
    }
    return ModelHook(**dict(hook) | checked)
