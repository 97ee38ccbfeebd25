"""From one version to another with no training: a threshold, a horizon, a rate or a local table."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from refclass.core.additive.recalibration import check_recalibration, learn_recalibration
from refclass.core.data.arrays import Floats
from refclass.core.data.cohort import Cohort
from refclass.core.data.columns import UNSEEN
from refclass.core.data.follow_up import check_horizon
from refclass.core.data.outcome import Horizon, Outcome
from refclass.core.data.ranges import clearly_outside
from refclass.core.drift.comparison import lost_locally
from refclass.core.drift.wording import other_units
from refclass.core.explain.chart import chart_of
from refclass.core.explain.model import Progress, unwatched
from refclass.core.explain.recalibrated import line_of, recalibrated
from refclass.core.metrics.card import Performance
from refclass.core.metrics.held_out import at_threshold
from refclass.core.notices import InputError, Notice, option, quoted, say
from refclass.core.present.figures import count, percent
from refclass.core.training import caveats
from refclass.core.training.charts import measured, quick_risks, shifted_chart
from refclass.core.training.description import Description, ModelCard, Revision
from refclass.core.training.evaluation import (
    LocalRows,
    flattery,
    other_time_unit,
    risks_of,
    score_rows,
)
from refclass.core.training.options import RevisionOptions
from refclass.core.training.population import at_rate
from refclass.core.training.seen_rows import row_hashes
from refclass.core.training.version import Version

ROUNDS = 3  # for a model whose risks move with its threshold; they move little after the second
STRANGE_SHARE = 0.2  # of a column's values; sicker patients do not put so many far out of range
BEFORE = "before_recalibration"
CHOSEN_HERE = f"{caveats.CHOSEN} these rows, so the sensitivity here is no independent test of it."
OF_THRESHOLD = ("sensitivity_not_assured", "threshold_not_measured")
OF_FIGURES = ("few_outcomes", "no_better_than_chance", "perfect_auc", caveats.WORSE_IN_GROUP)


def check_revision(
    options: RevisionOptions, description: Description, has_table: bool, has_risks: bool
) -> None:
    """Refuse what needs no look at the rows. has_risks: as `can_measure_again` says."""
    options.check(has_table)
    if options.horizon and description.horizon is None:
        message = say(
            "This model learnt a yes-or-no outcome, so it has no {horizon}. Train one with {time}.",
            horizon=option("horizon"),
            time=option("time_column"),
        )
        raise InputError("no_horizon", message, "horizon")
    needs = (
        "min_sensitivity" if options.min_sensitivity else options.outcome_rate and "outcome_rate"
    )
    if needs and not (has_table or has_risks):
        message = say(
            "This version keeps no held-out risks from which {needs} could be met: an earlier "
            "release or the method 'paper' trained it. Give a table with outcomes too.",
            needs=option(needs),
        )
        raise InputError("no_held_out_risks", message, needs)


def can_measure_again(version: Version) -> bool:
    """The risks of a model without curves move with its threshold."""
    return version.held_out is not None and version.model.curves() is not None


def revise(
    version: Version,
    number: int,
    options: RevisionOptions,
    local: LocalRows | None = None,
    converted: Collection[str] = (),
    progress: Progress = unwatched,
) -> Version:
    """Return the revision of the version with this number.

    converted: the columns whose unit in the local table the user has vouched for.
    """
    earlier = version.description
    check_revision(options, earlier, local is not None, can_measure_again(version))
    version = replace(version, trained=version.as_trained)
    past = earlier.card.revision or Revision(
        0, "", earlier.decision_threshold, None, 0, 1, (), None
    )
    revision = replace(
        past,
        from_version=number,
        min_sensitivity=options.min_sensitivity,
        outcome_rate=options.outcome_rate or past.outcome_rate,
    )
    if options.horizon:
        version = _at_horizon(version, options.horizon, moves_rows=local is None)
    if local is None:
        version, card = _on_stored_risks(version, options, revision)
    else:
        _check_comparable(version, local, converted)
        horizon = version.model.horizon
        local = replace(local, outcome=local.outcome.at(horizon)) if horizon else local
        local = local.in_population(options.outcome_rate)
        version, card = _on_table(version, options, revision, local, progress)
    if options.horizon:  # they were measured at the earlier one
        card = replace(card, column_gains=())
    model, line = version.model, line_of(version.model)
    assert card.revision is not None
    card = replace(
        card, revision=replace(card.revision, intercept=line.intercept, slope=line.slope)
    )
    changed = {"decision_threshold": model.decision_threshold, "min_sensitivity": None}
    changed["horizon"] = model.horizon.time if model.horizon else None
    changed["outcome_rate"] = options.outcome_rate or earlier.options.get("outcome_rate")
    asked = {name: changed.get(name, value) for name, value in earlier.options.items()}
    origin = vars(earlier) | {"options": asked}
    del origin["card"]
    described = replace(Description.of(model, card, **origin), target=earlier.target)
    chart = version.chart and measured(version.chart, card)
    return replace(version, description=described, chart=chart)


def _at_horizon(version: Version, time: float, moves_rows: bool) -> Version:
    """moves_rows: whether the card's rows are to be judged at that time too."""
    model, held_out, rows = version.model, version.held_out, version.model.training_rows()
    assert model.horizon is not None and held_out is not None and rows is not None
    horizon = Horizon(time, model.horizon.unit)
    check_horizon(rows[1].at(horizon))
    moved = model.at(horizon)
    if moves_rows:
        check_horizon(held_out.scored.outcome.at(horizon))
        held_out = held_out.at(horizon, float(model.shifts(np.array([time]))[0]))
    moved_version = replace(version, model=moved, held_out=held_out)
    return _with_totals(moved_version, rows[0], rows[1].at(horizon))


