"""The guide to record systems, run as a reader would run it."""

import json
import re

from tests.docs.pages import abridges, run_page
from tests.harness import program


def test_the_guides_commands_lead_from_a_model_to_a_card(server, tmp_path):
    program("curl")
    printed, replies = run_page("docs/records.md", tmp_path, server.url)
    server.call("DELETE", "/models/coronary", 204)
    assert len(replies) == 4
    for shown, real in replies:
        assert abridges(shown, real), f"The real reply is {json.dumps(real, ensure_ascii=False)}"
    assert re.search(r"cholesterol +6\.465 +[-\d]+ +observed as 250 mg/dL", printed)
