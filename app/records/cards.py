"""An assessment as a CDS Hooks card."""

import hashlib
import re
import uuid
from collections.abc import Iterator

from refclass.app.records.assessment import Assessment, is_unsure
from refclass.app.records.markdown import as_markdown
from refclass.app.records.reading import Reading
from refclass.app.schemas.cds import CardSource, CdsCard, Suggestion
from refclass.app.schemas.errors import Invalid
from refclass.core.present.answer import answer_blocks
from refclass.core.present.blocks import Block, Caution, Heading, Line, Table, spelt_out
from refclass.core.present.figures import number, percent

SUMMARY_CHARACTERS = 139
RANDOM_BYTES = 12  # of a card's uuid; the other four tie it to its service
DIGITS = 6
_LONG_NUMBER = re.compile(r"(?<![\w.])\d+\.\d{6,}(?![\w.])")


def card(assessment: Assessment) -> CdsCard:
    return CdsCard(
        uuid=_card_id(assessment.model.name, uuid.uuid4()),
        summary=_summary(assessment),
        detail=as_markdown(detail(assessment)),
        indicator="warning" if _is_alert(assessment) else "info",
        source=CardSource(label=assessment.source),
        # The standard lets a clinician accept a suggestion, but not a card.
        suggestions=[Suggestion(label="Agree", uuid=str(uuid.uuid4()))],
        selection_behavior="at-most-one",
    )


def is_shown(assessment: Assessment) -> bool:
    return _is_alert(assessment) or not assessment.hook.only_above_threshold


def is_card_of(service: str, card_id: str) -> bool:
    """Return whether that service gave this uuid, without a record of every card."""
    try:
        return _card_id(service, uuid.UUID(card_id)) == card_id.lower()
    except ValueError:
        return False


def detail(assessment: Assessment) -> Iterator[Block]:
    answer, filled = assessment.answer, assessment.filled
    if isinstance(answer, Invalid):
        reason = "The record has none of the values." if answer.code == "empty_patient" else answer
        yield from (Heading("No risk can be given"), Line(str(reason)))
        yield from (Caution(warning.message) for warning in filled.warnings)
    else:
        warnings = [*map(vars, filled.warnings), *answer["warnings"]]
        for block in answer_blocks(answer | {"warnings": warnings}):
            yield _for_a_card(block) if isinstance(block, Table) else block
    rows = [_value_row(name, reading) for name, reading in filled.readings.items()]
    yield Heading("Values used")
    yield Table(["column", "value", "date", "from the record"], rows, range(0))


def _for_a_card(table: Table) -> Table:
    """Leave out the bars, which need type of a fixed width, and the digits that conversion adds."""
    kept = len(list(filter(None, table.header)))
    rows = [
        [_LONG_NUMBER.sub(lambda long: number(float(long[0]), DIGITS), cell) for cell in row[:kept]]
        for row in table.rows
    ]
    return Table(table.header[:kept], rows, table.numbers)


def _is_alert(assessment: Assessment) -> bool:
    answer = assessment.answer
    return not isinstance(answer, Invalid) and answer["prediction"] == answer["positive_label"]


def _summary(assessment: Assessment) -> str:
    answer = assessment.answer
    if isinstance(answer, Invalid):
        finding = "no risk can be given from this record"
    elif is_unsure(answer):
        low, high = (percent(answer["risk_interval"][end], 0) for end in ("low", "high"))
        finding = f"too many values are missing; the risk could be {low} to {high}"
    else:
        side = "at or above" if _is_alert(assessment) else "below"
        finding = f"{percent(answer['risk'], 0)}, {side} the alert threshold"
    return f"{_cut(assessment.hook.title, SUMMARY_CHARACTERS - len(finding) - 2)}: {finding}"


def _cut(text: str, characters: int) -> str:
    shown = spelt_out(text)
    return shown if len(shown) <= characters else f"{shown[: characters - 1]}…"


def _value_row(name: str, reading: Reading) -> list[str]:
    value = reading.value
    shown = (
        "missing"
        if value is None
        else number(value, DIGITS)
        if type(value) is float
        else str(value)
    )
    # The day is the one that the record writes, in the zone where it was observed.
    return [name, shown, (reading.date or "")[:10], reading.origin]


def _card_id(service: str, drawn: uuid.UUID) -> str:
    random = drawn.bytes[:RANDOM_BYTES]
    return str(uuid.UUID(bytes=(random + hashlib.sha256(random + service.encode()).digest())[:16]))
