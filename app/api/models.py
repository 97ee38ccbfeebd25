"""Reading, promoting and deleting models."""

from typing import Annotated

from fastapi import Query, Request, Response

from refclass.app.api.parameters import (
    WITH_BODY,
    Chosen,
    Cursor,
    Limit,
    ModelName,
    Running,
    Traced,
    guarded_router,
)
from refclass.app.api.problems import problems
from refclass.app.api.replies import CsvFile, csv_file, cut_page, moment
from refclass.app.api.status import caller
from refclass.app.prediction.disclosure import chart_for, curves_for, description_for, in_schema
from refclass.app.schemas.base import LARGEST_INTEGER, ModelVersion, Reason
from refclass.app.schemas.chart import PointsChart
from refclass.app.schemas.descriptions import (
    CURVES,
    ROW_WEIGHTS,
    SUBGROUPS,
)
from refclass.app.schemas.errors import NotFound
from refclass.app.schemas.models import (
    Curves,
    Model,
    ModelEntry,
    ModelPage,
    Promotion,
    Subgroups,
    VersionEntry,
)
from refclass.app.store.history import Author
from refclass.app.store.models import ModelRecord, VersionRecord
from refclass.core.explain.subgroups import Subgroup
from refclass.core.notices import route, say

router = guarded_router("models")


@router.get("/models")
def list_models(service: Running, cursor: Cursor = None, limit: Limit = 100) -> ModelPage:
    """List the models by name."""
    found = service.store.models.page(cursor, limit + 1)
    records, after = cut_page(found, limit, lambda record: record.name)
    return ModelPage(items=list(map(_entry, records)), next_cursor=after)


@router.get("/models/{name}", responses=problems(404))
def get_model(chosen: Chosen, request: Request, service: Running) -> Model:
    """Give a model's versions, and one version's columns, options and card."""
    with service.store.models.opened(chosen) as folder:
        description = in_schema(description_for(folder, is_admin(request)))
    entry = _entry(service.store.models.get(chosen.name))
    return Model(**dict(entry), **dict(_version(chosen)), **description)


@router.put("/models/{name}/live", responses=problems(*WITH_BODY, 404, 409, 507))
def set_live_version(
    name: ModelName, promotion: Promotion, request: Request, service: Running, trace: Traced
) -> ModelEntry:
    """Promote a version, or roll back to one."""
    author = Author(caller(request).name, promotion.reason)
    record = service.store.models.promote(name, promotion.version, author)
    trace.model, trace.version = name, promotion.version
    return _entry(record)


@router.delete(
    "/models/{name}", status_code=204, response_class=Response, responses=problems(404, 409, 507)
)
def delete_model(
    name: ModelName,
    request: Request,
    service: Running,
    trace: Traced,
    version: Annotated[
        int | None, Query(ge=1, le=LARGEST_INTEGER, description="Without it, every version.")
    ] = None,
    reason: Annotated[Reason, Query(description="Why, for the model's history.")] = None,
) -> None:
    """Remove a model's files, or one version's. Their numbers are never used again."""
    service.store.models.delete(name, version, Author(caller(request).name, reason))
    service.store.ledgers.purge()
    trace.model, trace.version = name, version


@router.get("/models/{name}/row-weights", response_class=CsvFile, responses=problems(404))
def get_row_weights(chosen: Chosen, service: Running) -> CsvFile:
    """Give each screened row's `row`, `id` if any, `weight`, `suspicion`, `reason` and `line`."""
    with service.store.models.opened(chosen) as folder:
        if not folder.has(ROW_WEIGHTS):
            message = (
                "An earlier release trained this version, and screened no row. Train it again."
            )
            raise NotFound("not_screened", message)
        return csv_file(folder.open(ROW_WEIGHTS), ROW_WEIGHTS)


@router.get("/models/{name}/subgroups", responses=problems(404))
def get_subgroups(chosen: Chosen, service: Running) -> Subgroups:
    """Give the groups of patients that a simple rule predicts best."""
    with service.store.models.opened(chosen) as folder:
        if not folder.has(SUBGROUPS):
            message = say("A robust model has no subgroups. Use {it}.", it=route("POST /train"))
            raise NotFound("no_subgroups", message)
        found = folder.read(SUBGROUPS, tuple[Subgroup, ...])
    return Subgroups(model=ModelVersion(chosen.name, chosen.version), subgroups=found)


@router.get("/models/{name}/curves", responses=problems(404))
def get_curves(chosen: Chosen, request: Request, service: Running) -> Curves:
    """Give each column's points by value, with a 95% band. Only an admin key gets exact knots."""
    with service.store.models.opened(chosen) as folder:
        if not folder.has(CURVES):
            message = (
                "This version's risk is no sum of curves. Train it again by the default method."
            )
            raise NotFound("no_curves", message)
        found = curves_for(folder, is_admin(request))
    return Curves.model_validate(
        {"model": ModelVersion(chosen.name, chosen.version), "curves": found}
    )


@router.get("/models/{name}/chart", responses=problems(404))
def get_chart(chosen: Chosen, request: Request, service: Running) -> PointsChart:
    """Give a few conditions with whole points, and the risk at each total.

    Only an admin key gets counts that would reveal fewer than five patients.
    """
    with service.store.models.opened(chosen) as folder:
        found = chart_for(folder, is_admin(request))
    population = service.store.models.statement(chosen.name).population
    named = ModelVersion(chosen.name, chosen.version)
    return PointsChart(model=named, population=population, **found)


def is_admin(request: Request) -> bool:
    return caller(request).role == "admin"


def _version(record: VersionRecord) -> VersionEntry:
    return VersionEntry(**vars(record) | {"created_at": moment(record.created_at)})


def _entry(record: ModelRecord) -> ModelEntry:
    versions = list(map(_version, record.versions))
    return ModelEntry(name=record.name, live_version=record.live_version, versions=versions)
