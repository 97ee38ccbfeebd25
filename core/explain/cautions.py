"""When an answer deserves less trust than its figures suggest."""

from refclass.core.explain.record import Table
from refclass.core.notices import Notice, counted, say

LEAST_MEMBERS = 30  # with fewer, the interval of an error of 20% is wider than ±14 points
LEAST_SAME_SIDE = 10
LEAST_OUTCOMES = 5
MOST_DISSENT = 1 / 3


def of_pair(table: Table, positive: bool, dissent: float) -> list[Notice]:
    """dissent: the share of the plausible rules that give the other prediction."""
    found, same = [], table.side(positive).size
    if dissent >= MOST_DISSENT:
        text = "Rules that fit about as well give the other prediction. Treat this as a close call."
        found.append(Notice("rules_disagree", text))
    cases = table.alert.positives + table.no_alert.positives
    left = (table.alert.censored or 0) + (table.no_alert.censored or 0)
    if table.too_few:
        text = (
            "One side of the rule has under five members of the class, so its record is withheld."
        )
        found.append(Notice("small_class", text))
    elif table.size < LEAST_MEMBERS:
        template = "The reference class holds only {size}, too few to say much."
        found.append(Notice("small_class", say(template, size=counted(table.size, "patient"))))
    elif same < LEAST_SAME_SIDE:
        template = (
            "Only {same} of the reference class get this prediction, "
            "so its record says little about patients like this one."
        )
        found.append(Notice("small_class", say(template, same=counted(same, "member"))))
    if (cases if positive else table.size - cases - left) < LEAST_OUTCOMES:
        template = (
            "Under five of the class's {size} had the predicted outcome, "
            "too few to show how well the rule finds such patients."
        )
        found.append(Notice("few_outcomes", say(template, size=counted(table.size, "member"))))
    return found
