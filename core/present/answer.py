"""One patient's answer, as the API gives it, in words and in sums that can be checked by hand."""

from collections.abc import Iterator

from refclass.core.present.blocks import Block, Caution, Heading, Line, Table
from refclass.core.present.figures import (
    Json,
    bar,
    count,
    digits_to_part,
    interval,
    number,
    percent,
    signed,
)

READABLE_TERMS = 5  # a longer sum tells a reader nothing
SHOWN_POINTS = 10  # the smaller terms share one row
LONGEST_TERM = 48  # characters; a sub-population's sentence goes under the table
ICONS = 20
OF_BLANKS = ("missing_value", "missing_value_matters")
OF_REASONS = ("rules_disagree", "small_class", "few_outcomes")


def answer_blocks(answer: Json) -> Iterator[Block]:
    """Yield the answer in the page's order. The fields that format 1 lacks may be null."""
    unsure = any(warning["code"] == "too_many_blanks" for warning in answer["warnings"])
    if_known, members = answer.get("risk_if_known"), answer["reference_class"]
    yield from _no_headline(answer) if unsure else _headline(answer)
    for warning in answer["warnings"]:
        code = warning["code"]
        if not (if_known and code in OF_BLANKS) and not (unsure and code in OF_REASONS):
            yield Caution(warning["message"])
    if not unsure:  # a rule or a record would lend the missing headline a confidence that it lacks
        yield from _rule(answer)
    if answer.get("risk_terms"):
        yield from _points(answer, unsure)
    if if_known:
        yield from _blanks(answer, unsure)
    if members and not unsure:
        if members.get("similar"):
            yield from _similar(members["similar"], answer["positive_label"])
        yield from _class(members, answer["positive_label"])


def membership(condition: Json) -> str:
    """Say who is in a class. Format 1 gives an inequality, and later formats give a phrase."""
    text, terms = str(condition["text"]).removesuffix("."), len(condition["terms"])
    if terms > READABLE_TERMS:
        return f"Membership is decided by a weighted sum of {terms} terms."
    return f"{text}." if text.startswith(("Patients ", "All ")) else f"Patients for whom {text}."


def variable(term: Json) -> str:
    states = {"level": f" is {term['level']}", "missing": " is missing"}
    return f"{term['feature']}{states.get(term['kind'], '')}"


def _headline(answer: Json) -> Iterator[Block]:
    risk, threshold = answer["risk"], answer["decision_threshold"]
    decimals = digits_to_part(risk, threshold, percent, 1)
    doubt = answer.get("risk_interval")
    within = f" (95% interval {_span(doubt)})" if doubt else ""
    side = "at" if risk == threshold else "above" if risk > threshold else "below"
    level = percent(threshold, decimals).replace(f".{'0' * decimals}%", "%")
    yield Heading(f"Risk of {answer['positive_label']}: {percent(risk, decimals)}{within}")
    yield Line(f"That is {side} the {level} alert threshold.")
    if threshold == 0.5:  # at any other, the label need not be the likelier outcome
        yield Line(f"Prediction: {answer['prediction']}")


def _no_headline(answer: Json) -> Iterator[Block]:
    yield Heading(f"Too many values are blank to give a risk of {answer['positive_label']}")
    yield Line(f"It could lie anywhere from {_span(answer['risk_interval'])}.")


def _rule(answer: Json) -> Iterator[Block]:
    rule = answer["rule"]
    terms = rule["terms"]
    total = sum(term["weight"] * term["value"] for term in terms)
    digits = digits_to_part(total, rule["threshold"], number, 4)
    header = ["variable", "weight", "× value", "= term"]
    yield Heading("Rule")
    label = answer["positive_label"]
    act = label if answer["decision_threshold"] == 0.5 else "Alert"
    if not any(term["weight"] for term in terms):
        yield Line("None of the values given moves the risk, so the rule has no variable.")
        return
    if len(terms) <= READABLE_TERMS:
        yield Line(act + rule["text"].removeprefix(label))
        yield Table(header, [_term_row(term, digits) for term in terms], range(1, 4))
    else:
        yield Line(f"{act} if these terms' sum reaches the threshold.")
        yield Line("A term's effect is how far it moves the sum from a typical patient's.")
        ranked = sorted(terms, key=lambda term: -abs(term["contribution"]))
        rows = [[*_term_row(term, digits), signed(term["contribution"])] for term in ranked]
        yield Table([*header, "effect"], rows, range(1, 5))
    holds = answer["prediction"] == label
    verdict = "reaches {}, so the rule holds" if holds else "is below {}, so the rule does not hold"
    verdict = verdict.format(number(rule["threshold"], digits))
    yield Line(f"The sum, {number(total, digits)}, {verdict}.")
    if tips := answer.get("tipping_points"):
        at = ", or at ".join(tip["text"] for tip in tips)
        yield Line(f"With all else as it is, the answer would change at {at}.")
    if answer.get("risk_terms") and answer["reference_class"]:
        named = {term["feature"] for term in terms}
        earned = answer["risk_terms"]["terms"]
        others = [term["points"] for term in earned if term["feature"] not in named]
        carried = f": its threshold carries the other columns' points, {signed(sum(others))} in all"
        by_column = any(term["feature"] is not None for term in earned)  # the paper's are not
        yield Line(f"This rule is for this patient only{carried * (by_column and any(others))}.")


