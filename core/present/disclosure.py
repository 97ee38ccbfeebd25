"""What the report and a `predict` key may see: nothing that stands for under five patients.

Each function takes the API's values and returns the same shape, less what must be withheld. A
presentation of the result then cannot quote a withheld figure, however it is worded.
"""

import math
import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from itertools import pairwise

from refclass.core.notices import Part
from refclass.core.present.figures import Json

LEAST = 5
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z'])")
_FIGURE = re.compile(r"\d")
_WITHHELD = "Details that might point to a few patients are left out."


def is_small(count: float | None, least: int = LEAST) -> bool:
    return count is not None and 0 < count < least


def withheld(parts: Sequence[Sequence[int]]) -> set[int]:
    """Return which parts of a known total to hide. Each part is its counts, as by outcome.

    A part with a small count is hidden. Subtracting the others from the total gives the hidden
    parts' sum, so the smallest others join them until no such sum is small either. This is
    complementary cell suppression (Cox, 1980).
    """
    hidden = {at for at, counts in enumerate(parts) if any(map(is_small, counts))}
    for at in sorted(range(len(parts)), key=lambda at: sum(parts[at])):
        sums = map(sum, zip(*(parts[one] for one in hidden), strict=True))
        if any(map(is_small, sums)) and any(parts[at]):
            hidden.add(at)
    return hidden


def patients_by_outcome(figures: Json) -> tuple[int, int]:
    """Return how many patients lacked the outcome, and had it. Format 2 only counted their rows."""
    if figures.get("positive_patients") is not None:
        return figures["negative_patients"], figures["positive_patients"]
    share = (figures.get("patients") or figures["rows"]) / figures["rows"]
    counts = figures["rows"] - figures["positives"], figures["positives"]
    negatives, positives = (count and max(1, int(count * share)) for count in counts)
    return negatives, positives


def rare_levels(table: Json | None) -> dict[str, set[str]]:
    """Return each column's levels that few patients have. Their very names could point to them."""
    if table is None:
        return {}
    least = LEAST if table.get("rows") else _rows_of_five(sum(table["cohort"]["rows"]), table)
    return {
        column["name"]: {
            level
            for level, counts in column["levels"].items()
            if (column.get("holders") or {}).get(level, sum(counts)) < least
        }
        for column in table["cohort"]["columns"]
    }


