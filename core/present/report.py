"""A version's report for a governance committee: one HTML file, in the order of TRIPOD+AI.

It is written only from what `disclosure` lets through, so no part can quote what another hides.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from html import escape

from refclass.core.notices import Part
from refclass.core.present import card as cards
from refclass.core.present import disclosure
from refclass.core.present.blocks import (
    Aside,
    Block,
    Bullets,
    Facts,
    Group,
    Line,
    Note,
    Section,
    Table,
    Text,
    said,
)
from refclass.core.present.chart import chart_blocks
from refclass.core.present.cohort import cohort_section, flow_section, size_blocks
from refclass.core.present.curves import WITHIN, curves_section, formula_blocks
from refclass.core.present.decisions import PATIENTS, worth
from refclass.core.present.disclosure import LEAST
from refclass.core.present.evaluation import evaluation_blocks, evaluations_table
from refclass.core.present.figures import Json, count, interval
from refclass.core.present.findings import UNAUDITED, findings_section, screening_section
from refclass.core.present.layout import elements, stylesheet
from refclass.core.present.markup import el, html_of
from refclass.core.present.naming import threshold_text
from refclass.core.present.performance import MEASURES, estimate, groups_blocks
from refclass.core.present.wording import (
    OPTIONS,
    by_when,
    day,
    gap,
    hundredths,
    outcome_of,
    rate_of,
)

POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
MOST_CURVES = 24  # as pictures; the whole model has them all as numbers
STATED = {
    "intended_use": ("Intended use", "Who uses the risk, at which moment, and for which decision?"),
    "population": ("Population", "Which patients is it meant for, and which not?"),
    "outcome": ("Outcome", "How is it defined, over what time, and how was it established?"),
    "data_source": ("Source of the data", "Where and when were the rows collected, and of whom?"),
    "limitations": (
        "Known limitations",
        "What limits it, and which groups do the data serve badly?",
    ),
    "oversight": (
        "Approval, funding and responsibility",
        "Who approved and funded the work, were patients involved, and who answers for the model?",
    ),
}
ESSENTIAL = ("intended_use", "population", "outcome")
# Warnings that only say how the table was read. They go with the data, and not in the summary.
OF_READING = ("grouped_by_patient", "rows_without_outcome", "rare_levels", "levels_merged")
ALWAYS = (
    "The points describe associations in past patients, and not the effect of a treatment. The "
    "figures hold for patients like those that they were measured on. No figure here shows that "
    "using the model improves care. The software cannot tell whether each predictor is known at "
    "the moment of prediction."
)


@dataclass(frozen=True)
class Evaluated:
    result: Json | None
    """None if its files are damaged."""
    run: str = ""
    """When it was run, and by whom."""
    other_version: int | None = None
    """The version that it is of, if that is not the report's."""

    @property
    def is_independent(self) -> bool:
        """Whether its table had no part in training or revising the version."""
        return bool(
            self.result and all(w["code"] != "training_data" for w in self.result["warnings"])
        )


@dataclass(frozen=True)
class Dossier:
    """What is known of a version beyond the model itself."""

    title: str
    written: datetime
    release: str
    standing: str = ""
    """When it was made, and whether it is live."""
    statement: Json | None = None
    evaluations: Sequence[Evaluated] = ()
    history: Sequence[Json] = ()
    """The oldest first."""


@dataclass(frozen=True)
class Subject:
    """A version, in the API's values. A part is None where it was not kept."""

    model: Json
    trained: Json
    """The same, unless the version is revised: then that of the version that was trained."""
    size: Json
    table: Json | None
    findings: Json | None
    curves: Sequence[Json]
    formula: Json | None
    chart: Json | None
    strata: dict[str, Sequence[Json]]
    """The card's figures for each level, by column."""


