"""Cards, as a Markdown parser that we did not write reads them."""

from datetime import UTC, datetime

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from refclass.app.records.assessment import Assessment
from refclass.app.records.cards import card
from refclass.app.records.filling import Filled
from refclass.app.records.markdown import WORD_JOINER, as_markdown, escaped
from refclass.app.schemas.base import ModelVersion
from refclass.app.schemas.hooks import Hook
from refclass.core.present.blocks import Caution, Heading, Line, Table
from refclass.core.present.markup import spelt_out
from tests.app.records.charts import HOOK
from tests.cohort import PATIENT

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>&|~#!-+=.:1a \n", "<b>", "&amp;", "](x)", "---", "1.", "    ", "```"]


def texts(markdown):
    """Return each paragraph's or cell's parts, as (type, content)."""
    inline = [token.children for token in PARSER.parse(markdown) if token.type == "inline"]
    return [[(part.type, part.content) for part in parts] for parts in inline]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip))
@example("![x](https://example.org/x.png)")
@example("1. first")
@example("a_b _c_ d__e__f")
def test_any_text_stays_that_text_wherever_it_stands(text):
    plain = [("text", spelt_out(text).strip())]
    blocks = [Heading(text), Line(text), Table([text], [[text]], range(0))]
    assert texts(as_markdown(blocks)) == [plain] * 4
    assert texts(as_markdown([Caution(text)]))[0][-1] == ("text", f" {plain[0][1]}")


def test_addresses_are_no_links_and_ordinary_names_are_not_escaped():
    assert escaped("https://a.b www.a.b a@b.c") == rf"https\://a.b www\.a.b a{WORD_JOINER}@b.c"
    assert escaped("2.5 × chest_pain (mg/dL): 80%.") == "2.5 × chest_pain (mg/dL): 80%."


@pytest.fixture
def summary(server, model):
    answer = server.predict(model, PATIENT)

    def of(title="T", **changed):
        hook, filled = Hook.model_validate(HOOK | {"title": title}), Filled(None, {}, ())
        found = Assessment(
            hook, ModelVersion(model, 1), filled, datetime.now(UTC), answer | changed
        )
        return card(found).summary

    return of


def test_a_summary_keeps_its_risk_in_one_line_of_under_140_characters(summary):
    long = summary("x\0\n" * 20, risk=0.426)
    assert len(long) < 140
    assert "\n" not in long
    assert "…: 43%, " in long


def test_rounding_never_gives_certainty(summary):
    assert "<0.1%" in summary(risk=0.0002)
    assert ">99%" in summary(risk=0.998)


def test_a_summary_says_by_when_and_never_equals_a_threshold_that_it_is_below(summary):
    low = {"risk": 0.097, "decision_threshold": 0.1, "prediction": "well"}
    found = summary(**low, horizon=5, time_unit="years")
    assert found == "T within 5 years: 9.7%, below the 10% alert threshold"


def test_too_many_blanks_give_a_range_and_no_single_risk(summary):
    warnings = [{"code": "too_many_blanks", "message": "Most are blank.", "feature": None}]
    found = summary(warnings=warnings, risk_interval={"low": 0.2, "high": 0.8})
    assert found == "T: too many values are blank; the risk could be 20% to 80%"
