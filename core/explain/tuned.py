"""The default method's model: a risk that adds up, and a rule and a class that stand alone."""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeVar

import numpy as np
from scipy.special import expit, logit

from refclass.core.additive.curves import Curve
from refclass.core.additive.points import RiskAt, all_risk_terms, risk_intervals, risks_over_time
from refclass.core.additive.risk import Breakdown, Risk
from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.outcome import Horizon, Outcome
from refclass.core.explain import cautions
from refclass.core.explain.answer import Answer, Contrast, TippingPoint
from refclass.core.explain.candidates import CandidateList, learn_candidates
from refclass.core.explain.descent import Found, PairSearch, SearchOptions
from refclass.core.explain.pairs import EVERYONE, LEAST_CLASS_SHARE, Clause, Pair, Sparse
from refclass.core.explain.personalized import PersonalizedModel
from refclass.core.explain.record import Table
from refclass.core.explain.similar import RankedRows
from refclass.core.explain.strata import Strata, Words
from refclass.core.explain.subpopulations import LocalPairs
from refclass.core.explain.sweep import Sweeper
from refclass.core.explain.tipping import tipping_point
from refclass.core.linear.halfspace import Halfspace

T = TypeVar("T")

TIPPED_DRIVERS = 3
MOST_REMEMBERED = 512  # rules, classes and tables, of about a kilobyte each
NO_RULE = "No short rule gives this prediction: it comes from the points together"
OUT_OF_REACH = "No short rule {} the alert threshold here; the risk is highest if "


@dataclass(frozen=True)
class _Shown:
    """A pair as a patient is shown it."""

    rule: Halfspace
    group: Halfspace
    table: Table
    whole_numbers: tuple[str, ...]
    reaches_threshold: bool = True


