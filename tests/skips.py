"""A pytest plugin: one line for each reason to skip, and with CI set, every skip is a failure."""

import os
from collections import defaultdict

import pytest


def reason(report):
    _file, _line, said = report.longrepr
    return said.removeprefix("Skipped: ")


def forbid_in_ci(report):
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"CI may skip nothing: {reason(report)}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return forbid_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return forbid_in_ci((yield))


def pytest_terminal_summary(terminalreporter):
    files = defaultdict(list)
    for report in terminalreporter.stats.get("skipped", ()):
        files[reason(report)].append(report.nodeid.partition("::")[0])
    for why, skipped in sorted(files.items()):
        where = os.path.commonpath(skipped)
        terminalreporter.write_line(f"Skipped {len(skipped)} in {where}: {why}", yellow=True)
