"""The page on a service with keys."""

import pytest

from tests.app.web.tab import PHONE
from tests.cohort import PATIENT, cohort
from tests.harness import Server


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    keys = "steward:admin:admin-secret,ward-7:predict:ward-secret"
    with Server(tmp_path_factory.mktemp("guarded"), "admin-secret", api_keys=keys) as server:
        server.train(server.upload(cohort()), name="sepsis", id_column="mrn")
        yield server


def test_the_page_needs_no_key_to_load_and_may_run_only_its_own_files(guarded):
    with guarded.client() as stranger:
        policy = stranger.get("/").headers["content-security-policy"]
        assert stranger.get("/static/js/main.js").status_code == 200
    sources = {source for rule in policy.split("; ") for source in rule.split()[1:]}
    assert "default-src 'none'" in policy
    assert sources == {"'none'", "'self'", "'script'"}


def test_the_page_asks_for_a_key_and_stores_it_nowhere(new_tab, guarded):
    tab = new_tab(guarded).open("", "Enter your key")
    tab.enter({"API key": "guess"})
    tab.press("Continue")
    tab.page.locator("[aria-invalid]").wait_for()
    tab.refused(401)
    assert "does not know this key" in tab.notes("API key")
    tab.check_access()
    tab.enter({"API key": "admin-secret"})
    tab.press("Continue")
    tab.wait_for("This patient").assess(PATIENT)
    assert tab.page.evaluate("[localStorage.length, sessionStorage.length]") == [0, 0]
    assert not any("secret" in url or "female" in url for url in [*tab.requests, tab.page.url])
    tab.press("Sign out steward")
    tab.wait_for("Enter your key")


def test_a_predict_key_sees_rounded_counts_and_no_row(new_tab, guarded):
    tab = new_tab(guarded, viewport=PHONE).open("predict", "This patient", key="ward-secret")
    with tab.page.expect_response("**/predict/picture") as reply:
        tab.assess(PATIENT)
    picture = reply.value.json()
    counts = [n for box in picture["bins"] for n in (box["positives"], box["negatives"]) if n]
    assert picture["points"] is None
    assert counts and all(count % 5 == 0 for count in counts)
    assert tab.page.locator(".plot .count").all_text_contents() == [f"≈{n}" for n in counts]
    tab.page.get_by_text("The counts as a table").click()
    tab.check_access()


def test_a_predict_key_reads_the_card_and_is_offered_nothing_it_may_not_do(new_tab, guarded):
    tab = new_tab(guarded).open("models/sepsis", "How well it predicts", key="ward-secret")
    assert tab.page.get_by_role("link", name="train").count() == 0
    tab.open("train", "This cannot be shown")
    assert "needs an admin key" in tab.text("main")
