"""The work of a revision job: from one version's folder to another's, with no training."""

import shutil
from dataclasses import replace

from refclass.app.jobs.local import plan_local, read_local
from refclass.app.jobs.strata import strata_of
from refclass.app.schemas.descriptions import CURVES, DESCRIPTION, ROW_WEIGHTS
from refclass.app.schemas.revision import ReviseRequest
from refclass.app.schemas.summary import TableSummary
from refclass.app.store.datasets import SUMMARY, DatasetRecord
from refclass.app.store.folders import Folder
from refclass.app.store.held_out import HELD_OUT
from refclass.app.store.model_files import kind_of
from refclass.app.store.versions import load_version, save_version
from refclass.core.explain.model import Progress
from refclass.core.training import revision
from refclass.core.training.description import Description


def check_revision(request: ReviseRequest, summary: TableSummary | None, folder: Folder) -> None:
    """Refuse what can be refused without reading the rows."""
    description = folder.read(DESCRIPTION, Description)
    has_risks = folder.has(HELD_OUT) and folder.has(CURVES)
    revision.check_revision(request, description, summary is not None, has_risks)
    if summary is None:
        request.check_has_no_mapping()
    else:
        plan_local(request, summary, description)


def revise(
    request: ReviseRequest,
    table: Folder,
    dataset: DatasetRecord | None,
    folder: Folder,
    output: Folder,
    progress: Progress,
) -> str:
    """Write a version's files, and return its kind. The request names the version."""
    earlier, number = load_version(folder), request.version or 0
    if dataset is None:
        revised = revision.revise(earlier, number, request)
    else:
        summary = table.read(SUMMARY, TableSummary)
        plan = plan_local(request, summary, earlier.description)
        local, _ = read_local(plan, table, dataset, earlier.model, lambda done: progress(done / 2))
        converted = [name for name, one in request.columns.items() if one.factor is not None]
        revised = revision.revise(earlier, number, request, local, converted)
        parts = {"target": plan.outcome.target, "group_column": plan.patient_column}
        described = replace(earlier.description, options=earlier.description.options | parts)
        revised = replace(revised, strata=strata_of(table, summary, described, local.rows))
    save_version(output, revised)
    if folder.has(ROW_WEIGHTS):
        shutil.copyfile(folder.verified(ROW_WEIGHTS), output.path / ROW_WEIGHTS)
    return kind_of(revised.model)
