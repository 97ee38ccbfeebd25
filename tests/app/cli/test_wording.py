from refclass.app.cli.wording import for_the_command_line


def test_the_monitors_advice_to_revise_names_the_command():
    advice = for_the_command_line("Recalibrate with POST /models/a.b/revise.")
    assert advice == "Recalibrate with `refclass revise a.b FILE`."
