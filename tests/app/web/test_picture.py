"""The drawing must say what the answer says."""

import shutil

import numpy as np

from tests.cohort import PATIENT, cohort
from tests.compatibility.record import FOLDERS
from tests.harness import Server

# Each symbol's class, and whether its centre is in the shaded part.
SIDES = """() => {
  const shaded = document.querySelector(".plot .holds");
  return [...document.querySelectorAll(".plot :is(.member, .this-patient)")].map((mark) => {
    const { x, y, width, height } = mark.getBBox();
    const down = mark.matches(".positive") ? 0.6 : 0.5;
    const centre = new DOMPoint(x + width / 2, y + down * height);
    return [mark.classList.value, Boolean(shaded?.isPointInFill(centre))];
  });
}"""


def check_sides(tab, answer):
    group, says_yes = answer["reference_class"], answer["prediction"] == answer["positive_label"]
    *members, own = tab.page.evaluate(SIDES)
    assert own == ["this-patient", says_yes]
    assert len(members) == group["size"]
    alike = [kind for kind, shaded in members if shaded == says_yes]
    assert len(alike) == group["same_side"]["size"]
    assert alike.count("member positive") == group["same_side"]["positives"]


def test_everyone_is_drawn_on_their_side_of_the_line(tab, server):
    """A rule rests on no blank, so the blanks choose the kinds of axes."""
    table = cohort().assign(
        sex=lambda rows: rows["sex"].mask(
            rows["outcome"].eq("sick") & (rows.index % 2 == 0), "male"
        )
    )
    inputs = ["age", "creatinine", "sex", "ward"]
    table[inputs] = table[inputs].mask(np.random.default_rng(0).random((len(table), 4)) < 0.2)
    name = server.train(server.upload(table), features=inputs, sparsity=3)
    tab.open(f"predict/{name}", "This patient")
    patients = [
        {"age": 71},
        {"ward": "icu"},
        {"age": 50, "creatinine": 1.4},
        {"age": 63, "ward": "medical"},
        {"sex": "male", "ward": "icu"},
        {"age": 66, "creatinine": 0.8, "ward": "icu"},
        {"age": 66, "sex": "female", "ward": "icu"},
        {"age": 7100, "creatinine": 1},
        {"age": -1e300, "creatinine": 1.005},
    ]
    for patient in patients:
        check_sides(tab, tab.assess(dict.fromkeys(inputs, "") | patient))


def test_a_version_of_the_first_release_shows_its_card_its_answer_and_its_picture(
    new_tab, tmp_path
):
    shutil.copytree(FOLDERS / "format-1" / "data", tmp_path / "data")
    with Server(tmp_path) as released:
        tab = new_tab(released).open("models/ward", "How well it predicts")
        assert "never searched for accidents" in tab.text("main")
        answer = tab.open("predict/ward", "This patient").assess(PATIENT)
        check_sides(tab, answer)
        same = answer["reference_class"]["same_side"]
        assert f"{same['positives']} of {same['size']} past patients" in tab.text(".similar")
        assert tab.page.locator(".waterfall, .interval").count() == 0
        tab.check_layout()
        answer = tab.open("predict/screened", "This patient").assess(PATIENT)
        score = sum(term["weight"] * term["value"] for term in answer["rule"]["terms"])
        assert tab.text(".waterfall tbody tr:last-child") == f"This patient {score:.2f}"


def test_outcomes_differ_in_shape_as_well_as_colour(tab, model):
    tab.open(f"predict/{model}", "This patient").assess(PATIENT | {"creatinine": 0.9})
    shapes = "marks => [...new Set(marks.map((mark) => mark.tagName))]"
    assert tab.page.locator(".member.positive").evaluate_all(shapes) == ["path"]
    assert tab.page.locator(".member.negative").evaluate_all(shapes) == ["circle"]
