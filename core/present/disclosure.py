"""What the report and a `predict` key may see: nothing that stands for under five patients.

Each function takes the API's values and returns the same shape, less what must be withheld. A
presentation of the result then cannot quote a withheld figure, however it is worded.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from itertools import groupby, pairwise
from operator import itemgetter

from refclass.core.notices import Message, Part
from refclass.core.present.figures import Json

LEAST = 5
# These warnings quote only figures that the card or the evaluation has too.
OF_FIGURES = ("worse_than_card", "miscalibrated", "worse_in_group", "few_outcomes")


def is_small(count: float | None, least: int = LEAST) -> bool:
    return count is not None and 0 < count < least


def withheld(parts: Sequence[Sequence[int]], least: int = LEAST) -> set[int]:
    """Return which parts of a known total to hide. Each part is its counts, as by outcome.

    A part with a small count is hidden. Subtracting the others from the total gives the hidden
    parts' sum, so the smallest others join them until no such sum is small either. This is
    complementary cell suppression (Cox, 1980).
    """
    hidden = {at for at, part in enumerate(parts) if any(is_small(n, least) for n in part)}
    for at in sorted(range(len(parts)), key=lambda at: sum(parts[at])):
        sums = map(sum, zip(*(parts[one] for one in hidden), strict=True))
        if any(is_small(n, least) for n in sums) and any(parts[at]):
            hidden.add(at)
    return hidden


def withheld_by_outcome(parts: Sequence[Sequence[int]]) -> tuple[set[int], set[int]]:
    """Return the parts whose size is hidden, and those whose counts by outcome are."""
    no_size = withheld([(sum(part),) for part in parts])
    return no_size, withheld(parts) | no_size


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
    least = LEAST if table["rows"] else _rows_of_five(sum(table["cohort"]["rows"]), table)
    return {
        column["name"]: {
            level
            for level, counts in column["levels"].items()
            if (column["holders"] or {}).get(level, sum(counts)) < least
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

    def is_few(self, rows: float | None) -> bool:
        return is_small(rows, self.least)

    def notes(self, notes: Sequence[str]) -> list[str]:
        """Plain text does not say which of its figures count patients, so none is trusted."""
        return [note for note in notes if not (_has_figure(note) or self._names_secret(note))]

    def notice(self, notice: Json) -> Json:
        """Return a warning without its small counts, or its pointers to rows."""
        parts = [Part(**part) for part in notice.get("parts") or ()]
        code, text = notice.get("code", "difference"), notice["message"]
        few = [part for part in parts if part.kind == "count" and self.is_few(part.value)]
        words = "".join(part.text for part in parts if part.kind == "text") if parts else text
        trusted = (parts or code in OF_FIGURES) and not (self.no_shares or (few and "%" in words))
        if self._names_secret(text) or (_has_figure(words) and not trusted):
            column = notice.get("feature") or notice.get("column")
            return notice | {"message": _without_details(code, column), "parts": []}
        parts = [
            Part("text", f"{'fewer' if at else 'Fewer'} than {self.least} {part.name}".rstrip())
            if part in few
            else part
            for at, part in enumerate(parts)
            if part.kind != "line"
        ]
        return notice | {"message": str(Message.of(parts)) or text, "parts": [*map(asdict, parts)]}

    def performance(self, figures: Json) -> Json | None:
        """Return None if an outcome is too rare for figures. Each step of a curve gets five."""
        own, rows, cases = self.about(figures), figures["rows"], figures["positives"]
        if own.no_shares:
            return None

        def alerted(sensitivity: float, false_positive_rate: float) -> int:
            return round(cases * sensitivity + (rows - cases) * false_positive_rate)

        caught, cleared = figures["sensitivity"], figures["specificity"]
        flagged = alerted(caught["estimate"], 1 - cleared["estimate"]) if caught and cleared else 0
        sides = {"positive_predictive_value": flagged, "negative_predictive_value": rows - flagged}
        bins = figures["calibration"]["bins"]
        hidden = withheld([(one["rows"],) for one in bins], own.least)
        bins = [one for at, one in enumerate(bins) if at not in hidden]
        return figures | {
            "calibration": figures["calibration"] | {"bins": bins},
            "roc": own._thinned(figures["roc"], lambda point: alerted(**point), rows),
            "decision_curve": own.decisions(figures["decision_curve"], rows, flagged),
            "follow_up": figures["follow_up"] and own._follow_up(figures["follow_up"], rows, cases),
            **{name: None for name, count in sides.items() if own.is_few(count)},
        }

    def decisions(self, curve: Sequence[Json], rows: int, flagged: int = 0) -> list[Json]:
        """flagged: how many the model's own threshold alerts. That stays first, then round ones."""

        def counts(point: Json) -> tuple[int, int]:
            return point["true_positives"], point["false_positives"]

        def worth(point: Json) -> tuple[bool, int]:
            return sum(counts(point)) == flagged, math.gcd(round(1000 * point["threshold"]), 100)

        large = [one for one in curve if not any(map(self.is_few, counts(one)))]
        kept = self._thinned(sorted(large, key=worth, reverse=True), lambda p: sum(counts(p)), rows)
        return sorted(kept, key=lambda point: point["threshold"])

    def groups(self, groups: Sequence[Json], whole: Json) -> list[Json]:
        """Return the groups of one table. A hidden one has no figures, and a tiny one no name.

        whole: the table's figures, from which subtraction gives the rows that are in no group.
        """
        measured = [group["performance"] for group in groups]
        rows, cases = (whole[n] - sum(one[n] for one in measured) for n in ("rows", "positives"))
        ungrouped = [n > 0 and max(1, n * LEAST // self.least) for n in (rows - cases, cases)]
        counts = list(map(patients_by_outcome, measured))
        hidden = withheld([*counts, ungrouped])
        return [
            group | {"performance": self.performance(own)}
            if at not in hidden and all(counts[at])
            else group | {"performance": None} | ({"level": None} if _is_tiny(own) else {})
            for at, (group, own) in enumerate(zip(groups, measured, strict=True))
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
        counts = {"rows": None, "blank": None} if self.is_few(score["blank"]) else {}
        return score | thinned | counts

    def _follow_up(self, found: Json, rows: int, cases: int) -> Json:
        """cases: the events by the horizon. Differences from them, or between times, are counts."""
        counts = {end: found[end] for end in ("competing", "censored")}
        hidden = {end: None for end, count in counts.items() if self.is_few(count)}
        # The numbers at risk would give a hidden count of those who left.
        unsaid = dict.fromkeys(["events", "at_risk"] if hidden else ["events"])
        times = self._thinned(found["at_risk"][::-1], itemgetter("at_risk"), rows)
        times = self._thinned(times, itemgetter("events"), cases)[::-1]
        later = {"events": None} if self.is_few(found["events"] - cases) else {}
        return found | hidden | later | {"at_risk": [one | unsaid for one in times]}

    def _thinned(
        self, points: Sequence[Json], alerted: Callable[[Json], int], rows: int
    ) -> list[Json]:
        kept, passed = [], {0, rows}
        for point in points:
            here = alerted(point)
            if not any(self.is_few(abs(here - other)) for other in passed):
                kept.append(point)
                passed.add(here)
        return kept

    def _names_secret(self, text: str) -> bool:
        return any(f"'{level}'" in text for level in self.secret)


def discretion(figures: Json, table: Json | None) -> Discretion:
    """Return the discretion for the rows of these figures, and a training table's rare levels."""
    return Discretion.about(figures, set().union(*rare_levels(table).values()))


def discreet_model(model: Json, table: Json | None) -> Json:
    """Return a version's description. table: its `TrainingTable`, if it kept one."""
    card, rare, rule = model["card"], rare_levels(table), model["rule"]
    figures, screening, revision = card["performance"], card["screening"], card["revision"]
    care = discretion(figures, table)
    if validation := card["validation"]:
        groups = care.groups(validation["groups"], figures)
        hidden = {one["level"] for one in validation["groups"]}
        hidden -= {one["level"] for one in groups if one["performance"]}
        care = replace(care, secret=care.secret | hidden)
        validation = validation | {"groups": groups, "notes": care.notes(validation["notes"])}
    card = care.measured(card) | {
        "notes": care.notes(card["notes"]),
        "validation": None if care.no_shares else validation,
        "column_gains": () if care.no_shares else card["column_gains"],
        "screening": screening and _screening(screening, care),
        "revision": revision
        and revision | {"measured_on": "".join(care.notes([revision["measured_on"]]))},
    }
    rows = (
        table["rows"] or sum(table["cohort"]["rows"]) if table else (screening or figures)["rows"]
    )
    columns = [_column(one, rare.get(one["name"], ()), rows, care) for one in model["columns"]]
    if rule and any(term["level"] in rare.get(term["feature"], ()) for term in rule["terms"]):
        rule = None
    return model | {"card": card, "columns": columns, "rule": rule}


def discreet_evaluation(evaluation: Json, table: Json | None) -> Json:
    figures, groups, comparison = (evaluation[n] for n in ("performance", "groups", "comparison"))
    care, differences = discretion(figures, table), evaluation["differences"]
    by_column = groupby(groups, lambda group: group["by"])
    return care.measured(evaluation) | {
        "groups": [one for _, own in by_column for one in care.groups(list(own), figures)],
        "differences": differences and list(map(care.notice, differences)),
        "comparison": comparison if comparison and care.performance(comparison["other"]) else None,
        "recalibrated_curve": [],
    }


def discreet_findings(findings: Json, care: Discretion) -> Json:
    def shown(found: Json) -> Json:
        if not care.is_few(found["rows"]):
            return care.notice(found)
        return found | {"message": _without_details(found["code"], found["column"]), "parts": []}

    return findings | {"items": [shown(one) | {"picture": None} for one in findings["items"]]}


def discreet_chart(chart: Json, table: Json | None = None) -> Json:
    """The risk at each total is the chart's own, and counts nobody. No text names a rare level."""
    totals, figures, rare = chart["totals"], chart["performance"], rare_levels(table)
    if any(one["positives"] is None for one in totals):  # a predict key was given this
        return chart
    no_size, no_outcome = withheld_by_outcome(
        [(one["size"] - one["positives"], one["positives"]) for one in totals]
    )
    hidden = {"size": no_size, "positives": no_outcome, "rate": no_outcome}
    totals = [
        one | {"censored": None} | {name: None for name in hidden if at in hidden[name]}
        for at, one in enumerate(totals)
    ]
    figures = figures and Discretion.about(figures).performance(figures)
    lines = [
        line | {"levels": [one for one in line["levels"] if one not in rare[line["feature"]]]}
        if line["levels"] and line["feature"] in rare
        else line
        for line in chart["lines"]
    ]
    return chart | {"lines": lines, "totals": totals, "performance": figures}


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


def _is_tiny(figures: Json) -> bool:
    return bool((figures["patients"] or figures["rows"]) < LEAST)


def _has_figure(text: str) -> bool:
    return any(map(str.isdigit, text))


def _without_details(code: str, column: str | None) -> str:
    about = f" about '{column}'" if column else ""
    return (
        f"There is a warning{about} ({code.replace('_', ' ')}). Its details might point to a few "
        "patients, and are left out."
    )


def _screening(report: Json, care: Discretion) -> Json | None:
    """Its counts add up, so one that is small takes them all with it."""
    counts = [count or 0 for name, count in report.items() if name.startswith("rows_")]
    gaps = (abs(one - other) for one in counts for other in (0, *counts))
    if any(map(care.is_few, gaps)):
        return None
    named = [one for one in report["set_aside"] if one["rows"] >= care.least]
    return report | {"by_group": [], "set_aside": named}


def _column(column: Json, rare: Collection[str], rows: int, care: Discretion) -> Json:
    shown = column | {"levels": [level for level in column["levels"] if level not in rare]}
    blanks = round(column["missing_share"] * rows)
    if care.is_few(blanks):
        return shown | {"missing_share": 0.0}
    if care.is_few(rows - blanks):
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