def _term_row(term: Json, digits: int) -> list[str]:
    value = f"{number(term['value'])} (assumed)" if term["imputed"] else number(term["value"], 15)
    return [
        variable(term),
        number(term["weight"], digits),
        value,
        number(term["weight"] * term["value"], digits),
    ]


def _points(answer: Json, unsure: bool) -> Iterator[Block]:
    baseline, terms = answer["risk_terms"]["baseline"], answer["risk_terms"]["terms"]
    shown = [term for term in terms[:SHOWN_POINTS] if term["points"]]
    rest = [term for term in terms if term not in shown]
    earned: list[tuple[str, float]] = []
    notes: list[Line] = []
    for term in shown if len(rest) > 1 else terms:
        text = term["text"]
        if term["feature"] is None and len(text) > LONGEST_TERM:
            notes.append(Line(f"Note {len(notes) + 1}: {text.removesuffix('.')}."))
            text = f"see note {len(notes)}"
        earned.append((text, term["points"]))
    if len(rest) > 1:
        idle = all(term.get("imputed") and not term["points"] for term in rest)
        noun = "blanks" if idle else "other terms"
        earned.append((f"{len(rest)} {noun}", sum(term["points"] for term in rest)))
    longest = max((abs(points) for _, points in earned), default=0)
    rows = [[text, signed(points), bar(points, longest)] for text, points in earned]
    total = baseline + sum(points for _, points in earned)
    name = "total so far" if unsure else f"total, a risk of {percent(answer['risk'])}"
    rows = [["baseline", signed(baseline), ""], *rows, [name, signed(total), ""]]
    yield Heading("Points")
    yield Table(["term", "log odds", ""], rows, range(1, 2))
    yield from notes


def _blanks(answer: Json, unsure: bool) -> Iterator[Block]:
    yield Heading("Blanks")
    if not unsure:
        likely = _span(answer["risk_if_known"])
        yield Line(f"Were they all measured, the risk would likely be {likely}.")
    if answer["worth_measuring"]:
        yield Line(f"Most worth measuring: {answer['worth_measuring']}.")
    yield from (
        Caution(found["message"]) for found in answer["warnings"] if found["code"] in OF_BLANKS
    )


def _similar(similar: Json, positive_label: str) -> Iterator[Block]:
    size, positives = similar["size"], similar["positives"]
    yield Heading("Similar patients")
    if not size:
        yield Line("No past patient in the class had a risk near this one.")
        return
    icons = min(size, ICONS)
    filled = round(icons * positives / size)
    filled = min(max(filled, positives > 0), icons - (positives < size))  # some is never none
    risks = f"{percent(similar['lowest_risk'])} to {percent(similar['highest_risk'])}"
    yield Line("●" * filled + "○" * (icons - filled))
    yield Line(
        f"The outcome was {positive_label} for {positives:,} of {count(size, 'past patient')} "
        f"in the class whose own risk was {risks}."
    )


def _class(members: Json, positive_label: str) -> Iterator[Block]:
    same = members["same_side"]
    yield Heading(f"Reference class: {count(members['size'], 'past patient')}")
    yield Line(membership(members))
    yield from (Line(f"{contrast['text']}.") for contrast in members["profile"])
    if not members.get("similar"):
        yield Line(
            f"{same['size']:,} of them get this patient's prediction. "
            f"The outcome was {positive_label} for {same['positives']:,} of those."
        )
    yield Line(
        f"Expected error of the rule on new members: {interval(members['expected_error'])}. "
        "That is about the whole class, not this patient."
    )


def _span(risks: Json) -> str:
    return f"{percent(risks['low'])} to {percent(risks['high'])}"
