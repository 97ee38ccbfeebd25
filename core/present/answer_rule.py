"""An answer's rule and class, and what happened to the past patients in it."""

from collections.abc import Iterator

from refclass.core.present.answer_pictures import icons
from refclass.core.present.blocks import Block, Group, Line, Note, Section, Strong, Table, Text
from refclass.core.present.figures import Json, count, digits_to_part, number, percent
from refclass.core.present.naming import is_bare, range_text, within

READABLE_TERMS = 5  # a longer sum tells a reader nothing


def is_alert(answer: Json) -> bool:
    return bool(answer["prediction"] == answer["positive_label"])


def title(answer: Json, column: str) -> str:
    return str((answer.get("labels") or {}).get(column, column))


def rule_text(answer: Json) -> str:
    return rule_words(
        answer["rule"]["text"], answer["positive_label"], answer["decision_threshold"]
    )


def rule_words(text: str, label: str, threshold: float) -> str:
    """Format 1's text opens with the label, which only a threshold of 0.5 makes likely."""
    if text.startswith(f"{label} if ") and (threshold != 0.5 or is_bare(label)):
        return f"Alert{text.removeprefix(label)}"
    return text


def membership(condition: Json) -> str:
    """Say who is in a class. Format 1 gives an inequality, and later formats give a phrase."""
    text, terms = str(condition["text"]).removesuffix("."), len(condition["terms"])
    if terms > READABLE_TERMS:
        return f"Membership is decided by a weighted sum of {terms} terms."
    return f"{text}." if text[:1].isalpha() else f"Patients for whom {text}."


def variable(term: Json, name: str | None = None) -> str:
    states = {"level": f" is {term['level']}", "missing": " is missing"}
    return f"{name or term['feature']}{states.get(term['kind'], '')}"


def rule_section(answer: Json) -> Section:
    terms = answer["rule"]["terms"]
    blocks: list[Block] = [Line(f"{rule_text(answer).removesuffix('.')}.", "rule")]
    if all(_is_condition(term) for term in terms):
        blocks += _own_values(answer)
    elif not any(term["weight"] for term in terms):
        blocks = [Line("None of the values given moves the risk, so the rule has no variable.")]
    elif len(terms) <= READABLE_TERMS:
        blocks += _sum(answer)
    else:
        table, verdict = _sum(answer)
        check = Section("The sum, to check by hand", [table], folded=True)
        whose = "the whole class" if answer["reference_class"] else "everyone"
        blocks = [Line(f"One rule holds for {whose}: a sum of {len(terms)} terms."), verdict, check]
    return Section("Rule", blocks)


def class_section(answer: Json) -> Iterator[Block]:
    if not (members := answer["reference_class"]):
        return
    blocks: list[Block] = [Line(membership(members)), Line(record_text(answer), "record")]
    if not all(map(_is_condition, members["terms"])):  # a sum does not say who they are
        blocks[1:1] = [Note(f"{contrast['text']}.") for contrast in members["profile"]]
    error = members["expected_error"]
    low, expected, high = (percent(error[part], 0) for part in ("low", "estimate", "high"))
    # At a low threshold most alerts are meant to be false, so "wrong" would mislead.
    fails = "miss a case or raise a false alert"
    blocks.append(
        Note(
            f"Expect the rule to {fails} in {expected} of new members (95% interval {low} to "
            f"{high}). That is about the whole class, not this patient."
        )
    )
    yield Section(f"Reference class: {count(members['size'], 'past patient')}", blocks)


