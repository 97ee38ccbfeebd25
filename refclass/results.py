"""What an estimator gives back: the pipeline's own values, which also present themselves."""

from collections.abc import Iterable
from dataclasses import asdict, is_dataclass
from html import escape
from typing import Any, Self

from refclass.core.additive.curves import Curve
from refclass.core.explain.chart import Chart
from refclass.core.explain.subgroups import Subgroup
from refclass.core.present.blocks import Block
from refclass.core.present.card import card_blocks, card_summary, subgroups_section
from refclass.core.present.chart import chart_blocks
from refclass.core.present.curves import curve_summary, curve_tables, curves_section
from refclass.core.present.evaluation import evaluation_blocks, evaluation_summary
from refclass.core.present.findings import findings_section, findings_table
from refclass.core.present.result import Presented
from refclass.core.screening.findings import Findings
from refclass.core.training.description import Description, ModelCard
from refclass.core.training.evaluation import Evaluation


class Result(Presented):
    _description: Description

    @classmethod
    def of(cls, value: Any, description: Description) -> Self:
        """value: a dataclass, or a tuple of those. description: of the version that it is about."""
        shown = cls(**vars(value)) if is_dataclass(value) else cls(value)  # type: ignore[call-arg]
        object.__setattr__(shown, "_description", description)
        return shown

    def __repr__(self) -> str:
        return str(self)

    @property
    def _plain(self) -> tuple[Any, dict[str, Any]]:
        own: Any = self
        plain = [*map(asdict, own)] if isinstance(own, tuple) else asdict(own)
        return plain, asdict(self._description)


class CardResult(Result, ModelCard):
    def _blocks(self) -> Iterable[Block]:
        return card_blocks(asdict(self._description))

    def _screenful(self) -> Iterable[Block]:
        return card_summary(asdict(self._description))


class EvaluationResult(Result, Evaluation):
    def _blocks(self) -> Iterable[Block]:
        return evaluation_blocks(*self._plain)

    def _screenful(self) -> Iterable[Block]:
        return evaluation_summary(*self._plain)


class ChartResult(Result, Chart):
    def _blocks(self) -> Iterable[Block]:
        return chart_blocks(*self._plain)


class FindingsResult(Result, Findings):
    def _blocks(self) -> Iterable[Block]:
        return [findings_section(asdict(self))]

    def _tabulated(self) -> Iterable[Block]:
        return [findings_table(asdict(self)["items"])]


class CurvesResult(Result, tuple[Curve, ...]):
    def _blocks(self) -> Iterable[Block]:
        return [curves_section(*self._plain)]

    def _screenful(self) -> Iterable[Block]:
        return curve_summary(*self._plain)

    def _tabulated(self) -> Iterable[Block]:
        return curve_tables(*self._plain)


class SubgroupsResult(Result, tuple[Subgroup, ...]):
    def _blocks(self) -> Iterable[Block]:
        return [subgroups_section(*self._plain)]


class Report(str):
    """A whole HTML document. A notebook shows it in a frame, which keeps its style to itself."""

    def _repr_html_(self) -> str:
        return f'<iframe sandbox srcdoc="{escape(self)}" width="100%" height="600"></iframe>'

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(f"An HTML report of {len(self):,} characters. Write it to a file to read it.")
