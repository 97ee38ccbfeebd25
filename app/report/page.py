"""The facts as one HTML page, with no script and nothing to fetch."""

from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from refclass.app.report import charts, counts, tables
from refclass.app.report.facts import Facts
from refclass.core.data.columns import Column
from refclass.core.present import figures
from refclass.core.present.history import deed

POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"


def render(facts: Facts) -> str:
    return _template().render(
        facts=facts,
        columns={column.name: column for column in facts.description.columns},
        now=datetime.now(UTC).timestamp(),
        release=version("refclass"),
    )


@cache
def _template() -> Template:
    templates = Environment(
        loader=PackageLoader("refclass.app.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    templates.globals |= {"charts": charts, "counts": counts, "tables": tables, "policy": POLICY}
    templates.filters |= {
        "percent": figures.percent,
        "threshold": lambda share: f"{figures.number(100 * share, 3)}%",
        "fixed": lambda value, places=2: f"{value:z.{places}f}".replace("-", "−"),
        "points": lambda share: f"{100 * share:+z.1f}".replace("-", "−"),
        "number": figures.number,
        "whole": "{:,}".format,
        "counted": figures.count,
        "discreet": counts.discreet,
        "day": lambda seconds: f"{datetime.fromtimestamp(seconds, UTC):%d %B %Y}".lstrip("0"),
        "moment": lambda seconds: f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M}",
        "titled": _titled,
        "deed": lambda event: deed(dict(vars(event))),
        "option": _option,
    }
    return templates.get_template("report.html")


def _titled(column: Column) -> str:
    has_unit = column.unit and column.unit not in column.title
    return f"{column.title} ({column.unit})" if has_unit else column.title


def _option(value: Any) -> str:
    if isinstance(value, dict):
        said = ((name, part) for name, part in value.items() if part not in (None, []))
        return ", ".join(f"{name} {_option(part)}" for name, part in said if part is not False)
    if isinstance(value, list):
        return ", ".join(map(_option, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return figures.number(value, 12) if isinstance(value, float) else str(value)
