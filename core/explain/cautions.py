"""When an answer deserves less trust than its figures suggest."""

from refclass.core.explain.answer import ReferenceClass
from refclass.core.notices import Notice

LEAST_MEMBERS = 30  # with fewer, the interval of an error of 20% is wider than ±14 points
LEAST_SAME_SIDE = 10
LEAST_OUTCOMES = 5
MOST_DISSENT = 1 / 3
WEIGHTED = Notice(
    "weighted_rows",
    "The risk allows for the training rows' weights. The counts of past patients and the expected "
    "error do not, so go by the risk where they disagree.",
)


def of_class(group: ReferenceClass, cases: int, outcome: str) -> list[Notice]:
    """cases: how many members had the outcome, which is given in words."""
    found = []
    if group.size < LEAST_MEMBERS:
        text = f"The reference class holds only {group.size} patients, too few to say much."
        found.append(Notice("small_class", text))
    elif group.same_side.size < LEAST_SAME_SIDE:
        text = (
            f"Only {group.same_side.size} members of the reference class get this prediction, "
            "so its record says little about patients like this one."
        )
        found.append(Notice("small_class", text))
    if cases < LEAST_OUTCOMES:
        text = (
            f"{'Only ' + str(cases) if cases else 'None'} of the class's {group.size} members "
            f"had {outcome}, too few to show how well the rule finds such patients."
        )
        found.append(Notice("few_outcomes", text))
    return found


def of_dissent(dissent: float) -> list[Notice]:
    """dissent: the share of the plausible rules that give the other prediction."""
    if dissent < MOST_DISSENT:
        return []
    text = "Rules that fit about as well give the other prediction. Treat this as a close call."
    return [Notice("rules_disagree", text)]
