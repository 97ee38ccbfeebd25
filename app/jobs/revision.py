"""The work of a revision job: from one version's folder to another's, with no training."""

import shutil
from dataclasses import replace

from refclass.app.jobs.local import plan_local, read_local
from refclass.app.jobs.tasks import Task
from refclass.app.jobs.training import strata_of
from refclass.app.schemas.scoring import ReviseRequest
from refclass.app.schemas.summary import TableSummary
from refclass.app.store.folders import CURVES, ROW_WEIGHTS, Folder
from refclass.app.store.model_files import kind_of
from refclass.app.store.versions import HELD_OUT, load_version, save_version
from refclass.app.workers.process import report_progress
from refclass.core.training import revision


def check_revision(request: ReviseRequest, summary: TableSummary | None, folder: Folder) -> None:
    """Refuse what can be refused without reading the rows."""
    description = folder.description()
    has_risks = folder.has(HELD_OUT) and folder.has(CURVES)
    revision.check_revision(request, description, summary is not None, has_risks)
    if summary is None:
        request.check_has_no_mapping()
    else:
        plan_local(request, summary, description)


def revise(request: ReviseRequest, task: Task) -> str:
    """Write a version's files, and return its kind."""
    (folder,), table, output = task.versions, task.table, task.output
    earlier, number = load_version(folder), task.job.version or 0
    if task.dataset is None:
        revised = revision.revise(earlier, number, request)
    else:
        summary = table.summary()
        plan = plan_local(request, summary, earlier.description)
        local, _ = read_local(plan, task, earlier.model, lambda done: report_progress(done / 2))
        converted = [name for name, one in request.columns.items() if one.factor is not None]
        revised = revision.revise(earlier, number, request, local, converted)
        parts = {"target": plan.outcome.target, "group_column": plan.patient_column}
        described = replace(earlier.description, options=earlier.description.options | parts)
        revised = replace(revised, strata=strata_of(table, summary, described, local.rows))
    save_version(output, revised)
    if folder.has(ROW_WEIGHTS):
        shutil.copyfile(folder.verified(ROW_WEIGHTS), output.path / ROW_WEIGHTS)
    return kind_of(revised.model)
