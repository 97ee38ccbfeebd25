"""One patient's answer, in words and in sums that can be checked by hand."""

from refclass.app.cli.figures import count, digits_to_part, interval, number, percent, version_name
from refclass.app.cli.terminal import Json, heading, say, say_warning, table

READABLE_TERMS = 5  # a longer sum tells a reader nothing


def show_answer(answer: Json) -> None:
    risk, threshold = answer["risk"], answer["decision_threshold"]
    decimals = digits_to_part(risk, threshold, percent, 1)
    say(f"Prediction: {answer['prediction']}", "bold")
    say(
        f"Risk: {percent(risk, decimals)} that this patient's outcome is "
        f"{answer['positive_label']}. "
        f"The decision threshold of {version_name(answer['model'])} is "
        f"{percent(threshold, decimals)}."
    )
    for warning in answer["warnings"]:
        say_warning(warning["message"])
    _show_rule(answer)
    if answer["reference_class"]:
        _show_class(answer["reference_class"], answer["positive_label"])


def definition(condition: Json) -> str:
    terms = len(condition["terms"])
    if terms <= READABLE_TERMS:
        return str(condition["text"])
    return f"a weighted sum of {terms} terms, which --json gives"


def _show_rule(answer: Json) -> None:
    rule = answer["rule"]
    terms = rule["terms"]
    total = sum(term["weight"] * term["value"] for term in terms)
    digits = digits_to_part(total, rule["threshold"], number, 4)
    header = ["variable", "weight", "× value", "= term"]
    heading("Rule")
    if len(terms) <= READABLE_TERMS:
        say(rule["text"], indent=2)
        say()
        table(header, (_term_row(term, digits) for term in terms), range(1, 4))
    else:
        say(f"{answer['positive_label']} if these terms' sum reaches the threshold.", indent=2)
        say("A term's effect is how far it moves the sum from a typical patient's.", indent=2)
        say()
        ranked = sorted(terms, key=lambda term: -abs(term["contribution"]))
        rows = ([*_term_row(term, digits), f"{term['contribution']:+z.2f}"] for term in ranked)
        table([*header, "effect"], rows, range(1, 5))
    holds = answer["prediction"] == answer["positive_label"]
    verdict = "reaches {}, so the rule holds" if holds else "is below {}, so the rule does not hold"
    verdict = verdict.format(number(rule["threshold"], digits))
    say(f"The sum, {number(total, digits)}, {verdict}.", indent=2)


def _term_row(term: Json, digits: int) -> list[str]:
    states = {"level": f" is {term['level']}", "missing": " is missing"}
    value = f"{number(term['value'])} (assumed)" if term["imputed"] else number(term["value"], 15)
    return [
        term["feature"] + states.get(term["kind"], ""),
        number(term["weight"], digits),
        value,
        number(term["weight"] * term["value"], digits),
    ]


def _show_class(members: Json, positive_label: str) -> None:
    same = members["same_side"]
    heading(f"Reference class: {count(members['size'], 'past patient')}")
    for contrast in members["profile"]:
        say(f"{contrast['text']}.", indent=2)
    say(f"Membership: {definition(members)}.", indent=2)
    say()
    say(
        f"{same['size']:,} of them get this patient's prediction. "
        f"The outcome was {positive_label} for {same['positives']:,} of those.",
        indent=2,
    )
    say(
        f"Expected error of the rule on new members: {interval(members['expected_error'])}. "
        "That is about the whole class, not this patient.",
        indent=2,
    )
