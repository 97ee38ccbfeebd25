"""Reading, promoting and deleting models."""

from contextlib import suppress
from typing import Annotated

from fastapi import Query, Response

from refclass.app.api.calls import (
    Call,
    Chosen,
    Cursor,
    EveryVersion,
    Limit,
    ModelName,
    guarded_router,
)
from refclass.app.api.problems import problems
from refclass.app.api.replies import CsvFile, csv_file, paged
from refclass.app.prediction.disclosure import chart_for, curves_for, description_for, in_schema
from refclass.app.schemas.base import Reason
from refclass.app.schemas.errors import DiskFull, NotFound
from refclass.app.schemas.models import (
    Curves,
    Model,
    ModelEntry,
    ModelFindings,
    ModelPage,
    PointsChart,
    Promotion,
    Subgroups,
    VersionEntry,
)
from refclass.app.store.folders import CURVES, FINDINGS, ROW_WEIGHTS, SUBGROUPS, Folder
from refclass.core.explain.subgroups import Subgroup
from refclass.core.notices import route, say
from refclass.core.screening.findings import Findings

router = guarded_router("models")


@router.get("/models")
def list_models(call: Call, cursor: Cursor = None, limit: Limit = 100) -> ModelPage:
    """List the models by name."""
    found = call.store.models.page(cursor, limit + 1)
    return ModelPage(**paged(found, limit, "name", dict))


@router.get("/models/{name}")
def get_model(call: Call, chosen: Chosen) -> Model:
    """Give a model's versions, and one version's columns, options and card."""
    description = in_schema(description_for(call.files(chosen), call.is_admin))
    entry = call.store.models.get(chosen.name)
    return Model(**dict(entry), **dict(VersionEntry(**vars(chosen))), **description)


@router.put("/models/{name}/live", responses=problems(409))
def set_live_version(call: Call, name: ModelName, promotion: Promotion) -> ModelEntry:
    """Promote a version, or roll back to one."""
    author = call.author(promotion.reason)
    record = call.store.models.promote(name, promotion.version, author)
    call.trace.model, call.trace.version = name, promotion.version
    return record


@router.delete("/models/{name}", status_code=204, response_class=Response, responses=problems(409))
def delete_model(
    call: Call,
    name: ModelName,
    version: EveryVersion = None,
    reason: Annotated[Reason, Query(description="Why, for the model's history.")] = None,
) -> None:
    """Remove a model's files, or one version's. Their numbers are never used again."""
    call.store.models.delete(name, version, call.author(reason))
    with suppress(DiskFull):  # the ledger is closed, and is emptied when there is room
        call.store.ledgers.purge()
    call.trace.model, call.trace.version = name, version


@router.get("/models/{name}/row-weights", response_class=CsvFile)
def get_row_weights(call: Call, chosen: Chosen) -> CsvFile:
    """Give each screened row's `row`, `id` if any, `weight`, `suspicion`, `reason` and `line`."""
    lack = "An earlier release trained this version, and screened no row. Train it again."
    return csv_file(_holding(call.files(chosen), ROW_WEIGHTS, "not_screened", lack), ROW_WEIGHTS)


@router.get("/models/{name}/findings")
def get_findings(call: Call, chosen: Chosen) -> ModelFindings:
    """Give the likely accidents in a version's training table, and what was looked for."""
    lack = "This version's table was never audited: it is older than the audit. Train it again."
    found = _holding(call.files(chosen), FINDINGS, "not_audited", lack).read(FINDINGS, Findings)
    return ModelFindings(model=chosen.named, **vars(found))


@router.get("/models/{name}/subgroups")
def get_subgroups(call: Call, chosen: Chosen) -> Subgroups:
    """Give the groups of patients that a simple rule predicts best."""
    lack = say("A robust model has no subgroups. Use {it}.", it=route("POST /train"))
    folder = _holding(call.files(chosen), SUBGROUPS, "no_subgroups", lack)
    return Subgroups(model=chosen.named, subgroups=folder.read(SUBGROUPS, tuple[Subgroup, ...]))


@router.get("/models/{name}/curves")
def get_curves(call: Call, chosen: Chosen) -> Curves:
    """Give each column's points by value, with a 95% band. Only an admin key gets exact knots."""
    lack = "This version's risk is no sum of curves. Train it again by the default method."
    found = curves_for(_holding(call.files(chosen), CURVES, "no_curves", lack), call.is_admin)
    return Curves.model_validate({"model": chosen.named, "curves": found})


@router.get("/models/{name}/chart")
def get_chart(call: Call, chosen: Chosen) -> PointsChart:
    """Give a few conditions with whole points, and the risk at each total.

    Only an admin key gets counts that would reveal fewer than five patients.
    """
    found = chart_for(call.files(chosen), call.is_admin)
    population = call.store.models.statement(chosen.name).population
    return PointsChart(model=chosen.named, population=population, **found)


def _holding(folder: Folder, name: str, code: str, lack: str) -> Folder:
    if not folder.has(name):
        raise NotFound(code, lack)
    return folder
