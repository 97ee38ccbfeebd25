"""Whether a column can be the outcome, and which of its two labels is the positive one."""

import math

from refclass.app.schemas import limits
from refclass.app.schemas.summary import ColumnSummary, Level
from refclass.core.data.cells import DecimalMark
from refclass.core.data.columns import UNSEEN, Column, Declaration
from refclass.core.notices import InputError


def two_labels(target: ColumnSummary, declared: Declaration) -> list[Level]:
    """Return the target's two levels, or refuse it."""
    labels = target.known_levels(declared)
    count = len(labels) if target.levels else target.distinct
    if count != 2:
        message = f"The target '{target.name}' must have two values, but it has {count:,}. "
        if count > 2 and labels:
            rarest = min(labels, key=lambda label: label.count)
            message += f"The rarest is first on line {rarest.line}. "
        message += (
            "Recode it as two, list the others in its missing_values, or choose another column."
            if count > 2
            else "Add patients with each outcome, or choose another column."
        )
        raise InputError("target_not_binary", message, "target")
    if (rows := sum(label.count for label in labels)) < limits.MIN_ROWS:
        message = (
            f"Only {rows} rows have an outcome, and training needs at least {limits.MIN_ROWS}. "
            "Add more patients."
        )
        raise InputError("too_few_rows", message, "dataset_id")
    rarer = min(labels, key=lambda label: label.count)
    if rarer.count < limits.MIN_EACH_OUTCOME:
        message = (
            f"Training needs at least {limits.MIN_EACH_OUTCOME} rows of each outcome, but the one "
            f"on line {rarer.line} has {rarer.count}. Add more patients with it."
        )
        raise InputError("too_few_outcomes", message, "target")
    return labels


def find_label(target: str, labels: list[Level], wanted: str | float, decimal: DecimalMark) -> str:
    """Return the file's spelling of the label that the request names."""
    names = tuple(label.name for label in labels)
    if wanted in names:
        return str(wanted)
    code = Column(name=target, type="category", levels=names, decimal=decimal).read(wanted)
    if math.isnan(code) or code == UNSEEN:
        message = (
            f"The target '{target}' has no such label. "
            f"positive_label must be '{names[0][:80]}' or '{names[1][:80]}'."
        )
        raise InputError("unknown_label", message, "positive_label")
    return names[int(code)]
