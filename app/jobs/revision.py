"""The work of a revision job: from one version's folder to another's, with no training."""

import shutil
from collections.abc import Iterator
from dataclasses import replace

from refclass.app.jobs.outcomes import outcome_reader, score_dataset
from refclass.app.jobs.strata import save_strata
from refclass.app.monitoring.bins import BINS, load_bins
from refclass.app.schemas.cohort import COHORT, STRATA
from refclass.app.schemas.descriptions import (
    CURVES,
    DESCRIPTION,
    FINDINGS,
    ROW_WEIGHTS,
    SUBGROUPS,
    TRAINED,
    Description,
    ModelCard,
    Revision,
)
from refclass.app.schemas.revision import ReviseRequest
from refclass.app.schemas.scoring import EvaluateRequest
from refclass.app.schemas.summary import TableSummary
from refclass.app.store.datasets import SUMMARY, DatasetRecord
from refclass.app.store.folders import Folder
from refclass.app.store.held_out import HELD_OUT, load_held_out, save_held_out
from refclass.app.store.model_files import kind_of, load_model, save_model
from refclass.core.additive.curves import Curve
from refclass.core.drift.comparison import lost_locally
from refclass.core.explain.model import Model, Progress
from refclass.core.explain.recalibrated import as_trained, line_of
from refclass.core.linear.halfspace import Condition, describe_condition
from refclass.core.metrics.held_out import at_threshold
from refclass.core.notices import InputError, Notice
from refclass.core.present.figures import count, percent
from refclass.core.robust.model import RobustModel
from refclass.core.screening.findings import Findings
from refclass.core.training.caveats import WORSE_IN_GROUP, worse_groups
from refclass.core.training.pipeline import threshold_for
from refclass.core.training.revision import revise_on
from refclass.core.training.revision_caveats import (
    unassured,
    unflagged,
    weaknesses,
    what_was_fitted,
)

OF_TRAINING = (FINDINGS, SUBGROUPS, ROW_WEIGHTS, COHORT, TRAINED)  # no revision changes these
READING = 0.6  # its share of the progress bar
CHOSEN = "The decision threshold was chosen on"  # so opens a note that a new threshold outdates
CHOSEN_HERE = f"{CHOSEN} these rows, so the sensitivity here is no independent test of it."
OF_THRESHOLD = ("sensitivity_not_assured", "threshold_not_measured")


def check_revision(request: ReviseRequest, summary: TableSummary | None, version: Folder) -> None:
    """Refuse what can be refused without reading the rows."""
    request.check()
    description = version.read(DESCRIPTION, Description)
    if summary is not None:
        outcome_reader(summary, description, request.target)
    elif request.min_sensitivity and not _can_measure_again(version):
        message = (
            "This version keeps no held-out risks that hold at another threshold: an earlier "
            "release or the method 'paper' trained it. Give a table with outcomes to find the "
            "threshold on, or give decision_threshold."
        )
        raise InputError("no_held_out_risks", message, "min_sensitivity")


def revise(
    request: ReviseRequest,
    table: Folder,
    dataset: DatasetRecord | None,
    version: Folder,
    output: Folder,
    progress: Progress,
) -> str:
    """Write a version's files, and return its kind. The request names the version."""
    earlier = version.read(DESCRIPTION, Description)
    if dataset is None:
        model, card = _on_stored_risks(request, version, earlier, output)
    else:
        model, card = _on_table(request, table, dataset, version, earlier, output, progress)
    options = earlier.options | {"decision_threshold": model.decision_threshold}
    if "min_sensitivity" in options:
        options["min_sensitivity"] = None
    moved = replace(earlier, decision_threshold=model.decision_threshold, rule=rule_of(model))
    output.write(DESCRIPTION, replace(moved, options=options, card=card))
    if not version.has(TRAINED):
        output.write(TRAINED, earlier)
    _copy(version, output, *OF_TRAINING)
    output.write(BINS, load_bins(version))
    if (curves := model.curves()) is not None:
        output.write(CURVES, curves, tuple[Curve, ...])
    save_model(output, model)
    return kind_of(model)


def rule_of(model: Model) -> Condition | None:
    """Return a robust model's one rule."""
    if not isinstance(trained := as_trained(model), RobustModel):
        return None
    slope, opening = line_of(model).slope, f"{model.positive_label} if "
    weights, threshold = slope * trained.weights, slope * trained.threshold
    return describe_condition(model.features, weights, threshold, opening)


