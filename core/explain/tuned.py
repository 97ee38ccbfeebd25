"""The default method's model: a risk that adds up, and a rule and a class that stand alone."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
from scipy.special import expit

from refclass.core.additive.curves import Curve
from refclass.core.additive.points import RiskAt, all_risk_terms, risk_intervals, risks_over_time
from refclass.core.additive.risk import Breakdown, Risk
from refclass.core.data.arrays import Bools, Floats, Ints
from refclass.core.data.outcome import Horizon, Outcome
from refclass.core.explain.answer import Answer, TippingPoint
from refclass.core.explain.candidates import CandidateList, learn_candidates
from refclass.core.explain.descent import PairSearch, SearchOptions
from refclass.core.explain.pairs import LEAST_CLASS_SHARE, Clause, Pair, Sparse
from refclass.core.explain.personalized import PersonalizedModel, Shown
from refclass.core.explain.record import Table
from refclass.core.explain.similar import RankedRows
from refclass.core.explain.strata import Strata, Words
from refclass.core.explain.subpopulations import LocalPairs
from refclass.core.explain.tipping import Sweeper, tipping_point

TIPPED_DRIVERS = 3
CLEAR_SEPARATION = 3  # standard errors; the best of many rules on noise often reaches 2
NO_RULE = "No short rule gives this prediction: it comes from the points together"
OUT_OF_REACH = {
    False: "No short rule gets below the alert threshold here; the risk is highest if ",
    True: "No short rule reaches the alert threshold here; the risk is highest if ",
}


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
        return self._curves

    def at(self, horizon: Horizon) -> Self:
        """The patients keep their order of risk, so the candidate list still serves."""
        return replace(
            self, risk=self.risk.at(horizon), outcome=self.outcome.at(horizon), horizon=horizon
        )

    def shifts(self, times: Floats) -> Floats:
        assert self.risk.timing is not None
        return self.risk.timing.shifts(times)

    @cached_property
    def listed(self) -> CandidateList:
        if self.candidates is not None:
            return self.candidates
        return learn_candidates(self.risk, self.cells, self._learnt, self.options.sparsity)

    def pairs(self, cells: Floats) -> list[Pair]:
        parts = self.risk.breakdown(cells)
        return [found[0] for found in self._find(cells, parts, expit(parts.log_odds)) if found]

    def explain(self, cells: Floats) -> Answer:
        return self.explain_all(cells[None])[0]

    def explain_all(self, cells: Floats) -> list[Answer]:
        if not len(cells):
            return []
        parts, threshold = self.risk.breakdown(cells), self.decision_threshold
        risks, by_name, local_terms = expit(parts.log_odds), self.features.by_name, None
        if self.risk.subpopulations:
            local = cells, parts.memberships.tolist(), parts.local_points.tolist()
            local_terms = list(map(self._local.terms, *local))
        baseline = self.risk.additive.baseline
        terms = all_risk_terms(self.features, cells, baseline, parts.points, local_terms)
        intervals = risk_intervals(parts.log_odds, parts.variance)
        if_known = self.risk.if_known(cells, parts, threshold)
        pairs = self._find(cells, parts, risks)
        margins, variances = (parts.log_odds - self._cut).tolist(), parts.variance.tolist()
        sizes = (cells * 0 - parts.influences).take(by_name, axis=1)  # a blank's NaN sorts last
        drivers = by_name.take(sizes.argsort(kind="stable")[:, :TIPPED_DRIVERS]).tolist()
        over_time = self.horizon and risks_over_time(self.risk.times, *self.risk.over_time(cells))
        answers = []
        for row, risk in enumerate(risks.tolist()):
            patient, positive, blanks = cells[row], risk >= threshold, if_known[row]
            shown = self._first_shown(pairs[row], patient, positive)
            similar = self._ranked.similar(shown.members, risk)
            dissent = math.erfc(abs(margins[row]) / math.sqrt(2 * max(variances[row], 1e-12))) / 2
            tipping = self._tipping_points(patient, drivers[row], parts.points[row], margins[row])
            answer = self._answer(
                risk,
                rule=shown.rule,
                rule_reaches_threshold=shown.reaches_threshold,
                reference_class=shown.reference_class(similar),
                warnings=self._warnings(patient, blanks, dissent, shown),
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

    def _find(self, cells: Floats, parts: Breakdown, risks: Floats) -> list[list[Pair]]:
        """Return each patient's pairs, the best first."""
        found: list[list[Pair]] = [[] for _ in cells]
        waiting: dict[bool, list[int]] = {}
        for row, positive in enumerate((risks >= self.decision_threshold).tolist()):
            own = self.risk.subpopulations and self._local.pair(
                cells[row], parts.memberships[row].tolist(), positive
            )
            if own:
                found[row] = [own]
            elif self.listed.conditions:
                waiting.setdefault(positive, []).append(row)
        for positive, rows in waiting.items():
            block = cells.take(rows, axis=0), parts.points.take(rows, axis=0), risks.take(rows)
            for row, pairs in zip(rows, self._search.find(*block, positive), strict=True):
                found[row] = pairs
        return found

    def _tipping_points(
        self, patient: Floats, drivers: list[int], points: Floats, margin: float
    ) -> Iterator[TippingPoint]:
        for index in drivers:
            column, value = self.features.columns[index], patient.item(index)
            if column.type == "number" and not math.isnan(value):
                for low, high in self._sweeper.windows(index, patient, points.item(index), margin):
                    whole = value.is_integer() and self.rows.is_whole[index]
                    if found := tipping_point(column, low, high, whole):
                        yield found

    def _first_shown(self, pairs: list[Pair], patient: Floats, positive: bool) -> Shown:
        """Return the first pair whose record will do: the search saw a sample, and no outcomes.

        A rule that falls short of the threshold comes last, and must clearly part its class. If
        none will do, the rule says the same of everyone, by a term of weight 0.
        """
        falling_short = []
        for pair in pairs:
            shown = self._show(pair, patient, positive)
            if shown.table.too_few or shown.table.size < LEAST_CLASS_SHARE * len(self.cells):
                continue
            if shown.reaches_threshold and shown.table.separation >= 0:
                return shown
            if shown.table.separation >= CLEAR_SEPARATION:
                falling_short.append(shown)
        if falling_short:
            return falling_short[0]
        given = ~np.isnan(patient)[self.features.sources]
        shares = [one.fill if one.kind == "level" else 1 for one in self.features.features]
        commonest = int((given * shares).argmax())  # a rare level may not be named
        rule = Sparse([commonest], np.zeros(1), 0.0 if positive else 0.5)
        shown = self._show(Pair(rule, Clause(())), patient, positive)
        rule_text = replace(shown.rule, text=NO_RULE)
        return replace(shown, rule=rule_text, whole_numbers=(), reaches_threshold=False)

    def _count(self, pair: Pair, members: Words) -> tuple[Table, str]:
        """A side falls short of the threshold if its record and the model's risks both say so."""
        table, opening = super()._count(pair, members)
        in_records = expit(self._cut + math.log(self.case_weight))
        for alerts, words in OUT_OF_REACH.items() if isinstance(pair.rule, Clause) else ():
            rate = table.side(alerts).rate
            if rate is not None and (rate >= in_records) != alerts:
                rule = self._bits(pair.rule)
                mean = self._ranked.mean_risk(members & (rule if alerts else ~rule))
                opening = opening if (mean >= self.decision_threshold) == alerts else words
        return table, opening

    def _over_time(self, members: Words) -> tuple[RiskAt, ...] | None:
        return self._records.over_time(members, self.risk.times) if self.horizon else None

    def _order(self) -> Ints:
        return np.argsort(self._training_risks, kind="stable")

    @cached_property
    def _curves(self) -> tuple[Curve, ...]:
        found = self.risk.additive.curves(self.features)
        return tuple(sorted(found, key=lambda curve: (-curve.importance, curve.feature)))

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
        sample = self.cells, strata, self.decision_threshold, patients
        return PairSearch(self.listed, self.options, self.risk, *sample)

    @cached_property
    def _local(self) -> LocalPairs:
        return LocalPairs(self.risk, self.rows, self.decision_threshold, self.options.class_terms)

    @cached_property
    def _sweeper(self) -> Sweeper:
        return Sweeper(self.risk, self._cut)

    @cached_property
    def _ranked(self) -> RankedRows:
        return RankedRows(self._records, self._training_risks, self.outcome.weights)
