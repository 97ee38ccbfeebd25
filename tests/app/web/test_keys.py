"""The page on a service with keys."""

from tests.app.web.tab import PHONE
from tests.cohort import PATIENT
from tests.harness import ADMIN_KEY, PREDICT_KEY


def test_the_page_needs_no_key_to_load_and_may_run_only_its_own_files(keyed):
    with keyed.client() as stranger:
        policy = stranger.get("/").headers["content-security-policy"]
        assert stranger.get("/static/js/main.js").status_code == 200
    sources = {source for rule in policy.split("; ") for source in rule.split()[1:]}
    assert "default-src 'none'" in policy
    assert sources == {"'none'", "'self'", "'script'"}


def test_the_page_asks_for_a_key_and_stores_it_nowhere(new_tab, keyed):
    tab = new_tab(keyed).open("predict/heart", "Enter your key")
    tab.enter({"API key": "guess"})
    tab.press("Continue")
    tab.page.locator("[aria-invalid]").wait_for()
    tab.refused(401)
    assert "does not know this key" in tab.notes("API key")
    tab.check_access()
    tab.enter({"API key": ADMIN_KEY})
    tab.press("Continue")
    tab.wait_for("This patient").assess(PATIENT)
    assert tab.page.evaluate("[localStorage.length, sessionStorage.length]") == [0, 0]
    assert not any("secret" in url or "female" in url for url in [*tab.requests, tab.page.url])
    tab.open("report/heart", "Report on").enter({"Population": "Adults"})
    tab.press("Sign out steward")
    assert tab.wait_for("Enter your key").page.evaluate("sessionStorage.length") == 0


def test_a_predict_keys_picture_has_the_counts_of_the_text_on_a_phone(new_tab, keyed):
    tab = new_tab(keyed, viewport=PHONE).open("predict/heart", "This patient", key=PREDICT_KEY)
    same = tab.assess(PATIENT)["reference_class"]["same_side"]
    assert "Of the {size} who meet the rule, {positives} had".format(**same) in tab.text(".record")
    assert "{positives} of {size} had".format(**same) in tab.text(".sides .own")
    tab.check_layout()


def test_a_predict_key_reads_the_card_and_is_offered_nothing_it_may_not_do(new_tab, keyed):
    tab = new_tab(keyed).open("models/heart", "How well it predicts", key=PREDICT_KEY)
    assert tab.page.get_by_role("link", name="train").count() == 0
    tab.open("train", "This cannot be shown")
    assert "needs an admin key" in tab.text("main")
