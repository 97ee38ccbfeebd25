"""What a version's report needs worked out: its groups' figures, its sample size, its formula."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from importlib import metadata

import numpy as np

from refclass.core.additive.local import OUTSIDE, REACH, Subpopulation
from refclass.core.additive.risk import Risk
from refclass.core.data.people import names_patients
from refclass.core.explain.model import Model
from refclass.core.explain.recalibrated import as_trained, line_of
from refclass.core.explain.tuned import TunedModel
from refclass.core.metrics.censoring import can_judge
from refclass.core.metrics.sample_size import (
    CAUTIOUS_SHARE,
    greatest_r_squared,
    r_squared_at,
    sample_size,
)
from refclass.core.present.disclosure import rare_levels
from refclass.core.present.figures import Json
from refclass.core.present.report import Dossier, Evaluated, Subject, report_html
from refclass.core.training.evaluation import Evaluation
from refclass.core.training.version import Version


def report_of(
    version: Version,
    name: str = "The model",
    statement: Json | None = None,
    evaluations: Sequence[Evaluation] = (),
) -> str:
    """Return the HTML report of a version that no service holds."""
    evaluated = [Evaluated(asdict(one)) for one in evaluations]
    return full_report(
        version, replace(dossier_of(name), statement=statement, evaluations=evaluated)
    )


def dossier_of(title: str) -> Dossier:
    return Dossier(title, datetime.now(UTC), metadata.version("refclass"))


def full_report(version: Version, dossier: Dossier) -> str:
    table = asdict(version.table) if version.table else None
    subject = Subject(
        model=asdict(version.description),
        trained=asdict(version.as_trained),
        size=_size(version),
        table=table,
        findings=None if version.findings is None else asdict(version.findings),
        curves=list(map(asdict, version.model.curves() or ())),
        formula=_formula(version.model, rare_levels(table)),
        chart=asdict(version.chart) if version.chart else None,
        strata=dict(_strata(version)),
    )
    evaluations = [
        replace(one, result=one.result and _without_identifiers(one.result, version))
        for one in dossier.evaluations
    ]
    return report_html(subject, replace(dossier, evaluations=evaluations))


def _identifies(name: str, version: Version) -> bool:
    options = version.as_trained.options
    return name in (options.get("id_column"), options.get("group_column")) or names_patients(name)


def _without_identifiers(evaluation: Json, version: Version) -> Json:
    """An earlier release would give figures by any column, even the patient's number."""
    groups = evaluation["groups"]
    kept = [one for one in groups if not _identifies(one.get("by") or evaluation["by"], version)]
    return evaluation | {"groups": kept}


def _strata(version: Version) -> Iterator[tuple[str, Sequence[Json]]]:
    if version.held_out is None:
        return
    scored, revision = version.held_out.scored, version.description.card.revision
    threshold = revision.measured_at if revision else version.description.decision_threshold
    for stratum in version.strata:
        codes = np.array(stratum.codes)
        parts = ((level, scored.take(codes == at)) for at, level in enumerate(stratum.levels))
        groups = [
            {"level": level, "performance": asdict(part.performance(threshold))}
            for level, part in parts
            if len(part.rows) and can_judge(part.outcome)
        ]
        if not _identifies(stratum.name, version):
            yield stratum.name, groups


def _size(version: Version) -> Json:
    """Return the training table beside Riley's criteria."""
    figures = version.as_trained.card.performance
    patients, prevalence = figures.patients or figures.rows, figures.positives / figures.rows
    if table := version.table:
        patients = table.patients or sum(table.cohort.rows)
        prevalence = table.cohort.rows[1] / sum(table.cohort.rows)
    prevalence = min(max(prevalence, 1 / figures.rows), 1 - 1 / figures.rows)
    columns = version.description.columns
    parameters = sum(max(len(one.levels) - 1, 1) for one in columns)
    parameters += sum(not one.used for one in version.as_trained.card.column_gains)
    cautious = sample_size(parameters, prevalence, CAUTIOUS_SHARE * greatest_r_squared(prevalence))
    measured = None
    if figures.auc and figures.auc.low > 0.5:
        measured = sample_size(
            parameters, prevalence, r_squared_at(figures.auc.estimate, prevalence)
        )
    return {
        "patients": patients,
        "parameters": parameters,
        "prevalence": prevalence,
        "needed": (measured or cautious).needed,
        "measured": measured and asdict(measured),
        "cautious": asdict(cautious),
    }


def _formula(model: Model, rare: dict[str, set[str]]) -> Json | None:
    """Return the numbers that make up the risk, if it is a sum of curves."""
    trained, line = as_trained(model), line_of(model)
    risk = trained.risk if isinstance(trained, TunedModel) else None
    mixes = [_subpopulation(one, risk, rare) for one in risk.subpopulations] if risk else []
    # Sub-populations come between the curves and a recalibration, so it cannot be folded into them.
    source = trained if mixes else model
    if (curves := source.curves()) is None:
        return None
    n_columns = len(model.features.columns)
    terms = source.explain(np.full(n_columns, np.nan)).risk_terms
    assert terms is not None
    too_many = model.too_many_blanks(np.where(np.tri(n_columns), np.nan, 0.0))
    return {
        "baseline": terms.baseline,
        "curves": list(map(asdict, curves)),
        "blank_limit": int(too_many.argmax()) + 1 if too_many.any() else None,
        "subpopulations": mixes,
        "reach": REACH,
        "outside": OUTSIDE,
        "recalibration": None if source is model else asdict(line),
    }


def _subpopulation(local: Subpopulation, risk: Risk, rare: dict[str, set[str]]) -> Json:
    features, scaling = risk.features, risk.scaling
    region = dict(zip(local.region.tolist(), local.normal.tolist(), strict=True))
    rule = dict(zip(local.support.tolist(), local.slopes.tolist(), strict=True))

    def term(index: int) -> Json:
        column, feature, level = (
            features.column_of(index),
            features.features[index],
            features.level_of(index),
        )
        level = "a rare level" if level in rare.get(column.name, ()) else level
        return {
            "name": column.title
            + {"level": f" is {level}", "missing": " is blank"}.get(feature.kind, ""),
            "fill": 1.0 if feature.kind == "missing" else feature.fill,
            "centre": float(scaling.centres[index]),
            "spread": 1 / float(scaling.factors[index]),
            "in_region": region.get(index, 0.0),
            "in_rule": rule.get(index, 0.0),
        }

    return {
        "terms": [term(index) for index in region | rule if scaling.factors[index]],
        "in_region": local.offset,
        "in_rule": float(local.coefficients[-2]),
        "noise": local.noise,
    }