@dataclass(frozen=True)
class Discretion:
    """Rewrites what is said about one table."""

    least: int
    """How many rows five patients have, on average."""
    secret: frozenset[str] = frozenset()
    """Levels that may not be named."""
    no_shares: bool = False
    """Whether an outcome is so rare that a percentage would count its patients."""

    @classmethod
    def about(cls, figures: Json, secret: Collection[str] = ()) -> "Discretion":
        no_shares = any(map(is_small, patients_by_outcome(figures)))
        return cls(_rows_of_five(figures["rows"], figures), frozenset(secret), no_shares)

    def count(self, count: int | None) -> int | None:
        return None if is_small(count, self.least) else count

    def text(self, text: str) -> str:
        """Plain text does not say which of its figures count patients, so none is trusted."""
        sentences = _SENTENCE_END.split(text)
        return " ".join(s for s in sentences if not (_FIGURE.search(s) or self._names_secret(s)))

    def notice(self, notice: Json) -> Json:
        """Return a warning without its small counts, or its pointers to rows."""
        text, parts = notice["message"], [Part(**part) for part in notice.get("parts") or ()]
        has_share = "%" in text and (self.no_shares or any(map(self._is_small, parts)))
        if parts and not has_share and not self._names_secret(text):
            parts = [self._part(part) for part in parts if part.kind != "line"]
            if parts[0].text.startswith("fewer than"):
                parts[0] = replace(parts[0], text=parts[0].text.capitalize())
            text = "".join(part.text for part in parts)
            return notice | {"message": text, "parts": list(map(asdict, parts))}
        if (kept := self.text(text)) != text:
            kind, column = notice.get("code", "difference"), notice.get("feature")
            about = f" about '{column}'" if column else ""
            kept = kept or f"There is a warning{about} ({kind.replace('_', ' ')})."
            kept = f"{kept} {_WITHHELD}"
        return notice | {"message": kept, "parts": []}

    def performance(self, figures: Json) -> Json | None:
        """Return None if an outcome is too rare for figures. Each step of a curve gets five."""
        if any(map(is_small, patients_by_outcome(figures))):
            return None
        least, cases = _rows_of_five(figures["rows"], figures), figures["positives"]
        rest, own = figures["rows"] - cases, replace(self, least=least)

        def alerted(sensitivity: float, false_positive_rate: float) -> int:
            return round(cases * sensitivity + rest * false_positive_rate)

        sensitivity, specificity = figures["sensitivity"], figures["specificity"]
        flagged = 0
        if sensitivity and specificity:
            flagged = alerted(sensitivity["estimate"], 1 - specificity["estimate"])
        sides = {"positive": flagged, "negative": figures["rows"] - flagged}
        bins = [one for one in figures["calibration"]["bins"] if one["rows"] >= least]
        curve = figures.get("decision_curve", ())
        return figures | {
            "calibration": figures["calibration"] | {"bins": bins},
            "roc": own._thinned(figures["roc"], lambda point: alerted(**point), figures["rows"]),
            "decision_curve": own.decisions(curve, figures["rows"], flagged),
            "follow_up": figures.get("follow_up") and own._follow_up(figures["follow_up"]),
            **{f"{s}_predictive_value": None for s, n in sides.items() if is_small(n, least)},
        }

    def decisions(self, curve: Sequence[Json], rows: int, flagged: int = 0) -> list[Json]:
        """flagged: how many the model's own threshold alerts. That stays first, then round ones."""

        def counts(point: Json) -> tuple[int, int]:
            return point["true_positives"], point["false_positives"]

        def worth(point: Json) -> tuple[bool, int]:
            return sum(counts(point)) == flagged, math.gcd(round(1000 * point["threshold"]), 100)

        large = [one for one in curve if not any(is_small(n, self.least) for n in counts(one))]
        kept = self._thinned(sorted(large, key=worth, reverse=True), lambda p: sum(counts(p)), rows)
        return sorted(kept, key=lambda point: point["threshold"])

    def groups(self, groups: Sequence[Json]) -> list[Json]:
        """Return the groups of one table. A hidden one has no figures, and a tiny one no name."""
        counts = [patients_by_outcome(group["performance"]) for group in groups]
        hidden = withheld(counts) | {at for at, pair in enumerate(counts) if not all(pair)}
        return [
            {"level": group["level"] if _patients(group) >= LEAST else None, "performance": None}
            if at in hidden
            else group | {"performance": self.performance(group["performance"])}
            for at, group in enumerate(groups)
        ]

    def measured(self, found: Json) -> Json:
        """Return what a card and an evaluation share: figures, rivals and warnings."""
        own, score = self.performance(found["performance"]), found.get("existing_score")
        baselines = found["baselines"] if own else ()
        return found | {
            "performance": own,
            "baselines": [
                b | {"performance": self.performance(b["performance"])} for b in baselines
            ],
            "existing_score": self._score(score) if own and score else None,
            "warnings": list(map(self.notice, found["warnings"])),
        }

    def _score(self, score: Json) -> Json:
        curves = ("decision_curve", "model_decision_curve")
        thinned = {name: self.decisions(score[name], score["rows"]) for name in curves}
        few = is_small(score["blank"], self.least)
        return score | thinned | ({"rows": None, "blank": None} if few else {})

    def _follow_up(self, found: Json) -> Json:
        at_risk = [
            one | {"at_risk": self.count(one["at_risk"]), "events": None}
            for one in found["at_risk"]
        ]
        events = [one["events"] for one in found["at_risk"]]
        early = [at for at, count in enumerate(events) if is_small(count, self.least)]
        ends = {name: self.count(found[name]) for name in ("events", "competing", "censored")}
        # The numbers at risk would give a hidden count of those who left.
        kept = [one for at, one in enumerate(at_risk) if at not in early]
        if None in ends.values():
            kept = [one | {"at_risk": None} for one in kept]
        return found | ends | {"at_risk": kept}

    def _thinned(
        self, points: Sequence[Json], alerted: Callable[[Json], int], rows: int
    ) -> list[Json]:
        kept, passed = [], {0, rows}
        for point in points:
            here = alerted(point)
            if not any(is_small(abs(here - other), self.least) for other in passed):
                kept.append(point)
                passed.add(here)
        return kept

    def _is_small(self, part: Part) -> bool:
        return part.kind == "count" and is_small(part.value, self.least)

    def _part(self, part: Part) -> Part:
        if not self._is_small(part):
            return part
        return Part("text", f"fewer than {self.least} {part.name or ''}".rstrip())

    def _names_secret(self, text: str) -> bool:
        return any(f"'{level}'" in text for level in self.secret)


