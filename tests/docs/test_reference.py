"""What the docs name exists, and docs/cli.md names all that exists."""

import re

import pytest
import typer

from refclass.app.cli.main import cli
from tests.compatibility.interface import commands
from tests.harness import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_every_command_and_option_is_documented_and_no_other():
    page = (ROOT / "docs/cli.md").read_text()
    found = dict(commands(typer.main.get_command(cli)))
    assert [name for name in found if f"`{name}" not in page] == []

    parameters = [parameter for command in found.values() for parameter in command.params]
    flags = {(parameter.secondary_opts or parameter.opts)[0] for parameter in parameters}
    written = set(re.findall(r"--[a-z][a-z-]+", page))
    assert written == {flag for flag in flags if flag.startswith("--")} | {"--help"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_that_exist(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
