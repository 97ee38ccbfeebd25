"""The pages that work through a public cohort, run as a reader would run them."""

from tests.docs.pages import abridges, run_page
from tests.harness import program


def test_the_tutorial_on_follow_up_gives_the_reply_that_it_shows(server, tmp_path):
    program("curl")
    printed, [(shown, real)] = run_page("docs/survival.md", tmp_path, server.url)
    assert abridges(shown, real), real
    assert "Risk of recurrence within 5 years" in printed


def test_the_study_ends_with_a_chart_and_a_report(tmp_path):
    printed, _ = run_page("docs/study.md", tmp_path, "")
    assert "Add the points" in printed and "Risk of death within 5 years" in printed
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "flc.grp" in report and "living at home" in report
