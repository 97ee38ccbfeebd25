"""The drawing must say what the answer says."""

import pytest

from tests.cohort import PATIENT, as_patients, cohort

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


@pytest.mark.parametrize(
    ("features", "sparsity"),
    [
        (["age", "creatinine"], 2),
        (["age", "ward"], 2),
        (["sex", "ward"], 2),
        (["age"], 1),
        (["ward"], 1),
        (["age", "creatinine", "ward"], 3),
    ],
    ids=str,
)
def test_everyone_is_drawn_on_their_side_of_the_line(tab, server, dataset, features, sparsity):
    name = server.train(dataset, features=features, sparsity=sparsity)
    tab.open(f"predict/{name}", "This patient")
    odd = [PATIENT | {"age": 7100}, PATIENT | {"age": -1e300}]
    lacking = [PATIENT | {features[-1]: ""}] if len(features) > 1 else []
    for patient in [*as_patients(cohort(2, seed=3)), *odd, *lacking]:
        answer = tab.assess({feature: patient[feature] for feature in features})
        group, says_sick = answer["reference_class"], answer["prediction"] == "sick"
        *members, own = tab.page.evaluate(SIDES)
        assert own == ["this-patient", says_sick]
        assert len(members) == group["size"]
        alike = [kind for kind, shaded in members if shaded == says_sick]
        assert len(alike) == group["same_side"]["size"]
        assert alike.count("member positive") == group["same_side"]["positives"]


def test_outcomes_differ_in_shape_as_well_as_colour(tab, model):
    tab.open(f"predict/{model}", "This patient").assess(PATIENT | {"creatinine": 0.9})
    shapes = "marks => [...new Set(marks.map((mark) => mark.tagName))]"
    assert tab.page.locator(".member.positive").evaluate_all(shapes) == ["path"]
    assert tab.page.locator(".member.negative").evaluate_all(shapes) == ["circle"]
