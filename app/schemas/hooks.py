"""A model's hook: how a FHIR record fills its columns."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from refclass.app.schemas.base import Cell, ModelVersion, Reply, Strict, Text
from refclass.app.schemas.cds import CdsCard
from refclass.app.schemas.fhir import Bundle
from refclass.app.schemas.limits import MAX_COLUMNS, MAX_LEVELS
from refclass.app.schemas.predictions import Prediction
from refclass.core.notices import Notice

MOST_CODES = 200  # they all travel in one URL
USUAL_DAYS, ANY_AGE = 730, 200 * 365
TITLE_CHARACTERS = 60  # leaves room for the risk in a summary of under 140


def _system_and_code(token: str) -> str:
    system, _, code = (part.strip() for part in token.partition("|"))
    if not (system and code and token.isprintable()):
        raise ValueError("Write a code as system|code, such as http://loinc.org|2093-3")
    return f"{system}|{code}"


Code = Annotated[Text, AfterValidator(_system_and_code)]
Codes = Annotated[list[Code], Field(min_length=1, max_length=MOST_CODES)]
Gender = Literal["female", "male", "other", "unknown"]


class AgeSource(Strict):
    """The patient's age today, in completed units."""

    source: Literal["age"]
    unit: Literal["years", "months", "days"] = "years"


class GenderSource(Strict):
    """The patient's administrative gender."""

    source: Literal["gender"]
    levels: Annotated[dict[Gender, Cell], Field(min_length=1)]
    """The column's value for each gender. One that is left out makes the value missing."""


class UnitConversion(Strict):
    """The column's value is the observation's times `factor`, plus `offset`."""

    unit: Annotated[Text, StringConstraints(strip_whitespace=True, min_length=1)]
    """A UCUM code. `1` is a number with no unit."""
    factor: float = 1
    offset: float = 0

    @model_validator(mode="after")
    def _keeps_the_value(self) -> Self:
        if self.factor == 0:
            raise ValueError("A factor of 0 would give every patient one value")
        return self


class ObservationSource(Strict):
    """The newest observation, or component of one, that has any of these codes."""

    source: Literal["observation"]
    codes: Codes
    panels: Annotated[list[Code], Field(max_length=MOST_CODES)] = []
    """Observations that hold it as a component, to prefetch too. Blood pressure's are built in."""
    max_age_days: Annotated[int, Field(ge=0, le=ANY_AGE)] | None = None
    """Older observations are not used. Null means 730, and 73000 takes any, dated or not."""
    units: Annotated[list[UnitConversion], Field(max_length=MOST_CODES)] = []
    """Any other unit makes the value missing. With none, only numbers with no unit are taken."""
    levels: Annotated[dict[Text, Cell], Field(max_length=MAX_LEVELS)] = {}
    """The column's value for each answer: `system|code`, a bare code, text, `true` or `false`."""

    @model_validator(mode="before")
    @classmethod
    def _has_an_age_limit(cls, sent: Any) -> Any:
        """Stored hooks have a null where no limit was chosen."""
        is_unset = isinstance(sent, dict) and sent.get("max_age_days") is None
        return sent | {"max_age_days": USUAL_DAYS} if is_unset else sent

    @model_validator(mode="after")
    def _each_unit_once(self) -> Self:
        if len({listed.unit for listed in self.units}) < len(self.units):
            raise ValueError("A unit is listed twice. List each once")
        return self


class Presence(Strict):
    present: Cell
    absent: Cell | None
    """Null makes the value missing, for a record that cannot be trusted to list the condition."""


class ConditionSource(Strict):
    """Whether the patient has a condition with any of these codes."""

    source: Literal["condition"]
    codes: Codes
    levels: Presence


Source = Annotated[
    AgeSource | GenderSource | ObservationSource | ConditionSource, Field(discriminator="source")
]


class Hook(Strict):
    title: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=TITLE_CHARACTERS)
    ]
    """What clinicians call this risk. It opens the card's summary."""
    columns: Annotated[dict[Text, Source], Field(min_length=1, max_length=MAX_COLUMNS)]
    """A column that is left out is always missing."""
    only_above_threshold: bool = False
    """Give a card only when the risk reaches the decision threshold."""
    plain_searches: bool = False
    """Prefetch with no `_sort`, and all conditions at once, for a server that supports no more."""

    @model_validator(mode="before")
    @classmethod
    def _may_be_sent_back_as_read(cls, sent: Any) -> Any:
        if cls is not Hook or not isinstance(sent, dict):
            return sent
        added = ModelHook.model_fields.keys() - cls.model_fields.keys()
        return {name: value for name, value in sent.items() if name not in added}


class ModelHook(Hook):
    """A hook as it is set. It can be sent back as it stands."""

    model: ModelVersion
    """The version that it was checked against."""
    prefetch: dict[str, str]
    """What a record system is asked to send with each call."""
    etag: str
    """Send it as `If-Match`, and a change fails if someone else has made one since."""
    warnings: list[Notice]


class PreviewRequest(Strict):
    record: Bundle
    hook: Hook | None = None
    """A draft to try. Without it, the hook that is set."""


@dataclass(frozen=True)
class ValueUsed:
    column: str
    value: Any
    """What the model was given. Null if the value is missing."""
    date: str | None
    """When it was observed or recorded, as the record writes it."""
    origin: str
    """Where the value came from, or why there is none."""


class Preview(Reply):
    card: CdsCard
    shown: bool
    """False if `only_above_threshold` would hold this card back."""
    blocks: list[dict[str, Any]]
    """The card's detail as plain parts, each of the `kind` heading, line, caution or table."""
    values: list[ValueUsed]
    warnings: list[Notice]
    """About the record. Those about the answer are in `prediction`."""
    prediction: Prediction | None
    """Null if the model refuses these values."""


class CardCounts(Reply):
    """Cards by the latest thing that a clinician did with them."""

    accepted: int
    overridden: int