def report_html(subject: Subject, dossier: Dossier) -> str:
    subject, dossier = _discreet(subject, dossier)
    stated = dossier.statement or {}
    chart = subject.chart and chart_blocks(subject.chart, subject.model, stated.get("population"))
    formula = subject.formula and formula_blocks(subject.formula, subject.model)
    no_formula = gap("Not available.", "Its risk is no sum of points.")
    chapters: list[tuple[str, str, Iterable[Block]]] = [
        ("Summary", "1, 2", _summary(subject, dossier)),
        ("Use, population and outcome", "3–8", _use(dossier)),
        ("The training data", "7, 9, 11, 20", _data(subject)),
        ("Sample size", "10, 21", size_blocks(subject.size, _is_rare(subject))),
        ("The model", "12–15, 22", _model(subject)),
        ("Performance", "14, 23, 24", _performance(subject)),
        ("Evaluations on other tables", "16, 20, 23", _evaluations(subject, dossier)),
        ("Limitations and oversight", "17–19, 25–27", _limits(stated)),
        ("Record", "18, 22", _record(subject, dossier)),
        ("The whole model", "22", formula or [no_formula]),
    ]
    blocks: list[Block] = [
        Section((f"{place}. {title} ", Aside(f"TRIPOD+AI {items}")), list(inside))
        for place, (title, items, inside) in enumerate(chapters, 1)
    ]
    if chart:
        blocks.append(Section(f"Points chart of {dossier.title}", chart, kind="own-sheet"))
    return _document(blocks, dossier)


def _discreet(subject: Subject, dossier: Dossier) -> tuple[Subject, Dossier]:
    table, findings, formula = subject.table, subject.findings, subject.formula
    care = disclosure.discretion(subject.trained["card"]["performance"], table)
    whole = subject.model["card"]["performance"]
    subject = replace(
        subject,
        model=disclosure.discreet_model(subject.model, table),
        trained=disclosure.discreet_model(subject.trained, table),
        findings=findings and disclosure.discreet_findings(findings, care),
        curves=disclosure.discreet_curves(subject.curves[:MOST_CURVES], table, 10 * WITHIN),
        formula=formula
        and formula | {"curves": disclosure.discreet_curves(formula["curves"], table, WITHIN)},
        strata={name: care.groups(groups, whole) for name, groups in subject.strata.items()},
    )
    evaluations = [
        replace(one, result=one.result and disclosure.discreet_evaluation(one.result, table))
        for one in dossier.evaluations
    ]
    return subject, replace(dossier, evaluations=evaluations)


def _is_rare(subject: Subject) -> bool:
    counted = subject.table["cohort"]["rows"] if subject.table else ()
    return not subject.trained["card"]["performance"] or any(map(disclosure.is_small, counted))


def _summary(subject: Subject, dossier: Dossier) -> Iterator[Block]:
    model, figures = subject.model, subject.model["card"]["performance"]
    own = [one for one in dossier.evaluations if not one.other_version]
    yield cards.purpose(model)
    if figures:
        keys = ("auc", "slope", "sensitivity", "specificity")
        yield cards.measured_on(model)
        yield Facts([(MEASURES[key].name, estimate(figures, key)) for key in keys], "tiles")
    if figures and figures["sensitivity"] and figures["specificity"]:
        cases = round(PATIENTS * rate_of(figures))
        caught = round(cases * figures["sensitivity"]["estimate"])
        needless = round((PATIENTS - cases) * (1 - figures["specificity"]["estimate"]))
        yield Line(
            f"Among {PATIENTS:,} such patients, about {cases} are cases{by_when(figures)}. It "
            f"alerts on {caught + needless}: it catches {caught} of the cases, misses "
            f"{cases - caught}, and raises {needless} false alerts."
        )
    if score := model["card"]["existing_score"]:
        yield Line(score["verdict"])
    tested = [one.result["performance"] for one in own if one.result and one.is_independent]
    if aucs := [interval(one["auc"], hundredths) for one in tested if one and one["auc"]]:
        yield Line(f"On other data its AUC was {'; '.join(aucs)} (section 7).")
    if concerns := list(_concerns(subject, dossier.statement or {}, own)):
        yield Section("For the committee’s attention", [Bullets(concerns)], kind="alarm")
    yield Note(
        "Ranges are 95% intervals. This report holds no patient’s row. A count of fewer than "
        f"{LEAST} patients is hidden, and so are the counts that would give it away. "
        "Rates of the model’s errors are given in full, however few the errors."
    )


