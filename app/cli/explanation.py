"""One patient's answer."""

from refclass.app.cli.terminal import Json, say, show
from refclass.core.present.answer import answer_blocks
from refclass.core.present.figures import version_name


def show_answer(answer: Json) -> None:
    show(answer_blocks(answer))
    say()
    say(f"Answered by {version_name(answer['model'])}.", "dim")
