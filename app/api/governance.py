"""What a governance committee asks of a model: its history, its owners' statement, a report."""

from dataclasses import asdict, replace
from typing import Annotated

from fastapi import Query
from fastapi.responses import HTMLResponse

from refclass.app.api.calls import Call, guarded_router
from refclass.app.api.parameters import (
    Chosen,
    Limit,
    ModelName,
)
from refclass.app.api.replies import cut_page, moment
from refclass.app.jobs.evaluation import EVALUATION
from refclass.app.schemas.errors import Damaged
from refclass.app.schemas.history import Event, EventPage
from refclass.app.schemas.scoring import Evaluation
from refclass.app.schemas.statement import Statement
from refclass.app.store.evaluations import evaluations_of
from refclass.app.store.history import EventRecord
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
    found = call.store.history.page(name, int(cursor) if cursor else None, limit + 1)
    records, after = cut_page(found, limit, lambda record: str(record.number))
    return EventPage(items=list(map(_event, records)), next_cursor=after)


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
    with store.models.opened(chosen) as folder:
        version = load_version(folder)
    made = "revised" if version.description.card.revision else "trained"
    live = store.models.get(name).live_version
    state = "it was live" if live == chosen.version else f"version {live} was live in its place"
    jobs = reversed(evaluations_of(store.database, name))
    dossier = replace(
        dossier_of(f"{name}, version {chosen.version}"),
        standing=f"On that day {state}. It was {made} on {day(moment(chosen.created_at))}.",
        statement=store.models.statement(name).model_dump(),
        evaluations=[_evaluated(store, job, chosen.version) for job in jobs],
        history=[dict(_event(one)) for one in store.history.page(name, None, None)[::-1]],
    )
    return HTMLResponse(full_report(version, dossier), headers=headers)


def _event(record: EventRecord) -> Event:
    return Event(**vars(record), by=record.key, text=deed(vars(record)))


def _evaluated(store: Store, job: JobRecord, version: int) -> Evaluated:
    who = f" by {job.submitted_by}" if job.submitted_by else ""
    run = f"Run on {day(moment(job.created_at))}{who}, on dataset {job.dataset_id}."
    try:
        result = asdict(store.jobs.folder(job).read(EVALUATION, Evaluation))
    except Damaged:
        result = None
    return Evaluated(result, run, None if job.version == version else job.version)