def record_text(answer: Json) -> Text:
    """Return the rule's two-by-two table in the class as a sentence, this patient's side first."""
    members = answer["reference_class"]
    same, other = members["same_side"], members.get("other_side")
    who = "who meet the rule" if is_alert(answer) else "who do not meet the rule"
    if not same["size"]:
        return "Too few of them are on this patient's side of the rule to give a record."
    if same.get("censored") is not None:
        own = (f"Of the {same['size']:,} {who}, ", *_followed(same, _had(answer)))
        rest = other and other["size"] and _followed(other, "had it")
        return (*own, f" Of the other {other['size']:,}, ", *rest) if rest else own
    own = (
        Strong(f"{same['positives']:,} of the {same['size']:,}"),
        f" {who} {_had(answer)} ({_rate(same)})",
    )
    if other and other["size"]:
        rest = Strong(f"{other['positives']:,} of the other {other['size']:,}")
        return (*own, ", against ", rest, f" ({_rate(other)}).")
    return (
        *own,
        ".",
        " The rule says the same of every member." * (same["size"] == members["size"]),
    )


def sides_pictures(answer: Json) -> list[Block]:
    """Return the two-by-two table as figures: the members on each side, by their outcome."""
    members, holds = answer["reference_class"] or {}, is_alert(answer)
    own, other = members.get("same_side"), members.get("other_side")
    sides = zip(
        ("Meet the rule", "Do not meet it"), (own, other) if holds else (other, own), strict=True
    )
    pictures = [
        icons(
            record,
            f"{name}, as this patient" if record is own else name,
            10,
            "own" * (record is own),
        )
        for name, record in sides
        if record and record["size"] and _is_known(record)
    ]
    return [Group(pictures, "sides")] if pictures else []


def similar_section(answer: Json) -> Iterator[Block]:
    similar = (answer["reference_class"] or {}).get("similar")
    if not (similar and similar["size"]):
        return
    limit = answer["decision_threshold"]
    risks = range_text(similar["lowest_risk"], similar["highest_risk"], limit)
    who = f"Of {count(similar['size'], 'member')} whose own risk was {risks}, "
    text: Text = (who, Strong(f"{similar['positives']:,} {_had(answer)}"), f" ({_rate(similar)}).")
    if similar.get("censored") is not None:
        text = (who, *_followed(similar, _had(answer)))
    drawn = [icons(similar, "Similar patients", 25, "untitled")] if _is_known(similar) else []
    yield Section("Similar patients", [Line(text), *drawn], kind="similar")


def _is_condition(term: Json) -> bool:
    return any(term.get(part) is not None for part in ("low", "high", "levels"))


def _own_values(answer: Json) -> Iterator[Block]:
    texts = {term["feature"]: term["text"] for term in answer["risk_terms"]["terms"]}
    if values := "; ".join(
        dict.fromkeys(texts[t["feature"]] for t in answer["rule"]["terms"] if t["weight"])
    ):
        verdict = Strong("meets it" if is_alert(answer) else "does not meet it")
        yield Line(("This patient ", verdict, f": {values}."))


def _sum(answer: Json) -> list[Block]:
    """Return a weighted sum with this patient's numbers, to be checked by hand."""
    terms, limit = answer["rule"]["terms"], answer["rule"]["threshold"]
    total = sum(term["weight"] * term["value"] for term in terms)
    digits = digits_to_part(total, limit, number, 4)
    rows = [
        [
            variable(term, title(answer, term["feature"])),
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


def _had(answer: Json) -> str:
    horizon = answer.get("horizon")
    return (
        "had the outcome"
        if horizon is None
        else f"had the event {within(horizon, answer['time_unit'])}"
    )


def _is_known(record: Json) -> bool:
    return record.get("rate") is not None or record.get("censored") is None


def _rate(record: Json) -> str:
    share, rate = record["positives"] / record["size"], record.get("rate")
    if rate is None or percent(rate, 0) == percent(share, 0):
        return percent(share, 0)
    return f"{percent(rate, 0)} once weighted"


def _followed(record: Json, had: str) -> tuple[Text, ...]:
    """With censoring, the events over the size would be too low."""
    left = f" and {record['censored']:,} left follow-up sooner" if record["censored"] else ""
    events = f"{record['positives']:,} {had}{left}"
    if record["rate"] is None:
        return (f"{events}, which leaves too few to give a risk.",)
    return f"{events}: ", Strong(f"a risk of {percent(record['rate'], 0)}"), "."