def _with_totals(version: Version, cells: Floats, outcome: Outcome) -> Version:
    """A ward keeps its chart's lines. Each total gets its risk and its record from these rows."""
    model, chart = version.model, version.chart
    cohort = Cohort(model.features, cells, outcome, model.negative_label, model.positive_label)
    chart = chart and chart_of(chart.lines, cohort, quick_risks(model)(cells))
    return replace(version, chart=chart)


def _on_stored_risks(
    version: Version, options: RevisionOptions, revision: Revision
) -> tuple[Version, ModelCard]:
    """Move the model, and measure it on the rows of the earlier card."""
    model, held_out, card = version.model, version.held_out, version.description.card
    threshold = options.decision_threshold or model.decision_threshold
    outdated = (caveats.CHOSEN, caveats.WEIGHTED_TO)
    notes = [n for n in card.notes if n != revision.measured_on and not n.startswith(outdated)]
    weighted = options.outcome_rate or any(caveats.WEIGHTED_TO in note for note in card.notes)
    warnings = [warning for warning in card.warnings if warning.code not in OF_THRESHOLD]
    rows = "held-out rows of the training table"
    if card.folds == 0:
        rows = f"{count(card.performance.rows, 'row')} of a local table"
    if held_out is None or not can_measure_again(version):
        at = percent(revision.measured_at)
        measured_on = f"The figures are from {rows}, at a threshold of {at} and not this version's."
        of_groups = [w for w in warnings if card.validation and w.code == caveats.WORSE_IN_GROUP]
        warnings = [_from_training(one) if one in of_groups else one for one in warnings]
        message = say(
            "This threshold has not been measured, so the card has no sensitivity or specificity, "
            "and its error is that at {at}. Evaluate this version on a table.",
            at=at,
        )
        warnings.append(Notice("threshold_not_measured", message))
        rivals = (replace(one, performance=_unflagged(one.performance)) for one in card.baselines)
        figures = _unflagged(card.performance)
        card = replace(card, performance=figures, baselines=tuple(rivals), validation=None)
    else:
        if options.outcome_rate:
            sampled = held_out.scored.outcome
            model, held_out, line = at_rate(model, held_out, sampled, options.outcome_rate)
            version = replace(version, chart=version.chart and shifted_chart(version.chart, line))
            notes += [_what_was_fitted(line.slope != 1)] * bool(model.horizon)
            if model.horizon and card.folds and (training := model.training_rows()):
                version = _with_totals(replace(version, model=model), *training)
        if options.min_sensitivity:
            threshold = held_out.threshold_for(options.min_sensitivity)
        card = at_threshold(card, held_out, threshold)
        if card.folds:
            warnings = [warning for warning in warnings if warning.code not in OF_FIGURES]
            found = caveats.weaknesses(held_out.scored.outcome, card)
            warnings += (warning for warning in found if warning.code in OF_FIGURES)
        warnings += caveats.unassured(card.performance.positives, options.min_sensitivity)
        measured_on = f"The figures are from {rows}, measured again for this version."
        revision = replace(revision, measured_at=threshold)
    rate = card.performance.outcome_share if weighted else None  # it moves with the horizon
    notes = [measured_on, *dict.fromkeys(notes), *caveats.of_population(rate)]
    card = replace(
        card,
        notes=(*notes, *[CHOSEN_HERE] * bool(options.min_sensitivity)),
        warnings=tuple(warnings),
        revision=replace(revision, measured_on=measured_on),
    )
    return replace(version, model=model.with_threshold(threshold), held_out=held_out), card