def _on_stored_risks(
    request: ReviseRequest, version: Folder, earlier: Description, output: Folder
) -> tuple[Model, ModelCard]:
    """Move the threshold, and measure it on the rows of the earlier card."""
    card, past = earlier.card, earlier.card.revision
    held_out = load_held_out(version) if _can_measure_again(version) else None
    threshold = request.decision_threshold or earlier.decision_threshold
    warnings = [warning for warning in card.warnings if warning.code not in OF_THRESHOLD]
    of_groups = [one for one in warnings if card.validation and one.code == WORSE_IN_GROUP]
    warnings = [warning for warning in warnings if warning not in of_groups]
    rows = "held-out rows of the training table"
    if past and past.fingerprint:
        rows = f"{count(card.performance.rows, 'row')} of a local table"
    if held_out is None:
        measured_at = past.measured_at if past else earlier.decision_threshold
        measured_on = (
            f"The figures are from {rows}, at a threshold of {percent(measured_at)} and not at "
            "this version's."
        )
        rivals = (replace(one, performance=unflagged(one.performance)) for one in card.baselines)
        figures = unflagged(card.performance)
        card = replace(card, performance=figures, baselines=tuple(rivals), validation=None)
        message = (
            "This threshold has not been measured, so the card has no sensitivity or specificity, "
            f"and its error is that at {percent(measured_at)}. Evaluate this version on a table."
        )
        warnings += map(_from_training, of_groups)
        warnings.append(Notice("threshold_not_measured", message))
    else:
        scored = held_out.scored
        if request.min_sensitivity:
            trusted = scored.outcome.positive & held_out.trusted
            cases = scored.risks[trusted if trusted.any() else scored.outcome.positive]
            threshold = threshold_for(cases, request.min_sensitivity)
            warnings += unassured(len(cases), request.min_sensitivity)
        measured_at, card = threshold, at_threshold(card, held_out, threshold)
        warnings += worse_groups(card)
        measured_on = f"The figures are from {rows}, measured again at this version's threshold."
    model = load_model(version).with_threshold(threshold)
    _copy(version, output, HELD_OUT, STRATA)
    revision = _revision(request, model, past, measured_on, measured_at)
    outdated = (CHOSEN, past.measured_on) if past else (CHOSEN,)
    notes = [measured_on, *(note for note in card.notes if not note.startswith(outdated))]
    notes += [CHOSEN_HERE] if request.min_sensitivity else []
    return model, replace(card, notes=tuple(notes), warnings=tuple(warnings), revision=revision)


def _on_table(
    request: ReviseRequest,
    table: Folder,
    dataset: DatasetRecord,
    version: Folder,
    earlier: Description,
    output: Folder,
    progress: Progress,
) -> tuple[Model, ModelCard]:
    asked = EvaluateRequest(dataset_id=dataset.id, target=request.target or earlier.target)
    local = score_dataset(asked, table, version, lambda done: progress(READING * done), True)
    wanted = request.recalibrate, request.decision_threshold, request.min_sensitivity
    revised = revise_on(load_model(version), local.cells, local.held_out, *wanted)
    save_held_out(output, revised.held_out)
    described, places = replace(earlier, target=str(asked.target)), local.held_out.scored.rows
    save_strata(output, table, table.read(SUMMARY, TableSummary), described, places)
    threshold, rows = revised.model.decision_threshold, count(len(places), "row")
    measured_on = f"The figures are from {rows} of a local table."
    notes = [CHOSEN_HERE] if request.min_sensitivity else []
    if request.recalibrate:
        measured_on = (
            f"The figures are from the {rows} of the local table that it was recalibrated on."
        )
        notes.insert(0, what_was_fitted(revised.fitted_slope))
    revision = _revision(request, revised.model, earlier.card.revision, measured_on, threshold)
    fitted_on = (*revision.recalibrated_on, *[dataset.fingerprint] * request.recalibrate)
    revision = replace(revision, fingerprint=dataset.fingerprint, recalibrated_on=fitted_on)
    figures = revised.held_out.card(0, threshold, (measured_on, *notes))
    warnings = [*local.warnings, *weaknesses(figures.performance, request.min_sensitivity)]
    warnings += lost_locally(_as_trained(version).card.performance, figures.performance)
    if dataset.fingerprint == earlier.fingerprint:
        message = "The model was trained on this file, so this revision and its card flatter it."
        warnings.append(Notice("training_data", f"{message} Use patients that it has not seen."))
    warnings += _of_training(version)
    card = replace(earlier.card, **vars(figures), warnings=tuple(warnings), revision=revision)
    return revised.model, card


def _as_trained(version: Folder) -> Description:
    return version.read(TRAINED if version.has(TRAINED) else DESCRIPTION, Description)


def _of_training(version: Folder) -> Iterator[Notice]:
    """Yield training's warnings, worded so that none is taken to be about the local table."""
    findings = version.read(FINDINGS, Findings).warnings if version.has(FINDINGS) else ()
    for warning in _as_trained(version).card.warnings:
        if warning in findings:
            yield warning
        elif warning.code not in OF_THRESHOLD:
            yield _from_training(warning)


def _from_training(warning: Notice) -> Notice:
    return replace(warning, message=f"From training: {warning.message}")


def _can_measure_again(version: Folder) -> bool:
    """The risks of a model without curves move with its threshold."""
    return version.has(HELD_OUT) and version.has(CURVES)


def _copy(version: Folder, output: Folder, *names: str) -> None:
    for name in filter(version.has, names):
        shutil.copyfile(version.verified(name), output.path / name)


def _revision(
    request: ReviseRequest, model: Model, past: Revision | None, measured_on: str, threshold: float
) -> Revision:
    assert request.version is not None
    line = line_of(model)
    return Revision(
        from_version=request.version,
        measured_on=measured_on,
        measured_at=threshold,
        min_sensitivity=request.min_sensitivity,
        intercept=line.intercept,
        slope=line.slope,
        recalibrated_on=past.recalibrated_on if past else (),
        fingerprint=past.fingerprint if past else None,
    )
