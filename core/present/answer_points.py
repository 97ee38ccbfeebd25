"""How one patient's values add up to the risk, and where the answer would change."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from refclass.core.present.answer_pictures import Lanes
from refclass.core.present.blocks import Block, Line, Note, Number, Section, Strong, Table, Text
from refclass.core.present.figures import Json, count, signed
from refclass.core.present.naming import risk_text, threshold_text

SHOWN_STEPS = 7  # with the rule's own, which are always shown; the others share one row
NEGLIGIBLE = 0.005
LONGEST_TERM = 60  # characters; a sub-population's sentence goes under the table


@dataclass(frozen=True)
class _Step:
    name: str
    points: float
    is_in_rule: bool = False


def risk_of(log_odds: float) -> float:
    """Far out, the risk stops just short of certainty."""
    return 1 / (1 + math.exp(-min(max(log_odds, -30), 30)))


def points_section(answer: Json, with_risks: bool = True) -> list[Block]:
    if not answer.get("risk_terms"):
        return []
    terms = answer["risk_terms"]["terms"]
    has_rule = with_risks and answer["reference_class"]
    in_rule = {term["feature"] for term in answer["rule"]["terms"] if has_rule and term["weight"]}
    steps: list[_Step] = []
    notes: list[Block] = []
    for term in terms:
        name = term["text"]
        if term["feature"] is None and len(name) > LONGEST_TERM:
            notes.append(Note(f"Note {len(notes) + 1}: {name.removesuffix('.')}."))
            name = f"see note {len(notes)}"
        if term["points"] or not term["imputed"]:
            steps.append(_Step(name, term["points"], term["feature"] in in_rule))
    idle = f" {count(len(terms) - len(steps), 'blank')} earned none." * (len(terms) > len(steps))
    notes.append(Note(f"Points are log odds: +0.7 doubles the odds.{idle}"))
    blocks = [_waterfall(answer, steps, with_risks), *notes]
    if with_risks and (tips := answer.get("tipping_points")):
        places = [(", or at " * bool(at), Strong(tip["text"])) for at, tip in enumerate(tips)]
        blocks.append(
            Line(("With all else as it is, the answer would change at ", *places, "."), "tips")
        )
    return [Section("How the risk adds up", blocks, kind="points")]


def _waterfall(answer: Json, steps: Sequence[_Step], with_risks: bool) -> Table:
    """Each bar starts where the last one ended."""
    baseline, limit = answer["risk_terms"]["baseline"], answer["decision_threshold"]
    steps = _gathered(steps)
    sums = list(accumulate((step.points for step in steps), initial=baseline))
    lanes = Lanes(sums, math.log(limit / (1 - limit)))
    rows: list[list[Text]] = [["Baseline", _points(baseline), lanes.stop(baseline)]]
    for step, before in zip(steps, sums, strict=False):
        name = Strong(step.name) if step.is_in_rule else step.name
        rows.append([name, _points(step.points), lanes.step(before, step.points)])
    total = "This patient" if with_risks else "Total so far"
    rows.append([total, _points(sums[-1]), lanes.stop(sums[-1])])
    header: list[Text] = ["Term", "Points", lanes.heading(threshold_text(limit))]
    if with_risks:
        header.append("Risk")
        risks = [*map(risk_of, sums[:-1]), answer["risk"], answer["risk"]]
        for row, risk in zip(rows, risks, strict=True):
            row.append(Number(risk_text(risk, limit), risk))
    return Table(header, rows, (1, 3), "Points", "summed.waterfall")


def _gathered(steps: Sequence[_Step]) -> Sequence[_Step]:
    shown: list[_Step] = []
    rest: list[_Step] = []
    for rank, step in enumerate(steps):
        is_large = rank < SHOWN_STEPS and abs(step.points) >= NEGLIGIBLE
        (shown if is_large or step.is_in_rule else rest).append(step)
    others = _Step(f"{len(rest)} smaller terms", sum(step.points for step in rest))
    return steps if len(rest) < 2 else [*shown, others]


def _points(points: float) -> Number:
    return Number(signed(points), points)
