"""What a governance committee asks of a model: its history, its owners' statement, a report."""

from dataclasses import asdict, replace
from typing import Annotated

from fastapi import Query
from fastapi.responses import HTMLResponse
from sqlalchemy import Row

from refclass.app.api.calls import (
    Call,
    Chosen,
    Limit,
    ModelName,
    guarded_router,
)
from refclass.app.api.replies import moment, paged
from refclass.app.schemas.models import Event, EventPage, Statement
from refclass.app.store.jobs import JobRecord
from refclass.app.store.store import Store
from refclass.app.store.versions import load_version
from refclass.core.present.report import POLICY, Evaluated
from refclass.core.present.wording import day, deed
from refclass.core.training.report import dossier_of, full_report

router = guarded_router("models")


@router.get("/models/{name}/history")
def get_history(
    call: Call,
    name: ModelName,
    cursor: Annotated[
        str | None, Query(pattern="^[0-9]{1,9}$", description="The last page's `next_cursor`.")
    ] = None,
    limit: Limit = 100,
) -> EventPage:
    """Say who trained, revised, promoted or deleted which version, when and why. Newest first."""
    found = call.store.models.history(name, int(cursor) if cursor else None, limit + 1)
    return EventPage(**paged(found, limit, "number", _event))


@router.get("/models/{name}/statement")
def get_statement(call: Call, name: ModelName) -> Statement:
    """Give the model's intended use, population and outcome, as its owners stated them."""
    return call.store.models.statement(name)


@router.put("/models/{name}/statement")
def set_statement(call: Call, name: ModelName, statement: Statement) -> Statement:
    """Replace the statement that the report of every version quotes."""
    call.store.models.describe(name, statement, call.author())
    call.trace.model = name
    return statement


@router.get("/models/{name}/report", response_class=HTMLResponse)
def get_report(call: Call, chosen: Chosen) -> HTMLResponse:
    """Give a version's report in the order of TRIPOD+AI: one HTML file, with no patient's row."""
    headers = {
        "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
        "Content-Disposition": f'inline; filename="{chosen.name}-{chosen.version}-report.html"',
    }
    store, name = call.store, chosen.name
    version = load_version(call.files(chosen))
    made = "revised" if version.description.card.revision else "trained"
    live = store.models.get(name).live_version
    state = "it was live" if live == chosen.version else f"version {live} was live in its place"
    jobs = reversed(store.jobs.evaluations(name))
    dossier = replace(
        dossier_of(f"{name}, version {chosen.version}"),
        standing=f"On that day {state}. It was {made} on {day(moment(chosen.created_at))}.",
        statement=store.models.statement(name).model_dump(),
        evaluations=[_evaluated(store, job, chosen.version) for job in jobs],
        history=[dict(_event(one)) for one in store.models.history(name, None, None)[::-1]],
    )
    return HTMLResponse(full_report(version, dossier), headers=headers)


def _event(row: Row) -> Event:
    return Event(**row._asdict(), by=row.key, text=deed(row._asdict()))


def _evaluated(store: Store, job: JobRecord, version: int) -> Evaluated:
    who = f" by {job.submitted_by}" if job.submitted_by else ""
    run = f"Run on {day(moment(job.created_at))}{who}, on dataset {job.dataset_id}."
    result = asdict(found) if (found := store.jobs.figures(job)) else None
    return Evaluated(result, run, None if job.version == version else job.version)
