"""An answer's rule and class, and what happened to the past patients in it."""

from collections.abc import Iterator

from refclass.core.present.answer_pictures import icons
from refclass.core.present.blocks import Block, Group, Line, Note, Section, Strong, Table, Text
from refclass.core.present.figures import Json, count, digits_to_part, number, percent
from refclass.core.present.naming import range_text, within

READABLE_TERMS = 5  # a longer sum tells a reader nothing


def is_alert(answer: Json) -> bool:
    return bool(answer["prediction"] == answer["positive_label"])


def title(answer: Json, column: str) -> str:
    return str((answer.get("labels") or {}).get(column, column))


def membership(condition: Json) -> str:
    """Say who is in a class. Format 1 gives an inequality, and later formats give a phrase."""
    text, terms = str(condition["text"]).removesuffix("."), len(condition["terms"])
    if terms > READABLE_TERMS:
        return f"Membership is decided by a weighted sum of {terms} terms."
    return f"{text}." if text[:1].isalpha() else f"Patients for whom {text}."


def rule_section(answer: Json) -> Section:
    terms = answer["rule"]["terms"]
    blocks: list[Block] = [Line(f"{answer['rule']['text']}.", "rule")]
    if not _has_rule(answer):
        if answer["rule_reaches_threshold"]:  # else its text says why there is none
            blocks = [Line("None of the values given moves the risk, so there is no rule.")]
    elif all(map(_is_condition, terms)):
        blocks.append(_deciding_values(answer))
    elif len(terms) <= READABLE_TERMS:
        blocks += _sum(answer)
    else:
        table, verdict = _sum(answer)
        check = Section("The sum, to check by hand", [table], folded=bool(answer["risk_terms"]))
        whose = "the whole class" if answer["reference_class"] else "everyone"
        blocks = [Line(f"One rule holds for {whose}: a sum of {len(terms)} terms."), verdict, check]
    return Section("Rule", blocks)


def class_section(answer: Json) -> Iterator[Block]:
    if not (members := answer["reference_class"]):
        return
    blocks: list[Block] = [Line(membership(members)), Line(record_text(answer), "record")]
    if not all(map(_is_condition, members["terms"])):  # a sum does not say who they are
        blocks[1:1] = [Note(f"{contrast['text']}.") for contrast in members["profile"]]
    if answer["rule_reaches_threshold"]:
        error = members["expected_error"]
        low, expected, high = (percent(error[part], 0) for part in ("low", "estimate", "high"))
        # At a low threshold most alerts are meant to be false, so "wrong" would mislead.
        fails = f"miss a case or raise a false alert in {expected} (95% interval {low} to {high})"
        blocks.append(Note(f"Among all new members of the class, expect the rule to {fails}."))
    yield Section(f"Reference class: {count(members['size'], 'past patient')}", blocks)


def record_text(answer: Json) -> Text:
    """Return the rule's two-by-two table in the class as a sentence, this patient's side first."""
    same, other = (answer["reference_class"][side] for side in ("same_side", "other_side"))
    if not same["size"]:
        return "Too few of them are on one side of the rule to give a record."
    who = f" who {'meet' if is_alert(answer) else 'do not meet'} {_it(answer)}" * _has_rule(answer)
    own = _happened(same, f"the {same['size']:,}{who}", _had(answer))
    if other["size"]:
        return own, " ", _happened(other, f"the other {other['size']:,}", "did")
    return own, " The rule says the same of every member." * _has_rule(answer)


def sides_pictures(answer: Json) -> list[Block]:
    """Return the two-by-two table as figures: the members on each side, by their outcome."""
    if not (answer["reference_class"] and _has_rule(answer)):
        return []
    pictures = []
    for meets, name in (True, f"Meet {_it(answer)}"), (False, "Do not meet it"):
        is_own = meets == is_alert(answer)
        record = answer["reference_class"]["same_side" if is_own else "other_side"]
        if record and record["rate"] is not None:
            pictures.append(icons(record, name + ", as this patient" * is_own, 10, "own" * is_own))
    return [Group(pictures, "sides")] if pictures else []


