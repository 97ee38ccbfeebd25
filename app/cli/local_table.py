"""How another hospital's file differs from the training table, for `evaluate` and `revise`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from refclass.app.cli.failure import Failure, Misuse
from refclass.app.cli.options import read_object
from refclass.app.cli.terminal import Json

_MAPPING = ("map", "level", "factor", "absent", "columns")


def _option(text: str, metavar: str = "COLUMN") -> Any:
    return typer.Option(
        metavar=metavar, help=text, rich_help_panel="If FILE differs from training's"
    )


@dataclass(frozen=True)
class LocalTable:
    target: Annotated[str | None, _option("Its outcome.")] = None
    positive_label: Annotated[str | None, _option("Its label for a case, such as 1.", "LABEL")] = (
        None
    )
    group_column: Annotated[str | None, _option("It names each patient.")] = None
    time_column: Annotated[str | None, _option("Its follow-up, in the model's unit.")] = None
    start_column: Annotated[str | None, _option("When follow-up began.")] = None
    competing_labels: Annotated[list[str] | None, _option("A competing event.", "LABEL")] = None
    outcome_rate: Annotated[
        float | None, _option("The population's rate, if it was sampled by outcome.", "SHARE")
    ] = None
    map: Annotated[
        list[str] | None,
        _option("A column's name in FILE. This and the next three may be repeated.", "OURS=THEIRS"),
    ] = None
    level: Annotated[
        list[str] | None,
        _option("What FILE calls a level, as in sex:female=F.", "COLUMN:OURS=THEIRS"),
    ] = None
    factor: Annotated[
        list[str] | None,
        _option("Multiplies FILE's numbers into the model's unit.", "COLUMN=NUMBER"),
    ] = None
    absent: Annotated[list[str] | None, _option("FILE lacks it, so it is blank.")] = None
    columns: Annotated[Path | None, _option("JSON: all four, as the API takes them.", "FILE")] = (
        None
    )

    def request(self) -> Json:
        """Return the fields of the request. Flags override the file."""
        found = read_object(self.columns) if self.columns else {}
        if not all(isinstance(mapping, dict) for mapping in found.values()):
            raise Failure(
                f'In {self.columns}, give each column an object such as {{"column": "x"}}.'
            )

        def of(name: str) -> Json:
            mapping: Json = found.setdefault(name, {})
            return mapping

        for ours, theirs in _pairs(self.map, "--map takes OURS=THEIRS, such as age=AGE_YEARS."):
            of(ours)["column"] = theirs
        usage = "--level takes COLUMN:OURS=THEIRS, such as sex:female=F."
        for ours, theirs in _pairs(self.level, usage):
            name, _, level = ours.partition(":")
            if not (name and level):
                raise Misuse(usage)
            of(name).setdefault("levels", {})[theirs] = level
        usage = "--factor takes COLUMN=NUMBER, such as creatinine=0.0113."
        for name, factor in _pairs(self.factor, usage):
            try:
                of(name)["factor"] = float(factor)
            except ValueError:
                raise Misuse(usage) from None
        for name in self.absent or ():
            of(name)["absent"] = True
        plain = {name: value for name, value in asdict(self).items() if name not in _MAPPING}
        return plain | {"columns": found}


def _pairs(given: list[str] | None, usage: str) -> list[tuple[str, str]]:
    pairs = [(left, right) for left, _, right in (one.partition("=") for one in given or ())]
    if not all(map(all, pairs)):
        raise Misuse(usage)
    return pairs
