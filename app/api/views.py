"""Presentations for the page to lay out. They are no part of the API, and may change freely."""

import csv
import io
from dataclasses import asdict

from refclass.app.api.calls import (
    Call,
    Chosen,
    Id,
    guarded_router,
)
from refclass.app.api.replies import moment
from refclass.app.prediction.disclosure import chart_for, curves_for, description_for
from refclass.app.store.folders import CHART, CURVES, EVALUATION, FINDINGS, ROW_WEIGHTS, SUBGROUPS
from refclass.app.store.models import VersionRecord
from refclass.app.store.store import Store
from refclass.core.explain.subgroups import Subgroup
from refclass.core.present.blocks import Aside, Block, Drawn, Line, Section, Slot, Text
from refclass.core.present.card import card_blocks, making_section, subgroups_section
from refclass.core.present.chart import chart_blocks
from refclass.core.present.curves import curves_section
from refclass.core.present.decisions import threshold_stops
from refclass.core.present.evaluation import evaluation_blocks, evaluations_table
from refclass.core.present.figures import Json
from refclass.core.present.findings import UNAUDITED, is_suspect, most_suspect, suspects_table
from refclass.core.present.layout import as_tree
from refclass.core.present.markup import el
from refclass.core.present.wording import day
from refclass.core.screening.findings import Findings
from refclass.core.training.evaluation import Evaluation

router = guarded_router("models")
router.include_in_schema = False

FIRST_SUSPECTS, MOST_SUSPECTS = 15, 200  # the download has them all
UNTRIED = Line(
    "This version has not been tried on another table. Patients from another hospital, or a later "
    "year, are the best test."
)


@router.get("/models/{name}/view")
def view_model(call: Call, chosen: Chosen) -> Json:
    admin = call.is_admin
    folder = call.files(chosen)
    model = description_for(folder, admin)
    audited = admin and folder.has(FINDINGS)
    blocks = [*card_blocks(model, asdict(folder.read(FINDINGS, Findings)) if audited else None)]
    if admin and not audited:
        blocks.insert(1, Line(UNAUDITED, "hint"))
    if folder.has(CURVES):
        blocks.append(curves_section(curves_for(folder, admin), model))
    if admin and folder.has(SUBGROUPS):
        subgroups = folder.read(SUBGROUPS, tuple[Subgroup, ...])
        blocks.append(subgroups_section(list(map(asdict, subgroups)), model))
    if admin:
        blocks.append(_evaluations(call.store, chosen))
    figures = model["card"]["performance"]
    return {
        "tree": as_tree([*blocks, Slot("versions"), making_section(model)]),
        "stops": threshold_stops(figures, model["decision_threshold"]) if figures else [],
        "has_chart": folder.has(CHART),
    }


@router.get("/models/{name}/chart/view")
def view_chart(call: Call, chosen: Chosen) -> Json:
    population = call.store.models.statement(chosen.name).population
    folder = call.files(chosen)
    model = description_for(folder, call.is_admin)
    blocks = chart_blocks(chart_for(folder, call.is_admin), model, population)
    return {"model": {"name": chosen.name, "version": chosen.version}, "tree": as_tree(blocks)}


@router.get("/models/{name}/row-weights/view")
def view_suspects(call: Call, chosen: Chosen) -> Json:
    with call.files(chosen).open(ROW_WEIGHTS) as file:
        rows = csv.DictReader(io.TextIOWrapper(file, "utf-8-sig", newline=""))
        found = most_suspect(filter(is_suspect, rows), MOST_SUSPECTS)
    first, rest = found[:FIRST_SUSPECTS], found[FIRST_SUSPECTS:]
    blocks: list[Block] = [suspects_table(first)] if first else []
    if rest:
        blocks.append(Section(f"The next {len(rest)}", [suspects_table(rest)], folded=True))
    return {"tree": as_tree([Section("Rows to check, most suspect first", blocks)], 3)}


@router.get("/jobs/{id}/evaluation/view")
def view_evaluation(call: Call, id: Id) -> Json:
    found = asdict(call.store.jobs.result(id, "evaluate").read(EVALUATION, Evaluation))
    job = call.store.jobs.get(id)
    model = description_for(call.files(call.version(job.name, job.version)), is_admin=True)
    figures, threshold = found["performance"], model["decision_threshold"]
    return {
        "tree": as_tree(evaluation_blocks(found, model)),
        "stops": threshold_stops(figures, threshold, found["recalibrated_curve"]),
        "filename": found["filename"],
    }


def _evaluations(store: Store, record: VersionRecord) -> Block:
    entries: list[tuple[Text, Json]] = []
    for job in store.jobs.evaluations(record.name, record.version):
        if (found := store.jobs.figures(job)) is None:
            continue
        link = el("a", found.filename or job.id, href=f"#/evaluation/{job.id}")
        rival = f", against version {found.comparison.version}" if found.comparison else ""
        when = Aside(f"{day(moment(job.created_at))}{rival}")
        entries.append(((Drawn(link, job.id), " ", when), asdict(found)))
    listed = evaluations_table(entries) if entries else UNTRIED
    return Section("On other tables", [listed, Slot("evaluate")], kind="panel")