def similar_section(answer: Json) -> Iterator[Block]:
    similar = (answer["reference_class"] or {}).get("similar")
    if not (similar and similar["size"]):
        return
    limit = answer["decision_threshold"]
    # The ends are rounded outward, but nobody's risk is nil or certain.
    risks = range_text(
        max(similar["lowest_risk"], 1e-9), min(similar["highest_risk"], 1 - 1e-9), limit
    )
    who = f"the {similar['size']:,} members whose own risk was {risks}"
    blocks: list[Block] = [Line(_happened(similar, who, _had(answer)))]
    if similar["rate"] is not None:
        blocks.append(icons(similar, "Similar patients", 25, "untitled"))
    yield Section("Similar patients", blocks, kind="similar")


def _has_rule(answer: Json) -> bool:
    return any(term["weight"] for term in answer["rule"]["terms"])


def _it(answer: Json) -> str:
    """Where no short rule reaches the threshold, the conditions are not called one."""
    return "the rule" if answer["rule_reaches_threshold"] else "that condition"


def _is_condition(term: Json) -> bool:
    return any(term.get(part) is not None for part in ("low", "high", "levels"))


def _deciding_values(answer: Json) -> Line:
    """Name the conditions that are met if the rule is, and otherwise those that are not."""
    texts = {term["feature"]: term["text"] for term in answer["risk_terms"]["terms"]}
    deciding = (t for t in answer["rule"]["terms"] if bool(t["value"]) == is_alert(answer))
    verdict = Strong(f"{'meets' if is_alert(answer) else 'does not meet'} {_it(answer)}")
    return Line(
        ("This patient ", verdict, f": {'; '.join(texts[t['feature']] for t in deciding)}.")
    )


def _sum(answer: Json) -> list[Block]:
    """Return a weighted sum with this patient's numbers, to be checked by hand."""
    terms, limit = answer["rule"]["terms"], answer["rule"]["threshold"]
    if len(terms) > READABLE_TERMS:  # what sets this patient apart comes first
        terms = sorted(terms, key=lambda term: -abs(term["contribution"]))
    total = sum(term["weight"] * term["value"] for term in terms)
    digits = digits_to_part(total, limit, number, 4)
    rows = [
        [
            title(answer, term["feature"]) + _state(term),
            f"{number(term['value'])} (assumed)" if term["imputed"] else number(term["value"], 7),
            number(term["weight"], digits),
            number(term["weight"] * term["value"], digits),
        ]
        for term in terms
    ]
    side, verdict = ("reaches", "meets") if is_alert(answer) else ("is below", "does not meet")
    words = f"The sum, {number(total, digits)}, {side} {number(limit, digits)}, so this patient "
    return [
        Table(["Variable", "Value", "× Weight", "= Term"], rows, range(1, 4), "The rule's sum"),
        Line((words, Strong(f"{verdict} the rule"), ".")),
    ]


def _state(term: Json) -> str:
    return {"level": f" is {term['level']}", "missing": " is missing"}.get(term["kind"], "")


def _had(answer: Json) -> str:
    if answer["horizon"] is None:
        return "had the outcome"
    return f"had the event {within(answer['horizon'], answer['time_unit'])}"


def _happened(record: Json, who: str, had: str) -> Text:
    """With weights or censoring, the rate is not the events over the size."""
    events = f"Of {who}, ", Strong(f"{record['positives']:,}"), f" {had}"
    left = f" and {record['censored']:,} left follow-up sooner" if record["censored"] else ""
    if record["rate"] is None:
        return events, f"{left}, which leaves too few to give a risk."
    rate = Strong(percent(record["rate"], 0))
    if left:
        return events, f"{left}: a risk of ", rate, "."
    is_weighted = abs(record["rate"] * record["size"] - record["positives"]) >= 0.5
    return events, " (", rate, " once weighted" * is_weighted, ")."