def discreet_model(model: Json, table: Json | None) -> Json:
    """Return a version's description. table: its `TrainingTable`, if it kept one."""
    card, rare = model["card"], rare_levels(table)
    care = Discretion.about(card["performance"], set().union(*rare.values()))
    if validation := card.get("validation"):
        groups = care.groups(validation["groups"])
        pairs = zip(validation["groups"], groups, strict=True)
        hidden = {whole["level"] for whole, shown in pairs if not shown["performance"]}
        care = replace(care, secret=care.secret | hidden)
        validation = validation | {"groups": groups, "notes": _notes(care, validation["notes"])}
    screening, revision = card["screening"], card.get("revision")
    card = care.measured(card) | {
        "notes": _notes(care, card["notes"]),
        "validation": None if care.no_shares else validation,
        "column_gains": () if care.no_shares else card.get("column_gains", ()),
        "screening": screening and _screening(screening, care),
        "revision": revision and revision | {"measured_on": care.text(revision["measured_on"])},
    }
    rows = (table and (table.get("rows") or sum(table["cohort"]["rows"]))) or (
        screening or model["card"]["performance"]
    )["rows"]
    columns = [_column(one, rare.get(one["name"], ()), rows, care) for one in model["columns"]]
    if rule := model.get("rule"):
        terms = [
            term for term in rule["terms"] if term["level"] not in rare.get(term["feature"], ())
        ]
        rule = rule if len(terms) == len(rule["terms"]) else None
    return model | {"card": card, "columns": columns, "rule": rule}


def discreet_evaluation(evaluation: Json, table: Json | None) -> Json:
    care = Discretion.about(evaluation["performance"], set().union(*rare_levels(table).values()))
    groups = []
    for by in dict.fromkeys(group.get("by") for group in evaluation["groups"]):
        own = [group for group in evaluation["groups"] if group.get("by") == by]
        groups += [group | {"by": by} for group in care.groups(own)]
    differences, comparison = evaluation.get("differences"), evaluation.get("comparison")
    return care.measured(evaluation) | {
        "groups": groups,
        "differences": differences and list(map(care.notice, differences)),
        "comparison": comparison if comparison and care.performance(comparison["other"]) else None,
        "recalibrated_curve": [],
    }


def discreet_findings(findings: Json, care: Discretion) -> Json:
    def shown(found: Json) -> Json:
        if is_small(found["rows"], care.least):
            where = f" in '{found['column']}'" if found["column"] else ""
            kind = found["code"].replace("_", " ")
            text = f"A finding{where} ({kind}) concerns fewer than {care.least} rows."
            return found | {"message": text, "parts": [], "picture": None}
        return care.notice(found | {"feature": found["column"]}) | {"picture": None}

    return findings | {"items": list(map(shown, findings["items"]))}


def discreet_chart(chart: Json) -> Json:
    """The risk at each total is the chart's own, and counts nobody."""
    totals, figures = chart["totals"], chart["performance"]
    if all(one["size"] is not None for one in totals):
        hidden = withheld([(one["size"] - one["positives"], one["positives"]) for one in totals])
        nobody = dict.fromkeys(("size", "positives", "rate"))
        totals = [
            one | {"censored": None} | (nobody if at in hidden else {})
            for at, one in enumerate(totals)
        ]
    figures = figures and Discretion.about(figures).performance(figures)
    return chart | {"totals": totals, "performance": figures}


