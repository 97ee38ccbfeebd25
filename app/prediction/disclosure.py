"""What a `predict` key sees of a version: nothing that stands for under five patients."""

from dataclasses import asdict, replace

from refclass.app.schemas.errors import NotFound
from refclass.app.store.folders import CHART, COHORT, CURVES, Folder
from refclass.app.store.model_files import load_model
from refclass.core.additive.curves import Curve
from refclass.core.data.characteristics import TrainingTable
from refclass.core.explain.chart import Chart
from refclass.core.present.disclosure import LEAST, discreet_chart, discreet_curves, discreet_model
from refclass.core.present.figures import Json

WITHHELD = {
    "code": "figures_withheld",
    "message": f"Fewer than {LEAST} patients had one of the outcomes, so only an admin key gets "
    "the figures. Do not rely on this model.",
    "feature": None,
}
_ANY_SHARE = {"estimate": 0.5, "low": 0.0, "high": 1.0}


def description_for(folder: Folder, is_admin: bool) -> Json:
    description = folder.description()
    if is_admin:
        return asdict(description)
    columns, table = description.columns, _table(folder)
    if table is None:  # Format 1 counted no levels, but its model has their shares.
        rare = load_model(folder).features.rare_levels(description.card.performance.rows)
        columns = tuple(
            one.with_levels(tuple(level for level in one.levels if level not in rare[one.name]))
            for one in columns
        )
    rounded = replace(description, columns=tuple(column.rounded() for column in columns))
    shown = discreet_model(asdict(rounded), table)
    if shown["card"]["performance"] is None:
        shown["card"]["warnings"].append(WITHHELD)
    return shown


def in_schema(description: Json) -> Json:
    """Fill what was withheld where the API promises a value."""
    card = description["card"]
    if validation := card["validation"]:
        groups = [group for group in validation["groups"] if group["performance"]]
        validation = validation | {"groups": groups}
    calibration = {"slope": None, "bins": (), "observed_less_expected": _ANY_SHARE | {"low": -1.0}}
    unknown = dict.fromkeys(("sensitivity", "specificity", "auc"))
    unknown |= dict.fromkeys(("positive_predictive_value", "negative_predictive_value"))
    nobody = {"rows": 0, "positives": 0, "error": _ANY_SHARE, "brier": _ANY_SHARE, "roc": ()}
    figures = card["performance"] or {**nobody, **unknown, "calibration": calibration}
    return description | {"card": card | {"performance": figures, "validation": validation}}


def curves_for(folder: Folder, is_admin: bool) -> list[Json]:
    curves = list(map(asdict, folder.read(CURVES, tuple[Curve, ...])))
    return curves if is_admin else discreet_curves(curves, _table(folder))


def chart_for(folder: Folder, is_admin: bool) -> Json:
    if not folder.has(CHART):
        raise NotFound("no_chart", "This version has no points chart. Train it again to have one.")
    chart = asdict(folder.read(CHART, Chart))
    return chart if is_admin else discreet_chart(chart, _table(folder))


def _table(folder: Folder) -> Json | None:
    return asdict(folder.read(COHORT, TrainingTable)) if folder.has(COHORT) else None
