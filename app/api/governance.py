"""What a governance committee asks of a model: its history, its owners' statement, a report."""

from typing import Annotated

from fastapi import Query, Request
from fastapi.responses import HTMLResponse

from refclass.app.api.parameters import (
    WITH_BODY,
    Chosen,
    Limit,
    ModelName,
    Running,
    Traced,
    guarded_router,
)
from refclass.app.api.problems import problems
from refclass.app.api.replies import cut_page, moment
from refclass.app.api.status import caller
from refclass.app.report.facts import gather
from refclass.app.report.page import POLICY, render
from refclass.app.schemas.history import Event, EventPage
from refclass.app.schemas.statement import Statement
from refclass.app.store.history import Author

router = guarded_router("models")


@router.get("/models/{name}/history", responses=problems(404))
def get_history(
    name: ModelName,
    service: Running,
    cursor: Annotated[
        str | None, Query(pattern="^[0-9]{1,9}$", description="The last page's `next_cursor`.")
    ] = None,
    limit: Limit = 100,
) -> EventPage:
    """Say who trained, revised, promoted or deleted which version, when and why. Newest first."""
    found = service.store.history.page(name, int(cursor) if cursor else None, limit + 1)
    records, after = cut_page(found, limit, lambda record: str(record.number))
    items = [Event(**vars(one) | {"by": one.key, "at": moment(one.at)}) for one in records]
    return EventPage(items=items, next_cursor=after)


@router.get("/models/{name}/statement", responses=problems(404))
def get_statement(name: ModelName, service: Running) -> Statement:
    """Give the model's intended use, population and outcome, as its owners stated them."""
    return service.store.models.statement(name)


@router.put("/models/{name}/statement", responses=problems(*WITH_BODY, 404, 507))
def set_statement(
    name: ModelName, statement: Statement, request: Request, service: Running, trace: Traced
) -> Statement:
    """Replace the statement that the report of every version quotes."""
    service.store.models.describe(name, statement, Author(caller(request).name))
    trace.model = name
    return statement


@router.get("/models/{name}/report", response_class=HTMLResponse, responses=problems(404))
def get_report(chosen: Chosen, service: Running) -> HTMLResponse:
    """Give a version's report in the order of TRIPOD+AI: one HTML file, with no patient's row."""
    headers = {
        "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
        "Content-Disposition": f'inline; filename="{chosen.name}-{chosen.version}-report.html"',
    }
    return HTMLResponse(render(gather(service.store, chosen)), headers=headers)
