"""How another hospital's file differs from the training table, for `evaluate` and `revise`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from refclass.app.cli.failure import Failure, Misuse
from refclass.app.cli.options import read_object
from refclass.app.cli.terminal import Json

PANEL = "If FILE differs from training's"
Text, Texts = str | None, list[str] | None


def _option(text: str, metavar: str = "COLUMN") -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=PANEL)


@dataclass(frozen=True)
class LocalTable:
    target: Annotated[Text, _option("Its outcome.")] = None
    positive_label: Annotated[Text, _option("Its label for a case, such as 1.", "LABEL")] = None
    group_column: Annotated[Text, _option("It names each patient.")] = None
    time_column: Annotated[Text, _option("Its follow-up, in the model's unit.")] = None
    start_column: Annotated[Text, _option("When follow-up began.")] = None
    outcome_rate: Annotated[float | None, _option("The population's rate.", "SHARE")] = None
    competing_label: Annotated[Texts, _option("A competing event.", "LABEL")] = None
    map: Annotated[Texts, _option("Its name for a column. Repeat it.", "OURS=THEIRS")] = None
    level: Annotated[Texts, _option("As in sex:female=F.", "COLUMN:OURS=THEIRS")] = None
    factor: Annotated[Texts, _option("Converts to the model's unit.", "COLUMN=NUMBER")] = None
    absent: Annotated[Texts, _option("It lacks this column, which is then blank.")] = None
    columns: Annotated[Path | None, _option("JSON: the last four, as in the API.", "FILE")] = None

    def request(self) -> Json:
        """Return the fields of the request. Flags override the file."""
        fields = dict(vars(self))
        found: Json = defaultdict(dict, read_object(self.columns) if self.columns else {})
        if not all(isinstance(mapping, dict) for mapping in found.values()):
            raise Failure(f'In {self.columns}, give each column an object, as {{"column": "x"}}.')
        for ours, theirs in _pairs(fields.pop("map"), "--map takes OURS=THEIRS, as age=AGE."):
            found[ours]["column"] = theirs
        for ours, theirs in _pairs(fields.pop("level"), "--level takes COLUMN:OURS=THEIRS."):
            name, _, level = ours.partition(":")
            found[name].setdefault("levels", {})[theirs] = level
        for name, factor in _pairs(fields.pop("factor"), "--factor takes COLUMN=NUMBER."):
            found[name]["factor"] = factor
        for name in fields.pop("absent") or ():
            found[name]["absent"] = True
        fields["competing_labels"] = fields.pop("competing_label")
        return fields | {"columns": found}


def _pairs(given: Texts, usage: str) -> Iterator[tuple[str, str]]:
    for left, _, right in (one.partition("=") for one in given or ()):
        if not (left and right):
            raise Misuse(usage)
        yield left, right
