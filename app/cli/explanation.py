"""One patient's answer."""

from refclass.app.cli.terminal import Json, say, say_warning, table
from refclass.core.printout.answer import answer_blocks
from refclass.core.printout.blocks import Caution, Heading, Line, Table
from refclass.core.printout.figures import version_name


def show_answer(answer: Json) -> None:
    for position, block in enumerate(answer_blocks(answer)):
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
    say()
    say(f"Answered by {version_name(answer['model'])}.", "dim")
