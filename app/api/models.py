"""Reading, promoting and deleting models."""

from typing import Annotated

from fastapi import Query, Response

from refclass.app.api.calls import Call, guarded_router
from refclass.app.api.parameters import (
    Chosen,
    Cursor,
    EveryVersion,
    Limit,
    ModelName,
)
from refclass.app.api.problems import problems
from refclass.app.api.replies import CsvFile, csv_file, cut_page
from refclass.app.prediction.disclosure import chart_for, curves_for, description_for, in_schema
from refclass.app.schemas.base import Reason
from refclass.app.schemas.chart import PointsChart
from refclass.app.schemas.descriptions import CURVES, FINDINGS, ROW_WEIGHTS, SUBGROUPS
from refclass.app.schemas.errors import NotFound
from refclass.app.schemas.findings import ModelFindings
from refclass.app.schemas.models import (
    Curves,
    Model,
    ModelEntry,
    ModelPage,
    Promotion,
    Subgroups,
    VersionEntry,
)
from refclass.app.store.models import ModelRecord
from refclass.core.explain.subgroups import Subgroup
from refclass.core.notices import route, say
from refclass.core.screening.findings import Findings

router = guarded_router("models")


@router.get("/models")
def list_models(call: Call, cursor: Cursor = None, limit: Limit = 100) -> ModelPage:
    """List the models by name."""
    found = call.store.models.page(cursor, limit + 1)
    records, after = cut_page(found, limit, lambda record: record.name)
    return ModelPage(items=list(map(_entry, records)), next_cursor=after)


@router.get("/models/{name}")
def get_model(call: Call, chosen: Chosen) -> Model:
    """Give a model's versions, and one version's columns, options and card."""
    with call.store.models.opened(chosen) as folder:
        description = in_schema(description_for(folder, call.is_admin))
    entry = _entry(call.store.models.get(chosen.name))
    return Model(**dict(entry), **dict(VersionEntry(**vars(chosen))), **description)


@router.put("/models/{name}/live", responses=problems(409))
def set_live_version(call: Call, name: ModelName, promotion: Promotion) -> ModelEntry:
    """Promote a version, or roll back to one."""
    author = call.author(promotion.reason)
    record = call.store.models.promote(name, promotion.version, author)
    call.trace.model, call.trace.version = name, promotion.version
    return _entry(record)


@router.delete("/models/{name}", status_code=204, response_class=Response, responses=problems(409))
def delete_model(
    call: Call,
    name: ModelName,
    version: EveryVersion = None,
    reason: Annotated[Reason, Query(description="Why, for the model's history.")] = None,
) -> None:
    """Remove a model's files, or one version's. Their numbers are never used again."""
    call.store.models.delete(name, version, call.author(reason))
    call.store.ledgers.purge()
    call.trace.model, call.trace.version = name, version


@router.get("/models/{name}/row-weights", response_class=CsvFile)
def get_row_weights(call: Call, chosen: Chosen) -> CsvFile:
    """Give each screened row's `row`, `id` if any, `weight`, `suspicion`, `reason` and `line`."""
    with call.store.models.opened(chosen) as folder:
        if not folder.has(ROW_WEIGHTS):
            message = (
                "An earlier release trained this version, and screened no row. Train it again."
            )
            raise NotFound("not_screened", message)
        return csv_file(folder.open(ROW_WEIGHTS), ROW_WEIGHTS)


@router.get("/models/{name}/findings")
def get_findings(call: Call, chosen: Chosen) -> ModelFindings:
    """Give the likely accidents in a version's training table, and what was looked for."""
    with call.store.models.opened(chosen) as folder:
        if not folder.has(FINDINGS):
            message = "This version's table was never audited: it is older than the audit."
            raise NotFound("not_audited", f"{message} Train it again.")
        found = folder.read(FINDINGS, Findings)
    return ModelFindings(model=chosen.named, **vars(found))


@router.get("/models/{name}/subgroups")
def get_subgroups(call: Call, chosen: Chosen) -> Subgroups:
    """Give the groups of patients that a simple rule predicts best."""
    with call.store.models.opened(chosen) as folder:
        if not folder.has(SUBGROUPS):
            message = say("A robust model has no subgroups. Use {it}.", it=route("POST /train"))
            raise NotFound("no_subgroups", message)
        found = folder.read(SUBGROUPS, tuple[Subgroup, ...])
    return Subgroups(model=chosen.named, subgroups=found)


@router.get("/models/{name}/curves")
def get_curves(call: Call, chosen: Chosen) -> Curves:
    """Give each column's points by value, with a 95% band. Only an admin key gets exact knots."""
    with call.store.models.opened(chosen) as folder:
        if not folder.has(CURVES):
            message = (
                "This version's risk is no sum of curves. Train it again by the default method."
            )
            raise NotFound("no_curves", message)
        found = curves_for(folder, call.is_admin)
    return Curves.model_validate({"model": chosen.named, "curves": found})


@router.get("/models/{name}/chart")
def get_chart(call: Call, chosen: Chosen) -> PointsChart:
    """Give a few conditions with whole points, and the risk at each total.

    Only an admin key gets counts that would reveal fewer than five patients.
    """
    with call.store.models.opened(chosen) as folder:
        found = chart_for(folder, call.is_admin)
    population = call.store.models.statement(chosen.name).population
    named = chosen.named
    return PointsChart(model=named, population=population, **found)


def _entry(record: ModelRecord) -> ModelEntry:
    versions = [VersionEntry(**vars(one)) for one in record.versions]
    return ModelEntry(name=record.name, live_version=record.live_version, versions=versions)