def _on_table(
    version: Version,
    options: RevisionOptions,
    revision: Revision,
    local: LocalRows,
    progress: Progress,
) -> tuple[Version, ModelCard]:
    before, sensitivity = score_rows(version, local, progress), options.min_sensitivity
    for doubt in other_time_unit(version, before.scored):
        raise InputError(doubt.code, doubt.message, "time_column")
    check_recalibration(local.outcome)
    model, scored, threshold = version.model, before.scored, options.decision_threshold
    # A model without curves picks each patient's rule by its threshold, so risks move with it.
    for _ in range(1 if model.curves() else ROUNDS):
        if options.recalibrate:
            model = recalibrated(model, learn_recalibration(local.outcome, scored.risks))
        if sensitivity:
            scored = replace(scored, risks=risks_of(model, local.cells))
            threshold = replace(before, scored=scored).threshold_for(sensitivity)
        model = model.with_threshold(threshold or model.decision_threshold)
        scored = replace(scored, risks=risks_of(model, local.cells))
    seen, revised = version.seen_rows, replace(version, model=model)
    if options.recalibrate or options.horizon:
        revised = _with_totals(revised, local.cells, local.outcome)
    baselines = {BEFORE: before.scored.risks} if options.recalibrate else {}
    baselines |= revised.baseline_risks(local.cells)
    held_out = replace(before, scored=scored, baselines=baselines)
    rows, notes = count(len(local.rows), "row"), [CHOSEN_HERE] * bool(sensitivity)
    measured_on = f"The figures are from {rows} of a local table."
    fitted_on = revision.recalibrated_on
    if options.recalibrate:
        measured_on = f"The figures are from the {rows} of the local table that it was fitted to."
        notes.insert(0, _what_was_fitted(line_of(model).slope != line_of(version.model).slope))
        fitted_on += tuple(filter(None, [local.fingerprint]))
    hashes = row_hashes(model.features, local.cells, local.outcome)
    if options.recalibrate or sensitivity:
        seen = seen | {"revised": np.sort(np.append(seen.get("revised", hashes[:0]), hashes))}
    notes = [measured_on, *caveats.of_population(options.outcome_rate), *notes]
    figures = held_out.card(0, model.decision_threshold, tuple(notes))
    trained = replace(
        version, description=version.as_trained, seen_rows=seen | {"revised": hashes[:0]}
    )
    warnings = (
        *local.warnings,
        *caveats.weaknesses(local.outcome, figures),
        *_missed_sensitivity(figures.performance, sensitivity),
        *lost_locally(trained.description.card.performance, figures.performance),
        *flattery(trained, local, "The model", "training_data"),
        *_of_training(version),
    )
    revision = replace(
        revision,
        measured_on=measured_on,
        measured_at=model.decision_threshold,
        recalibrated_on=fitted_on,
        fingerprint=local.fingerprint,
    )
    card = replace(version.description.card, **vars(figures), column_gains=())
    card = replace(card, warnings=warnings, revision=revision)
    return replace(revised, held_out=held_out, strata=(), seen_rows=seen), card


def _check_comparable(version: Version, local: LocalRows, converted: Collection[str]) -> None:
    """Refuse a column in another unit or with other levels: the line would make up for it."""
    cells, patients = local.as_given
    units = {found.feature for found in other_units(version.bins, cells, patients)}
    faults = []
    for column, values in zip(version.model.features.columns, cells.T, strict=True):
        values, facts = values[~np.isnan(values)], {"name": quoted(column.name)}
        if column.name in converted or not len(values):
            continue
        if column.low is not None and column.high is not None:
            outside = np.mean(clearly_outside(values, column.low, column.high))
            if column.name in units or outside > STRANGE_SHARE:
                template = (
                    "{name} seems to be in another unit than in training. Convert it, or give it a "
                    "factor in {columns}. A factor of 1 vouches that the unit is the same."
                )
                message = say(template, **facts, columns=option("columns"))
                faults.append(InputError("other_unit", message, f"columns.{column.name}"))
        elif np.mean(values == UNSEEN) > STRANGE_SHARE:
            template = "{name} has levels that training never saw. Map them in {columns}."
            message = say(template, **facts, columns=option("columns"))
            faults.append(InputError("unknown_level", message, f"columns.{column.name}"))
    if faults:
        raise InputError.of_all(faults)


def _unflagged(figures: Performance) -> Performance:
    """Return the figures without those that another threshold would change, as far as can be."""
    return replace(
        figures,
        sensitivity=None,
        specificity=None,
        positive_predictive_value=None,
        negative_predictive_value=None,
    )


def _what_was_fitted(slope: bool) -> str:
    if slope:
        opening = "The intercept and the slope were fitted to these rows, so their calibration"
    else:
        opening = (
            "The table cannot vouch for another slope, so only the intercept was fitted to these "
            "rows. Their mean risk"
        )
    remedy = "test it on another table. The fit does not flatter the AUC."
    return f"{opening} looks right by construction: {remedy}"


def _missed_sensitivity(figures: Performance, wanted: float | None) -> Iterator[Notice]:
    if wanted and figures.sensitivity and figures.sensitivity.estimate < wanted:
        message = "This model's risks move with its threshold, and it catches fewer than you asked."
        yield Notice("sensitivity_not_assured", message)
    else:
        yield from caveats.unassured(figures.positives, wanted)


def _of_training(version: Version) -> Iterator[Notice]:
    """Yield training's warnings, worded so that none is taken to be about the local table."""
    findings = version.findings.warnings if version.findings else ()
    for warning in version.as_trained.card.warnings:
        if warning in findings:
            yield warning
        elif warning.code not in OF_THRESHOLD:
            yield _from_training(warning)


def _from_training(warning: Notice) -> Notice:
    """A stored message has no facts, and must not pass for one that has."""
    if not warning.parts:
        return replace(warning, message=f"From training: {warning.message}")
    return replace(warning, message=say("From training: {said}", said=warning.message))
