"""The work of an evaluation job: the model card's figures on another dataset."""

from functools import partial

from refclass.app.jobs.local import LocalPlan, plan_local, read_local
from refclass.app.jobs.tasks import Task
from refclass.app.schemas.scoring import EvaluateRequest
from refclass.app.schemas.summary import TableSummary
from refclass.app.store.folders import EVALUATION
from refclass.app.store.versions import load_version
from refclass.app.tables.select.selection import check_score
from refclass.app.workers.process import report_progress
from refclass.core.explain.model import unwatched
from refclass.core.notices import InputError, say
from refclass.core.training import evaluation
from refclass.core.training.description import Description
from refclass.core.training.validation import MOST_LEVELS


def check_evaluation(
    request: EvaluateRequest,
    summary: TableSummary,
    description: Description,
    other: Description | None = None,
) -> tuple[LocalPlan, LocalPlan | None]:
    """Refuse a dataset that cannot be evaluated on. Return how each version reads it.

    other: the version to compare with.
    """
    known = {one.name for one in (*description.columns, *(other.columns if other else ()))}
    own = plan_local(_mapping_for(request, description, known), summary, description)
    if request.existing_score is not None:
        check_score(summary, request.existing_score)
    people = own.patient_column, description.options.get("id_column")
    for column in (summary.column(name, "by") for name in request.by_names):
        if column.type == "identifier" or column.name in people:
            raise evaluation.identifies(column.name)
        if column.distinct > MOST_LEVELS:
            raise evaluation.too_many_groups(column.name)
    if other is None:
        return own, None
    evaluation.check_same_outcome(description, other, request.compare_with or 0)
    same = {"target": own.outcome.target, "group_column": own.patient_column}
    try:
        return own, plan_local(_mapping_for(request, other, known, **same), summary, other)
    except InputError as error:
        template = "For version {other}: {fault}"
        message = say(template, other=request.compare_with, fault=error.message)
        raise InputError(error.code, message, "compare_with") from None


def evaluate(request: EvaluateRequest, task: Task) -> None:
    summary = task.table.summary()
    version, *others = map(load_version, task.versions)
    plan, other_plan = check_evaluation(
        request, summary, version.description, *(other.description for other in others)
    )
    score = request.existing_score or version.description.options.get("existing_score")
    if score not in summary.names or summary.column(score).type != "number":
        score = None
    reading = partial(_progress, 0)
    local, by = read_local(plan, task, version.model, reading, score, request.by_names)
    local = local.in_population(request.outcome_rate)
    found, scored = evaluation.evaluate(version, local, by, partial(_progress, 1))
    if other_plan and request.compare_with:
        (other,), threshold = others, version.model.decision_threshold
        theirs, _ = read_local(other_plan, task, other.model, unwatched)
        found = evaluation.compared(found, scored, threshold, other, theirs, request.compare_with)
    task.output.write(EVALUATION, found)


def _progress(step: int, done: float) -> None:
    """The steps are reading, scoring and the figures."""
    report_progress((step + done) / 3)


def _mapping_for(
    request: EvaluateRequest, description: Description, known: set[str], **changes: object
) -> EvaluateRequest:
    """Return the request without the mappings of columns that only the other version has."""
    unused = known - {column.name for column in description.columns}
    columns = {name: one for name, one in request.columns.items() if name not in unused}
    return request.model_copy(update={"columns": columns, **changes})
