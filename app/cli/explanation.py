"""One patient's answer."""

from collections.abc import Iterable

from refclass.app.cli.terminal import Json, say, say_warning, table
from refclass.core.present.answer import answer_blocks
from refclass.core.present.blocks import Block, Caution, Heading, Line, Table
from refclass.core.present.figures import version_name


def show_answer(answer: Json) -> None:
    show_blocks(answer_blocks(answer))
    say()
    say(f"Answered by {version_name(answer['model'])}.", "dim")


def show_blocks(blocks: Iterable[Block]) -> None:
    for position, block in enumerate(blocks):
        match block:
            case Heading(text):
                if position:
                    say()
                say(text, "bold")
            case Line(text):
                say(text, indent=2)
            case Caution(text):
                say_warning(text, indent=2)
            case Table(header, rows, numbers):
                table(header, rows, numbers)
