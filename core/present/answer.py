"""One patient's answer, as the API gives it, for every reader: the risk first, then the reasons.

The fields that a robust model or an older stored format lacks may be null.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from refclass.core.present.answer_pictures import gauge, over_time
from refclass.core.present.answer_points import points_section, risk_of
from refclass.core.present.answer_rule import (
    class_section,
    is_alert,
    rule_section,
    sides_pictures,
    similar_section,
    title,
)
from refclass.core.present.blocks import (
    Aside,
    Block,
    Caution,
    Group,
    Line,
    Section,
    Slot,
    Strong,
    said,
)
from refclass.core.present.figures import Json
from refclass.core.present.naming import is_bare, range_text, risk_text, threshold_text

MOST_NAMED = 5
OF_REASONS = ("rules_disagree", "small_class", "few_outcomes")
OF_SEVERAL_COLUMNS = {
    "out_of_range": "Outside the training range, so check the values and their units",
    "unseen_level": "Never seen in training",
    "read_as_bound": "Given with < or >, and read as that bound",
    "missing_value_matters": "Blank, and could change the answer",
    "unmeasured_matters": "Blank, which itself moves the risk, so enter any that was measured",
    "missing_value": "Blank, which was rare in training",
}


def answer_blocks(answer: Json) -> list[Block]:
    if is_unsure(answer):  # a rule or a record would lend it a confidence that it lacks
        return [_range_only(answer), Group(points_section(answer, with_risks=False), "panel")]
    rule = [rule_section(answer), *class_section(answer)]
    checks = [*similar_section(answer), *_over_time(answer)]
    reasons = (rule, sides_pictures(answer)), (points_section(answer), checks)
    panels = ([Group(side) for side in pair if side] for pair in reasons)
    return [_verdict(answer), *(Group(sides, "panel.beside") for sides in panels if sides)]


def is_unsure(answer: Json) -> bool:
    """Return whether so many values are blank that only a range may be given."""
    return any(warning["code"] == "too_many_blanks" for warning in answer["warnings"])


def finding(answer: Json) -> str:
    """Return the answer in one clause, such as "9.7%, below the 10% alert threshold"."""
    if is_unsure(answer):
        return f"too many values are blank; the risk could be {_span(answer, 'risk_interval')}"
    return f"{risk_text(answer['risk'], answer['decision_threshold'])}, {_side(answer)}"


def _verdict(answer: Json) -> Section:
    limit, doubt = answer["decision_threshold"], answer.get("risk_interval")
    interval = (" ", Aside(f"95% interval {_span(answer, 'risk_interval')}")) if doubt else ()
    risk = Strong(risk_text(answer["risk"], limit))
    # At any other threshold, the label need not be the likelier outcome.
    is_named = limit == 0.5 and not is_bare(answer["positive_label"])
    prediction = f" Prediction: {answer['prediction']}." * is_named
    side = Line(("That is ", Strong(_side(answer)), f".{prediction}"), "side")
    blocks = [
        Group([side, gauge(answer, with_risk=True)]),
        *_blanks(answer),
        *_cautions(answer),
    ]
    kind = "panel.verdict" + ".positive" * is_alert(answer)
    return Section((f"Risk of {answer['outcome']}: ", risk, interval), blocks, kind=kind)


def _range_only(answer: Json) -> Section:
    span = Line(
        ("It could lie anywhere from ", Strong(_span(answer, "risk_interval")), "."), "side"
    )
    blocks = [
        Group([span, gauge(answer, with_risk=False)]),
        *_blanks(answer),
        *_cautions(answer),
    ]
    heading = f"Too many values are blank to give a risk of {answer['outcome']}"
    return Section(heading, blocks, kind="panel.verdict.unsure")


def _side(answer: Json) -> str:
    limit = answer["decision_threshold"]
    side = "at" if answer["risk"] == limit else "above" if is_alert(answer) else "below"
    return f"{side} the {threshold_text(limit)} alert threshold"


def _span(answer: Json, field: str) -> str:
    return range_text(answer[field]["low"], answer[field]["high"], answer["decision_threshold"])


def _blanks(answer: Json) -> Iterator[Block]:
    if not answer.get("risk_if_known"):
        return
    sentences: list[Block] = []
    if not is_unsure(answer):
        likely = Strong(_span(answer, "risk_if_known"))
        were = "Were the blanks all measured, the risk would likely be "
        sentences += [*_not_measuring(answer), Line((were, likely, "."))]
    if worth := answer.get("worth_measuring"):
        named = Line(("Most worth measuring: ", Strong(title(answer, worth)), "."))
        sentences += [named, Slot("worth-measuring")]
    yield Group(sentences, "blanks")


def _not_measuring(answer: Json) -> Iterator[Block]:
    """Say how much of the risk the blanks themselves earn, if that shows in the figure."""
    parts, limit = answer["risk_terms"], answer["decision_threshold"]
    blanks = [t for t in parts["terms"] if t["imputed"] and t["feature"] and t["points"]]
    earned = sum(term["points"] for term in blanks)
    total = parts["baseline"] + sum(term["points"] for term in parts["terms"])
    without, risk = (risk_text(one, limit) for one in (risk_of(total - earned), answer["risk"]))
    if blanks and without != risk:
        names = _some([title(answer, term["feature"]) for term in blanks], 3)
        change = Strong(f"{'raises' if earned > 0 else 'lowers'} the risk from {without} to {risk}")
        yield Line((f"Not measuring {names} ", change, ", as it did in past patients."))


def _cautions(answer: Json) -> Iterator[Block]:
    """The same warning about several columns is given once."""
    alike: defaultdict[object, list[Json]] = defaultdict(list)
    for at, warning in enumerate(answer["warnings"]):
        code = warning["code"]
        if not (code in OF_REASONS and is_unsure(answer)):
            alike[code if code in OF_SEVERAL_COLUMNS and warning["feature"] else at].append(warning)
    for first, *others in alike.values():
        if not others:
            yield Caution(said(first))
            continue
        words = OF_SEVERAL_COLUMNS[first["code"]]
        if first["code"] == "missing_value" and not answer.get("risk_terms"):
            words = "Blank, so a typical value was assumed"
        names = list(dict.fromkeys(title(answer, one["feature"]) for one in (first, *others)))
        yield Caution((f"{words}: ", Strong(_some(names, MOST_NAMED)), "."))


def _over_time(answer: Json) -> Iterator[Block]:
    if answer.get("risk_over_time"):
        yield Section("Risk over time", [over_time(answer)], kind="over-time")


def _some(names: Sequence[str], most: int) -> str:
    *first, last = names if len(names) <= most + 1 else [*names[:most], f"{len(names) - most} more"]
    return f"{', '.join(first)} and {last}" if first else last
