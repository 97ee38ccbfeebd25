"""The report's account of the training table: its rows, its patients, and whether they suffice."""

from collections.abc import Collection, Iterator

from refclass.core.present.blocks import Block, Bullets, Line, Note, Section, Strong, Table, Text
from refclass.core.present.disclosure import LEAST, is_small, rare_levels, withheld_by_outcome
from refclass.core.present.figures import Json, count, number, percent
from refclass.core.present.wording import HIDDEN, column_title, gap, gloss, outcome_of

MOST_LEVELS = 12  # of one column; the rarer ones share a line
CRITERIA = {
    "for_shrinkage": "For effects that are at most 10% too large",
    "for_optimism": "For an optimism of at most 0.05 in Nagelkerke’s R²",
    "for_overall_risk": "For the overall risk to within 5 percentage points",
}


def flow_section(table: Json, card: Json) -> Section:
    """card: that of training."""
    used, lacking = table["rows"] or sum(table["cohort"]["rows"]), table["without_outcome"]
    steps = []
    if is_small(lacking):
        steps.append(f"Fewer than {LEAST} of the file’s rows had no outcome, and were left out.")
    elif lacking:
        steps.append(f"Of the file’s {used + lacking:,} rows, {lacking:,} had no outcome.")
    patients = f", of {_patients(table['patients'])}" if table["patients"] else ""
    steps.append(f"{count(used, 'row')} had an outcome{patients}. None was left out for a blank.")
    scored = card["performance"]["rows"] if card["performance"] else used
    part = "They" if used - scored < LEAST else f"{scored:,} of them"
    steps.append(f"{part} were scored while held out, in {count(card['folds'], 'fold')}.")
    return Section("Flow of rows", [Bullets(steps, ordered=True)])


def cohort_section(table: Json, model: Json) -> Section:
    title, totals = "The cohort, by outcome", table["cohort"]["rows"]
    if table["patients"] and not table["rows"] and table["patients"] < sum(totals):
        why = "An earlier release counted this table by rows, and a patient may have several."
        return Section(title, [gap("Not shown.", f"{why} Train it again to have the table.")])
    if any(map(is_small, totals)):
        why = f"Fewer than {LEAST} patients had one of the outcomes."
        return Section(title, [gap("Not shown.", why)])
    columns, rare = {one["name"]: one for one in model["columns"]}, rare_levels(table)
    rows = [
        row
        for found in table["cohort"]["columns"]
        if found["name"] in columns
        for row in _lines(column_title(columns[found["name"]]), found, totals, rare[found["name"]])
    ]
    others = "Not seen to be cases" if model.get("horizon") else "Non-cases"
    sizes = {"All": sum(totals), others: totals[0], "Cases": totals[1]}
    header: list[Text] = ["Predictor", *((name, gloss(_patients(n))) for name, n in sizes.items())]
    how = (
        f"A case is a patient with {outcome_of(model)}. A number has its median and quartiles, and "
        "a level its count and share. This is the table before anything was set aside."
    )
    if table["patients"]:
        how += (
            " Each patient counts once: by their first row with the outcome, or else their first."
        )
    return Section(title, [Note(how), Table(header, rows, range(1, 4), "cohort", "cohort stacked")])


def size_blocks(size: Json, is_rare: bool) -> Iterator[Block]:
    """size: the table beside Riley's criteria. is_rare: whether its rate would count patients."""
    patients, needed = size["patients"], size["needed"]
    if is_rare:
        yield Line(Strong("The sample does not meet Riley’s criteria."))
        return
    verdict = "meets" if patients >= needed else "does not meet"
    yield Line(
        (
            Strong(f"The sample {verdict} Riley’s criteria."),
            f" They ask for {needed:,} patients, and the table has {patients:,}. The model has "
            f"{count(size['parameters'], 'candidate parameter')}, and the outcome’s rate is "
            f"{percent(size['prevalence'])}.",
            " Expect its risks to change noticeably with another sample." * (patients < needed),
        )
    )
    cases = {"At the held-out AUC": size["measured"], "With no prior knowledge": size["cautious"]}
    given = {name: case for name, case in cases.items() if case}
    header: list[Text] = ["Patients needed"]
    header += [
        (name, gloss(f"Cox–Snell R² {case['r_squared']:.3f}")) for name, case in given.items()
    ]
    rows: list[list[Text]] = [
        [
            title,
            *(
                (f"{c[part]:,}", gloss("met" if patients >= c[part] else "not met"))
                for c in given.values()
            ),
        ]
        for part, title in CRITERIA.items()
    ]
    yield Table(header, rows, (1, 2), "sample size")
    yield Note(
        "The criteria are those of Riley and others (2019) for a yes-or-no outcome, applied after "
        "the fact. A number counts as one parameter, and a category as its levels less one. Curves "
        "that bend use more, and censoring loses information, so read the figures as a floor."
    )


def _patients(amount: int) -> str:
    return f"fewer than {LEAST} patients" if is_small(amount) else count(amount, "patient")


def _lines(
    title: str, found: Json, totals: list[int], rare: Collection[str]
) -> Iterator[list[Text]]:
    parts = [*found["levels"].values(), found["missing"]]
    # What is left are the numbers that were measured, or the levels too rare for the model to keep.
    parts.append([totals[side] - sum(part[side] for part in parts) for side in (0, 1)])
    no_size, no_outcome = withheld_by_outcome(parts)

    def line(name: str, places: set[int]) -> list[Text]:
        no, yes = (sum(parts[at][side] for at in places) for side in (0, 1))
        cells = (
            (no + yes, sum(totals), no_size),
            (no, totals[0], no_outcome),
            (yes, totals[1], no_outcome),
        )
        shown = (
            HIDDEN if places & hidden else f"{n:,} ({percent(n / (of or 1), 0)})"
            for n, of, hidden in cells
        )
        return [f"\u2003{name}", *shown]

    yield [
        Strong(title),
        *(map(_quartiles, found["quartiles"]) if found["quartiles"] else [""] * 3),
    ]
    names = list(found["levels"])
    common = sorted(
        (at for at, name in enumerate(names) if name not in rare), key=lambda at: -sum(parts[at])
    )
    named, missing = sorted(common[:MOST_LEVELS]), len(names)
    yield from (line(names[at], {at}) for at in named)
    rest = {at for at, part in enumerate(parts) if any(part)} - {*named, missing}
    if rest and not found["quartiles"]:
        yield line("Other levels", rest)
    if any(found["missing"]):
        yield line("Missing", {missing})


def _quartiles(quartiles: list[float] | None) -> str:
    if quartiles is None:
        return "too few"
    low, middle, high = (number(value, 4 if abs(value) >= 1000 else 3) for value in quartiles)
    return f"{middle} ({low} to {high})"