def _concerns(subject: Subject, stated: Json, evaluations: Sequence[Evaluated]) -> Iterator[Text]:
    if unstated := [STATED[part][0].lower() for part in ESSENTIAL if not stated.get(part)]:
        yield f"The owners have not stated: {', '.join(unstated)} (section 2)."
    if found := subject.findings and subject.findings["items"]:
        yield f"The audit found {count(len(found), 'likely accident')} in the table (section 3)."
    if subject.size["patients"] < subject.size["needed"] or _is_rare(subject):
        yield "The sample is smaller than Riley’s criteria ask (section 4)."
    if _has_default_threshold(subject):
        yield (
            "The threshold is the software’s default. It should follow from the harm of a missed "
            "case and of a needless alert (section 5)."
        )
    if not any(one.is_independent for one in evaluations):
        yield "It has not been evaluated on a table that had no part in making it (section 7)."
    for place, one in enumerate(evaluations, 1):
        if one.result and one.result["warnings"]:
            yield f"Evaluation {place} has warnings (section 7)."
    warnings = cards.other_warnings(subject.model["card"], subject.findings)
    yield from (said(one) for one in warnings if one["code"] not in OF_READING)


def _has_default_threshold(subject: Subject) -> bool:
    was_asked = subject.trained["options"].get("decision_threshold")
    return bool(subject.model["decision_threshold"] == 0.5 and not was_asked)


def _stated(statement: Json, *parts: str) -> Iterator[Block]:
    for part in parts:
        title, wanted = STATED[part]
        quoted = [Line(line, "stated") for line in (statement.get(part) or "").splitlines() if line]
        yield Section(title, quoted or [gap("Not stated.", wanted)])


def _use(dossier: Dossier) -> Iterator[Block]:
    yield from _stated(dossier.statement or {}, *ESSENTIAL, "data_source")
    for event in [one for one in dossier.history if one["action"] == "described"][-1:]:
        who = f" by {event['by']}" if event["by"] else ""
        yield Note(
            f"The owners’ own words, last changed on {day(event['at'])}{who}, and unchecked."
        )


def _limits(statement: Json) -> Iterator[Block]:
    yield from _stated(statement, "limitations", "oversight")
    yield Section("What holds for any such model", [Line(ALWAYS)])


def _data(subject: Subject) -> Iterator[Block]:
    if subject.table:
        yield flow_section(subject.table, subject.trained["card"])
        yield cohort_section(subject.table, subject.trained)
    else:
        why = "An earlier release trained this model, and kept no table of its cohort."
        yield gap("Not recorded.", f"{why} Train it again to have one.")
    warnings = subject.model["card"]["warnings"]
    if remarks := [said(one) for one in warnings if one["code"] in OF_READING]:
        yield Section("How the table was read", [Bullets(remarks)])
    yield findings_section(subject.findings) if subject.findings else gap("Not audited.", UNAUDITED)
    if screening := subject.trained["card"]["screening"]:
        yield screening_section(screening)


def _model(subject: Subject) -> Iterator[Block]:
    model, options = subject.model, subject.trained["options"]
    method = "For each patient, it searches for a short linear rule that fits a class like them."
    if subject.curves and subject.curves[0]["flat_beyond"]:
        form = (
            "proportional-odds model of the time to the event"
            if model.get("horizon")
            else "logistic regression"
        )
        method = f"It is a penalised {form}, in which each predictor has a curve of its own."
    elif subject.curves or "sparsity" not in options:
        method = "It is one linear rule, fitted after rows that look wrong were given less weight."
    sentences = [
        method,
        "It was trained by the published algorithm, which is offered for comparison."
        * (options.get("method") == "paper"),
        "It was validated internally by cross-validation.",
        "All rows of one patient were held out together."
        * bool(subject.table and subject.table["patients"]),
    ]
    yield Line(" ".join(filter(None, sentences)))
    revision, threshold = model["card"].get("revision"), model["decision_threshold"]
    origin = "That is the software’s default. " * _has_default_threshold(subject)
    if sensitivity := (revision or options).get("min_sensitivity"):
        origin = f"That was found by asking for a sensitivity of {threshold_text(sensitivity)}. "
    yield Line(
        f"It alerts from a {threshold_text(threshold)} risk of {outcome_of(model)}. "
        + origin
        + worth(threshold)
    )
    if subject.curves:
        yield curves_section(subject.curves, model)


