"""The work of a training job: from a dataset's folder to a version's."""

from collections.abc import Iterator
from importlib.metadata import version

from app.store.datasets import CELLS, SUMMARY
from app.store.descriptions import DESCRIPTION, ROW_WEIGHTS, SUBGROUPS, Description, ModelCard
from app.store.folders import Folder
from app.store.model_files import kind_of, save_model
from app.tables.export import csv_lines
from app.tables.summary import TableSummary
from app.tables.training import TrainingSet, training_set
from app.workers.orders import RobustTrainRequest, TrainRequest
from core.model import Progress
from core.personalized.estimator import PersonalizedClassifier
from core.personalized.subgroups import Subgroup
from core.robust.screening import Screening

SOFTWARE = ("refclass", "numpy", "scipy", "scikit-learn", "pandas")
READING, FITTING = 0.1, 0.85  # their shares of the progress bar


def train(
    request: TrainRequest | RobustTrainRequest,
    table: Folder,
    fingerprint: str,
    output: Folder,
    progress: Progress,
) -> str:
    """Write a version's files, and return its kind."""
    summary = table.read(SUMMARY, TableSummary)
    rows = training_set(table.verified(CELLS), summary, request.selection())
    progress(READING)
    learner = request.learner()
    learner.set_params(positive_label=rows.positive_label, columns=rows.declarations)
    learner.fit(
        rows.features,
        rows.outcome,
        groups=rows.groups,
        progress=lambda share: progress(READING + FITTING * share),
    )
    model, screening = learner._model, learner.screening_
    card = ModelCard(
        **vars(learner.card_),
        screening=None if screening is None else screening.report(rows.report_groups),
        warnings=(*rows.warnings, *learner.warnings_),
        seed=request.seed,
        software={name: version(name) for name in SOFTWARE},
    )
    description = Description(
        target=request.target,
        positive_label=model.positive_label,
        negative_label=model.negative_label,
        decision_threshold=model.decision_threshold,
        columns=model.features.columns,
        ignored_columns=rows.ignored,
        options=request.model_dump(mode="json"),
        fingerprint=fingerprint,
        card=card,
    )
    save_model(output, model)
    output.write(DESCRIPTION, description)
    if isinstance(learner, PersonalizedClassifier):
        output.write(SUBGROUPS, learner.subgroups_, tuple[Subgroup, ...])
    if screening is not None:
        output.write_lines(ROW_WEIGHTS, _row_weights(rows, screening))
    return kind_of(model)


def _row_weights(rows: TrainingSet, screening: Screening) -> Iterator[str]:
    columns = {
        "row": rows.rows.tolist(),
        "id": rows.ids,
        "weight": screening.weights.tolist(),
        "suspicion": screening.suspicion.tolist(),
        "reason": screening.reasons,
    }
    given = {name: cells for name, cells in columns.items() if cells is not None}
    return csv_lines(list(given), zip(*given.values(), strict=True))
