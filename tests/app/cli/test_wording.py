from dataclasses import asdict

from refclass.app.cli.wording import in_terminal
from refclass.core.notices import Notice, option, quoted, route, say


def test_options_become_flags_and_routes_commands_but_a_columns_name_stays():
    message = say(
        "{column} repeats. Set {threshold}, name it in {features}, or use {revise}.",
        column=quoted("id_column"),
        threshold=option("decision_threshold", 0.15),
        features=option("features"),
        revise=route("POST /models/{name}/revise"),
    )
    assert in_terminal(asdict(Notice("any", message))) == (
        "'id_column' repeats. Set --decision-threshold 0.15, name it in --feature, "
        "or use `refclass revise`."
    )


def test_a_message_that_was_stored_as_plain_text_shows_as_it_is():
    stored = {"code": "any", "message": "Set decision_threshold."}
    assert in_terminal(stored) == "Set decision_threshold."