def discreet_curves(
    curves: Sequence[Json], table: Json | None, within: float = math.inf
) -> list[Json]:
    """Return curves without rare levels, and read at round numbers: a knot is a patient's value.

    within: how many points a curve may then be off. The numbers are as round as that allows.
    """
    rare = rare_levels(table)
    cohort = table["cohort"] if table else {"rows": (), "columns": ()}
    seldom = {
        c["name"] for c in cohort["columns"] if sum(cohort["rows"]) - sum(c["missing"]) < LEAST
    }
    shown = []
    for curve in curves:
        secret = rare.get(curve["feature"], ())
        if curve["type"] != "number":
            named = [point for point in curve["points"] if point["value"] not in secret]
            shown.append(curve | {"points": named})
        elif secret or curve["feature"] in seldom:
            shown.append(curve | {"points": []})
        else:
            tries = (_with_round_knots(curve, 3**finer) for finer in range(12))
            shown.append(next((one for one in tries if _distance(one, curve) <= within), curve))
    return shown


def _rows_of_five(rows: int, counted: Json) -> int:
    return math.ceil(LEAST * rows / (counted.get("patients") or rows))


def _patients(group: Json) -> int:
    return int(group["performance"].get("patients") or group["performance"]["rows"])


def _notes(care: Discretion, notes: Sequence[str]) -> list[str]:
    return list(filter(None, map(care.text, notes)))


def _screening(report: Json, care: Discretion) -> Json | None:
    """Its counts add up, so one that is small takes them all with it."""
    counts = [count or 0 for name, count in report.items() if name.startswith("rows_")]
    gaps = (abs(one - other) for one in counts for other in (0, *counts))
    if any(is_small(gap, care.least) for gap in gaps):
        return None
    named = [one for one in report.get("set_aside", ()) if one["rows"] >= care.least]
    return report | {"by_group": [], "set_aside": named}


def _column(column: Json, rare: Collection[str], rows: int, care: Discretion) -> Json:
    shown = column | {"levels": [level for level in column["levels"] if level not in rare]}
    blanks = round(column["missing_share"] * rows)
    if is_small(blanks, care.least):
        return shown | {"missing_share": 0.0}
    if is_small(rows - blanks, care.least):
        return shown | {"missing_share": 1.0, "low": None, "high": None}
    return shown


def _with_round_knots(curve: Json, fineness: int) -> Json:
    knots = [Decimal(str(point["value"])) for point in curve["points"]]
    gaps = [after - before for before, after in pairwise(knots)] or [abs(knots[0]) or Decimal(1)]
    rounded = set()
    for index, knot in enumerate(knots):
        widest = max(gaps[max(index - 1, 0) : index + 1]) / fineness
        power = Decimal(10) ** widest.adjusted()
        step = next(factor * power for factor in (5, 2, 1) if factor * power <= widest)
        way = {0: ROUND_FLOOR, len(knots) - 1: ROUND_CEILING}.get(index, ROUND_HALF_EVEN)
        rounded.add(float((knot / step).to_integral_value(way) * step))
    points = [
        {"value": value} | {part: _read(curve, value, part) for part in ("points", "low", "high")}
        for value in sorted(rounded)
    ]
    return curve | {"points": points}


def _distance(rounded: Json, curve: Json) -> float:
    return float(max(abs(_read(rounded, at["value"]) - at["points"]) for at in curve["points"]))


def _read(curve: Json, value: float, part: str = "points") -> float:
    knots = curve["points"]
    if len(knots) == 1:
        return float(knots[0][part])
    after = bisect_right(knots, value, 1, len(knots) - 1, key=lambda knot: knot["value"])
    left, right = knots[after - 1], knots[after]
    share = (value - left["value"]) / (right["value"] - left["value"])
    share = min(max(share, 0), 1) if curve["flat_beyond"] else share
    return float(left[part] + share * (right[part] - left[part]))
