"""The audit of a training table: each finding with its picture, and what was looked for."""

from refclass.app.cli.terminal import Json, heading, say, say_warning, table
from refclass.app.cli.wording import for_the_command_line
from refclass.core.present.figures import ABSENT, count, percent

BAR_WIDTH = 12


def show_findings(findings: Json, most: int | None = None) -> None:
    """most: how many to show. Those that concern the most rows come first."""
    items, model = findings["items"], findings["model"]
    heading(f"{count(len(items), 'finding')} in the training table" if items else "No findings")
    for finding in items[:most]:
        say_warning(for_the_command_line(finding["message"]), indent=2)
        _show_picture(finding["picture"])
        say()
    if rest := len(items) - len(items[:most]):
        command = f"refclass models findings {model['name']} --version {model['version']}"
        say(f"`{command}` gives the other {rest:,}.", indent=2)
    say("Other faults may remain. What was looked for:", indent=2)
    for kind in findings["looked_for"]:
        say(f"- {for_the_command_line(kind)}", indent=2)


def _show_picture(picture: Json) -> None:
    """Draw the rows concerned beside the rest, on one scale."""
    tallest = max((share for share in (*picture["group"], *picture["rest"]) if share), default=1)

    def drawn(share: float | None) -> str:
        if share is None:
            return f"{ABSENT:>4}"
        length = max(round(BAR_WIDTH * share / tallest), share > 0)
        return f"{percent(share, 0):>4} {'█' * length}"

    bins = zip(picture["bins"], picture["group"], picture["rest"], strict=True)
    say(f"{picture['measure']}:", "dim", indent=2)
    table(
        [picture["axis"], picture["group_label"], picture["rest_label"]],
        ([name, drawn(group), drawn(rest)] for name, group, rest in bins),
    )
