"""How a result shows itself in Python: in a terminal, in a notebook, and as data frames."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from refclass.core.present.blocks import Block
from refclass.core.present.layout import as_frames, as_html, as_text

if TYPE_CHECKING:
    import pandas as pd


class Presented:
    @property
    def tables(self) -> dict[str, "pd.DataFrame"]:
        """Each table, by its name."""
        return as_frames(self._tabulated())

    def __str__(self) -> str:
        return as_text(self._screenful())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return as_html(self._blocks())

    def _blocks(self) -> Iterable[Block]:
        raise NotImplementedError

    def _screenful(self) -> Iterable[Block]:
        return self._blocks()

    def _tabulated(self) -> Iterable[Block]:
        return self._blocks()
