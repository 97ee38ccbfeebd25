import re

import pytest

from tests.cohort import cohort

MARKUP, ESCAPE = "[bold red]age[/] :smile:", "icu\x1b]0;title\x07\u202e"


@pytest.fixture(scope="module")
def odd_model(server):
    table = cohort(100).rename(columns={"age": MARKUP}).replace("icu", ESCAPE)
    return server.train(server.upload(table), "/robust-train", report_by="ward")


@pytest.mark.parametrize(
    "command", ["models show {}", "predict {} sex=male pressure=120 ward=" + ESCAPE]
)
def test_markup_and_escapes_in_a_users_file_stay_text(shell, odd_model, command):
    shown = shell.on_a_terminal(*command.format(odd_model).split(), columns=200)
    assert MARKUP in shown
    assert r"icu\x1b]0;title\x07\u202e" in shown
    assert not re.search("[\x1b\x07\u202e]", re.sub(r"\x1b\[[0-9;]*m", "", shown))


def test_an_error_that_quotes_a_name_stays_one_line(shell, odd_model):
    assert r"'two\nlines[/]'" in shell.failure("predict", odd_model, "two\nlines[/]=1")


def test_an_output_that_is_not_unicode_gets_plain_signs(shell, model):
    shell.environment["PYTHONIOENCODING"] = "ascii"
    shown = shell.spawn("predict", model, "age=70", "creatinine=1.5", "sex=male").stdout
    shown += shell.spawn("models", "show", model).stdout
    assert re.search(r"sick if .* >= ", shown)
    assert re.findall(r"\\[ux]\w+", shown) == []


def test_a_narrow_terminal_cuts_nothing_off(shell, model):
    shown = shell.on_a_terminal("models", "show", model, columns=40)
    assert "…" not in shown
    assert max(map(len, re.sub(r"\x1b\[[0-9;]*m", "", shown).splitlines())) <= 40


def test_a_reader_that_leaves_early_causes_no_traceback(shell, model):
    process = shell.start("models", "show", model)
    process.stdout.close()
    assert process.stderr.read() == ""
    process.wait()