def _performance(subject: Subject) -> Iterator[Block]:
    model, trained, card = subject.model, subject.trained, subject.model["card"]
    revision, figures = card.get("revision"), card["performance"]
    is_local = bool(revision and revision["fingerprint"])
    if revision:
        earlier = threshold_text(trained["decision_threshold"])
        yield Line(
            f"This version was made from version {revision['from_version']} without training "
            f"again. As trained, it alerted from a {earlier} risk of {outcome_of(trained)}."
        )
    if revision and (revision["intercept"], revision["slope"]) != (0, 1):
        yield Line(f"Its log odds are {cards.recalibration(revision)}.")
    if revision and revision["measured_at"] != model["decision_threshold"]:
        yield gap("Not measured at this threshold.", "Evaluate this version on a table.")
    held_out = "held-out rows of the training table"
    yield from cards.figure_sections(model, f"On {'the local table' if is_local else held_out}")
    for name, groups in subject.strata.items() if figures else ():
        yield Section(f"By {name}", list(groups_blocks(name, groups, figures, "All rows")))
    if figures and not subject.strata:
        yield gap("No subgroups.", "Evaluate this version by a column such as sex or site.")
    if is_local:
        yield Section("Before the revision", list(cards.figure_sections(trained, f"On {held_out}")))


def _evaluations(subject: Subject, dossier: Dossier) -> Iterator[Block]:
    own = [one for one in dossier.evaluations if not one.other_version]
    if not own:
        yield gap("None.", "It has not been evaluated on another site’s table, or a later year’s.")
    for place, one in enumerate(own, 1):
        if (result := one.result) is None:
            yield Section(f"Evaluation {place}", [gap("Not readable.", "Its files are damaged.")])
            continue
        file = f" SHA-256 {result['fingerprint']}." if result["fingerprint"] else ""
        title = ": ".join(filter(None, (f"Evaluation {place}", result["filename"])))
        yield Section(title, [Note(one.run + file), *evaluation_blocks(result, subject.model)])
    others: list[tuple[Text, Json]] = [
        (
            f"Version {one.other_version}, on {one.result['filename'] or 'a table'}"
            + " (used in making it)" * (not one.is_independent),
            one.result,
        )
        for one in dossier.evaluations
        if one.other_version and one.result
    ]
    if others:
        yield Section("The model’s other versions", [evaluations_table(others)])


def _record(subject: Subject, dossier: Dossier) -> Iterator[Block]:
    revision = subject.model["card"].get("revision") or {}
    local = dict.fromkeys(
        filter(None, (*revision.get("recalibrated_on", ()), revision.get("fingerprint")))
    )
    declared = (subject.trained["options"].get("columns") or {}).items()
    facts: list[tuple[str, Text]] = [
        *cards.making(subject.trained).pairs,
        *((f"Column {name}", text) for name, said in declared if (text := cards.setting(said))),
        *(("Local table’s SHA-256", fingerprint) for fingerprint in local),
        ("Report written by", f"refclass {dossier.release}, {dossier.written:%Y-%m-%d %H:%M} UTC"),
    ]
    if revision:
        yield Note("These are the options of training. Section 6 says what the revision changed.")
    yield Facts(facts, "record")
    events = [
        [
            f"{one['at']:%Y-%m-%d %H:%M}",
            one["text"],
            one["by"] or "not recorded",
            one["reason"] or "",
        ]
        for one in dossier.history
    ]
    if events:
        yield Section("History", [Table(["When (UTC)", "What", "Who", "Why"], events)])


def _opened(block: Block) -> Block:
    """Paper cannot unfold."""
    if isinstance(block, Section):
        block = replace(block, folded=False)
    if isinstance(block, Section | Group):
        return replace(block, blocks=list(map(_opened, block.blocks)))
    return block


def _for_committee(part: Part) -> str:
    return (
        f"“{OPTIONS[part.name]}”" if part.kind == "option" and part.name in OPTIONS else part.text
    )


def _document(blocks: Sequence[Block], dossier: Dossier) -> str:
    header = el(
        "header",
        el("p.kicker", "Clinical prediction model report"),
        el("h1", dossier.title),
        el("p.hint", f"Written on {day(dossier.written)}. {dossier.standing}"),
    )
    body = el("body.presented", header, el("main", elements(map(_opened, blocks), 2)))
    footer = re.sub(r"[^\w ,]", lambda found: f"\\{ord(found[0]):06x}", dossier.title)
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(dossier.title)}: model report</title>"
        f"<style>{stylesheet()}{stylesheet('report')}"
        f'@page {{ @bottom-left {{ content: "{footer}"; }} }}</style></head>'
        f"{html_of(body, _for_committee)}</html>\n"
    )