@dataclass(frozen=True)
class TunedModel(PersonalizedModel):
    risk: Risk
    options: SearchOptions
    candidates: CandidateList | None = None
    """None until it is first needed, as in a fold's model, and in one stored in format 2."""
    method: Literal["tuned"] = "tuned"

    def log_odds(self, cells: Floats) -> Floats:
        return self.risk.log_odds(cells)

    def risks(self, cells: Floats) -> Floats:
        return expit(self.risk.log_odds(cells))

    def single_rule_risks(self, cells: Floats) -> Floats:
        return self.risk.additive.rival_risks(self.risk.locate(cells))

    def too_many_blanks(self, cells: Floats) -> Bools:
        return self.risk.blanks.too_many(cells)

    def curves(self) -> tuple[Curve, ...]:
        found = self.risk.additive.curves(self.features)
        return tuple(sorted(found, key=lambda curve: (-curve.importance, curve.feature)))

    def at(self, horizon: Horizon) -> Self:
        """The patients keep their order of risk, so the candidate list still serves."""
        return replace(
            self, risk=self.risk.at(horizon), outcome=self.outcome.at(horizon), horizon=horizon
        )

    def shifts(self, times: Floats) -> Floats:
        timing = self.risk.timing
        assert timing is not None
        return timing.baseline(times) - timing.baseline([timing.horizon.time])

    @cached_property
    def listed(self) -> CandidateList:
        if self.candidates is not None:
            return self.candidates
        return learn_candidates(self.risk, self.cells, self._learnt, self.options.sparsity)

    def pairs(self, cells: Floats) -> list[Pair]:
        found = self._find(cells, self.risk.breakdown(cells))
        return [self._pair(choices[0]) for choices in found if choices]

    def explain(self, cells: Floats) -> Answer:
        return self.explain_all(cells[None])[0]

    def explain_all(self, cells: Floats) -> list[Answer]:
        if not len(cells):
            return []
        parts, threshold = self.risk.breakdown(cells), self.decision_threshold
        local_terms = None
        if self.risk.subpopulations:
            local = cells, parts.memberships.tolist(), parts.local_points.tolist()
            local_terms = list(map(self._local.terms, *local))
        baseline = self.risk.additive.baseline
        terms = all_risk_terms(self.features, cells, baseline, parts.points, local_terms)
        intervals = risk_intervals(parts.log_odds, parts.variance)
        if_known, found = self.risk.if_known(cells, parts, threshold), self._find(cells, parts)
        margins, variances = (parts.log_odds - self._cut).tolist(), parts.variance.tolist()
        drivers = self._drivers(cells, parts)
        over_time = self.horizon and risks_over_time(self.risk.times, *self.risk.over_time(cells))
        answers = []
        for row, (patient, risk) in enumerate(
            zip(cells, expit(parts.log_odds).tolist(), strict=True)
        ):
            positive, blanks = risk >= threshold, if_known[row]
            shown, members, (profile, curve) = self._shown(found[row], patient, positive)
            similar = self._ranked.similar(members, risk)
            group = shown.table.reference_class(shown.group, positive, profile, similar, curve)
            dissent = math.erfc(abs(margins[row]) / math.sqrt(2 * max(variances[row], 1e-12))) / 2
            tipping = self._tipping_points(patient, drivers[row], parts.points[row], margins[row])
            answer = self._answer(
                risk,
                rule=shown.rule,
                rule_reaches_threshold=shown.reaches_threshold,
                reference_class=group,
                warnings=(
                    *self.features.notices(patient),
                    *blanks.warnings,
                    *cautions.of_dissent(dissent),
                    *cautions.of_class(shown.table, positive),
                    *self.notices,
                ),
                risk_interval=blanks.widen(intervals[row]),
                risk_if_known=blanks.risks,
                risk_terms=terms[row],
                worth_measuring=blanks.worth_measuring,
                whole_numbers=shown.whole_numbers,
                tipping_points=tuple(tipping),
                risk_over_time=over_time[row] if over_time else None,
            )
            answers.append(answer)
        return answers

    def _find(self, cells: Floats, parts: Breakdown) -> list[list[Found | Pair]]:
        """Return each patient's pairs, the best first."""
        risks, threshold = expit(parts.log_odds), self.decision_threshold
        found: list[list[Found | Pair]] = [[] for _ in cells]
        waiting: dict[bool, list[int]] = {}
        for row, risk in enumerate(risks.tolist()):
            own = self.risk.subpopulations and self._local.pair(
                cells[row], parts.memberships[row].tolist(), risk >= threshold
            )
            if own:
                found[row].append(own)
            elif self.listed.conditions:
                waiting.setdefault(risk >= threshold, []).append(row)
        for positive, rows in waiting.items():
            block = (values.take(rows, axis=0) for values in (cells, parts.points, risks))
            for row, choices in zip(rows, self._search.find(*block, positive), strict=True):
                found[row] += choices
        return found

    def _pair(self, found: Found | Pair) -> Pair:
        return found if isinstance(found, Pair) else self._search.pair(found)

    def _shown(
        self, choices: list[Found | Pair], patient: Floats, positive: bool
    ) -> tuple[_Shown, Words, tuple[tuple[Contrast, ...], tuple[RiskAt, ...] | None]]:
        """Return the first pair whose record may be shown, its members, and who they are.

        The search saw only a sample. If no pair will do, the rule says the same of everyone.
        """
        for found in choices:
            pair = self._pair(found)
            members = self._bits(pair.members)
            if isinstance(found, Found):
                shown = self._remember(found, self._in_conditions, found, pair, members)
            else:
                shown = self._in_sums(pair, members, patient)
            if not shown.table.too_few and shown.table.size >= LEAST_CLASS_SHARE * len(self.cells):
                key = found.conditions if isinstance(found, Found) else pair.members
                return shown, members, self._remember(key, self._who, members)
        everyone = self._records.everyone
        return self._no_rule(patient, positive), everyone, self._remember((), self._who, everyone)

    def _in_conditions(self, found: Found, pair: Pair, members: Words) -> _Shown:
        rule, group, threshold = pair.rule, pair.members, self.decision_threshold
        assert isinstance(rule, Clause) and isinstance(group, Clause)
        table, prefix = self._records.table(members, self._bits(rule)), self.rule_prefix
        # A side is out of reach if both its record and the model's risks say so.
        for alerts, verb in (False, "gets below"), (True, "reaches"):
            rate = table.side(alerts).rate
            if rate is not None and (rate >= threshold) != alerts:
                mean = self._search.mean_risk(found, alerts)
                if mean < threshold if alerts else mean >= threshold:
                    prefix = OUT_OF_REACH.format(verb)
        columns = self.features.columns
        return _Shown(
            rule.halfspace(self.features, prefix + rule.text(self.features), found.met),
            group.halfspace(self.features, group.patients(self.features)),
            table,
            tuple(columns[one.column].name for one in rule.conditions if one.whole),
            prefix == self.rule_prefix,
        )

    def _in_sums(self, pair: Pair, members: Words, patient: Floats) -> _Shown:
        rule, group = pair.rule, pair.members
        assert isinstance(rule, Sparse) and isinstance(group, Sparse)
        table = self._remember(pair, self._records.table, members, self._bits(rule))
        return _Shown(
            self._summed_rule(rule, patient),
            self._summed_class(group, table.size == len(self.cells), patient),
            table,
            self._whole_numbers(rule),
        )

    def _no_rule(self, patient: Floats, positive: bool) -> _Shown:
        """It has one term of weight 0, on a column that the patient has if there is one."""
        given = ~np.isnan(patient)[self.features.sources]
        rule = Sparse([int(given.argmax())], np.zeros(1), 0.0 if positive else 0.5)
        everyone = self._records.everyone
        return _Shown(
            replace(self._summed_rule(rule, patient), text=NO_RULE),
            Clause(()).halfspace(self.features, EVERYONE),
            self._records.table(everyone, everyone if positive else ~everyone),
            (),
            reaches_threshold=False,
        )

    def _who(self, members: Words) -> tuple[tuple[Contrast, ...], tuple[RiskAt, ...] | None]:
        curve = self._records.over_time(members, self.risk.times) if self.horizon else None
        return self._profiler.profile(members), curve

    def _bits(self, halfspace: Clause | Sparse) -> Words:
        if isinstance(halfspace, Clause):
            return self._records.meeting(halfspace)
        return self._remember((halfspace,), lambda: self._records.pack(self.rows.holds(halfspace)))

    def _remember(self, key: Hashable, work: Callable[..., T], *arguments: Any) -> T:
        """Many patients share a rule and a class, whose record and words are worked out once."""
        found: T | None = self._remembered.get(key)
        if found is None:
            if len(self._remembered) >= MOST_REMEMBERED:
                self._remembered.clear()
            found = self._remembered[key] = work(*arguments)
        return found

    def _drivers(self, cells: Floats, parts: Breakdown) -> list[list[int]]:
        """Return each patient's few given columns with the most influence."""
        by_name = self.features.by_name
        sizes = (cells * 0 - parts.influences).take(by_name, axis=1)  # NaN sorts last
        return list(by_name.take(sizes.argsort(kind="stable")[:, :TIPPED_DRIVERS]).tolist())

    def _tipping_points(
        self, patient: Floats, drivers: list[int], points: Floats, margin: float
    ) -> Iterator[TippingPoint]:
        for index in drivers:
            column, value = self.features.columns[index], float(patient[index])
            if column.type == "number" and not math.isnan(value):
                for low, high in self._sweeper.windows(
                    index, patient, float(points[index]), margin
                ):
                    whole = value.is_integer() and self.rows.is_whole(index)
                    if found := tipping_point(column, low, high, whole):
                        yield found

    def _order(self) -> Ints:
        return np.argsort(self._training_risks, kind="stable")

    @cached_property
    def _remembered(self) -> dict[Hashable, Any]:
        return {}

    @cached_property
    def _cut(self) -> float:
        """The decision threshold, in log odds."""
        return float(logit(self.decision_threshold))

    @cached_property
    def _training_risks(self) -> Floats:
        return self.risks(self.cells)

    @cached_property
    def _learnt(self) -> Outcome:
        """The outcome, with no weight on the rows that were screened out."""
        weights = self.outcome.weights * self.trusted
        return self.outcome.with_weights(weights if weights.any() else np.ones(len(weights)))

    @cached_property
    def _search(self) -> PairSearch:
        strata = Strata.of(self._training_risks, self._learnt.weights)
        patients = self._learnt.take(self._learnt.weights > 0).n_patients
        return PairSearch(
            self.listed,
            self.options,
            self.risk,
            self.cells,
            strata,
            self.decision_threshold,
            patients,
        )

    @cached_property
    def _local(self) -> LocalPairs:
        return LocalPairs(self.risk, self.rows, self.decision_threshold, self.options.class_terms)

    @cached_property
    def _sweeper(self) -> Sweeper:
        return Sweeper(self.risk, self._cut)

    @cached_property
    def _ranked(self) -> RankedRows:
        return RankedRows(self._records, self._training_risks[self._records.order])
