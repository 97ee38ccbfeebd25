"""A model's ledger, its outcomes and its monitor."""

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import Depends, File, Query, Response
from sqlalchemy import Row

from refclass.app.api.calls import (
    Call,
    Chosen,
    ModelName,
    guarded_router,
)
from refclass.app.api.problems import problems
from refclass.app.api.replies import CsvFile, moment
from refclass.app.schemas.monitoring import (
    EncounterRequest,
    Erasure,
    Ledger,
    LedgerEntries,
    LedgerEntry,
    LedgerRequest,
    Linked,
    Monitor,
    OutcomeColumns,
    OutcomesRequest,
    OutcomesUpload,
    PeriodLength,
)
from refclass.app.schemas.reading import ReadOptions
from refclass.app.store.database import time_of
from refclass.app.store.ledgers import ledger_off
from refclass.app.store.models import VersionRecord
from refclass.app.tables.export import csv_lines
from refclass.core.present.layout import as_tree
from refclass.core.present.monitor import monitor_blocks

router = guarded_router("monitoring")
HEADER = (*LedgerEntry.model_fields, "reference_hash")


def _live(call: Call, name: ModelName) -> VersionRecord:
    return call.version(name)


Live = Annotated[VersionRecord, Depends(_live)]


def _ledger(live: Live) -> int:
    if live.ledger is None:
        raise ledger_off()
    return live.ledger


OpenLedger = Annotated[int, Depends(_ledger)]
ByPeriod = Annotated[
    PeriodLength | None, Query(description="Without it, what suits the ledger's age.")
]
LINKING: dict[str, Any] = {
    "dependencies": [Depends(_ledger)],
    "responses": problems(409, 429, 507),
}


@router.get("/models/{name}/ledger")
def get_ledger(call: Call, live: Live) -> Ledger:
    """Say whether a model keeps a ledger, and for how long."""
    return Ledger(name=live.name, keep_days=call.store.ledgers.keep_days(live.name))


@router.put("/models/{name}/ledger")
def set_ledger(call: Call, live: Live, request: LedgerRequest) -> Ledger:
    """Keep a record of each answer from now on, or change for how long."""
    call.store.ledgers.turn_on(live.name, request.keep_days)
    return get_ledger(call, live)


@router.delete("/models/{name}/ledger", status_code=204, response_class=Response)
def delete_ledger(call: Call, live: Live) -> None:
    """Turn the ledger off, and remove its entries, outcomes and counts."""
    call.store.ledgers.turn_off(live.name, call.author())


@router.get("/models/{name}/ledger/entries", response_class=CsvFile, responses=problems(409))
def export_ledger(call: Call, ledger: OpenLedger) -> CsvFile:
    """Give every entry, the oldest first."""

    def pages() -> Iterator[str]:
        yield from csv_lines(HEADER, [])
        for rows in call.store.entries.pages(ledger):
            _, *lines = csv_lines(HEADER, map(_cells, rows))
            yield "".join(lines)

    return CsvFile(pages(), headers={"Content-Disposition": 'attachment; filename="ledger.csv"'})


# A reference goes in a body, since proxies log addresses.
@router.post("/models/{name}/ledger/lookup", responses=problems(409))
def look_up_encounter(call: Call, ledger: OpenLedger, request: EncounterRequest) -> LedgerEntries:
    """Give the answers for one encounter."""
    rows = call.store.entries.of_encounter(ledger, _hash(ledger, request, call))
    return LedgerEntries(entries=[LedgerEntry(**_fields(row)) for row in rows])


@router.post("/models/{name}/ledger/erase", responses=problems(409, 507))
def erase_encounter(call: Call, ledger: OpenLedger, request: EncounterRequest) -> Erasure:
    """Remove one encounter's entries and its outcome."""
    return Erasure(erased=call.store.entries.erase(ledger, _hash(ledger, request, call)))


@router.post("/models/{name}/outcomes", **LINKING)
async def add_outcomes(call: Call, live: Live, request: OutcomesRequest) -> Linked:
    """Link outcomes to the ledger's answers. One that is sent again replaces the earlier one."""
    return await call.service.monitoring.link(live, request)


@router.post("/models/{name}/outcomes/file", **LINKING)
async def add_file_of_outcomes(
    call: Call, live: Live, upload: Annotated[OutcomesUpload, File()]
) -> Linked:
    """Link a file of outcomes. Nothing is left of the file, however the request ends."""
    named = set(OutcomeColumns.model_fields)
    columns = OutcomeColumns(**upload.model_dump(include=named))
    reading = ReadOptions(**upload.model_dump(exclude={"file", *named}))
    async with call.service.uploads.passing(
        upload.file.file, upload.file.filename or "", reading
    ) as table:
        return await call.service.monitoring.link_file(live, table, columns)


@router.get("/models/{name}/monitor", responses=problems(429))
async def get_monitor(call: Call, chosen: Chosen, period: ByPeriod = None) -> Monitor:
    """Give a version's volume, performance and alerts, in all and by period."""
    return await call.service.monitoring.monitor(chosen, period)


@router.get("/models/{name}/monitor/view", include_in_schema=False)
async def view_monitor(call: Call, chosen: Chosen, period: ByPeriod = None) -> Any:
    found = await call.service.monitoring.monitor(chosen, period)
    tree = as_tree(monitor_blocks(found.model_dump(mode="json")))
    return {"keep_days": found.keep_days, "period": found.period, "tree": tree}


def _hash(ledger: int, request: EncounterRequest, call: Call) -> bytes:
    return call.store.entries.find(ledger, call.store.ledgers.hasher(ledger), request.reference)


def _fields(row: Row[Any]) -> dict[str, Any]:
    found = row._asdict() | {"time": moment(time_of(row.id)), "outcome": row.label}
    return {name: found[name] for name in LedgerEntry.model_fields}


def _cells(row: Row[Any]) -> list[Any]:
    found = _fields(row)
    found["time"] = found["time"].isoformat(timespec="milliseconds")
    found["rule_columns"], found["warnings"] = " | ".join(row.rule_columns), " ".join(row.warnings)
    return [*found.values(), row.reference and row.reference.hex()]
