"""Columns that were probably recorded after the outcome, and so would not be known in use."""

import re
from collections.abc import Iterator

import numpy as np
import scipy

from refclass.core.data.arrays import Bools, Floats
from refclass.core.data.cohort import Cohort
from refclass.core.data.columns import Column
from refclass.core.data.kinds import heading_words
from refclass.core.data.missing_codes import CODES
from refclass.core.data.outcome import EVENT, Outcome
from refclass.core.notices import Notice, joined, option, quoted, say
from refclass.core.screening.giveaways import giveaways

BY_CHANCE = 1e-6  # a leak stops training, so luck must not raise one in a thousand columns
SLIPS = 0.05  # of what chance would give: a few wrong rows do not excuse a column
SAME_ORDER = 0.95  # a rank correlation with the time of the event
LEAST_VALUES = 10  # with fewer, a column is a flag or a grade, and its 0 is a finding
MOST_LEVELS = 30  # as in a list of ways to be discharged
SAMPLE = 10_000  # rows that are ranked

_UNIT = r"(days?|weeks?|wks?|months?|mos?|mths?|years?|yrs?|time|duration|length|period)"
_END = (
    r"(follow ?up|f ?up?|surv(ival)?|overall survival|os|dfs|pfs|rfs|efs|dss|tte|ttp|event|death|"
    r"censor(ing|ed)?|relapse|recurrence|progression|observation|obs|at risk|person|"
    r"last (contact|follow ?up|seen|visit)|len ?fol|outcome|endpoint|exit)"
)
# Such as "futime", "os_months" and "days_to_death". "Time since relapse" is a patient's history.
_FOLLOW_UP_HEADING = re.compile(
    rf"({_UNIT} ?)+((to|until|of) ?)?{_END}( ?{_UNIT})*|(\w+ )?{_END}( ?(in )?{_UNIT})+|"
    r"follow ?up|fup?|tte|len ?fol|(nachbeobacht|beobachtungs|uberleben|seguimiento|suivi|survie).*"
)
# These may as well be how long a patient has been ill, so the outcomes must bear them out.
_TIME_HEADING = re.compile(
    rf"([drst] ?)?time( (in )?{_UNIT}| \d)?|{_UNIT}( to .+| (followed|observed|in study))?|"
    rf"{_END}( end)?|t|t? ?(stop|end)|zeit|tiempo|temps|tempo"
)
# Headings that only seem to match those: osmolality, a size, and the wait for care.
_MEASURED_HEADING = re.compile(
    r"(\w+ )?osmos?|length|.* to (treat|therap|surg|operat|admi|antibio|diagno|present|arriv).*"
)
_OUTCOME_WORD = re.compile(
    r"^(status|event)$|\b(outcome|vital status|\w*(death|dead)|died|deceased|expired|mortuary|"
    r"alive|survived|follow ?up|discharged?|disposition|autopsy|post ?mortem|morgue|readmi\w+)\b"
)
_UNMEASURED_LEVEL = re.compile(
    r"unk(nown)?|missing|nd|not (done|known|applicable|available|\w+ed)|unable.*|no data"
)


def find_leaks(cohort: Cohort) -> list[Notice]:
    """Return a notice for each column or pair that leaks the outcome, and is not vouched for.

    Every column that a notice quotes is one to leave out or to vouch for.
    """
    cohort = cohort if cohort.outcome.weights.all() else cohort.take(cohort.outcome.weights > 0)
    columns, outcome = cohort.features.columns, cohort.outcome
    vouched = np.array([column.known_in_advance for column in columns])
    ordered = np.array([column.type == "number" for column in columns])
    claims: dict[tuple[int, ...], str] = {}
    for index in np.flatnonzero(~vouched).tolist():
        if claim := next(_claims(columns[index], cohort.cells[:, index], outcome), None):
            claims[index,] = claim
    for labels in _labels(outcome):
        for found in giveaways(cohort.cells, ordered, labels, vouched):
            verb = "all but gives" if len(found) == 1 else "together all but give"
            claims.setdefault(found, f"{verb} the outcome away.")
    return [
        _notice([columns[index] for index in found], claim)
        for found, claim in claims.items()
        if len(found) == 1 or any((index,) not in claims for index in found)
    ]


def _labels(outcome: Outcome) -> list[Bools]:
    """Return what a column might give away: the outcome, and how follow-up ended, if later.

    Censored rows stay in. Without them, the year of entry would tell who had the event.
    """
    labels = [outcome.positive]
    if outcome.follow_up and ((ever := outcome.follow_up.ends == EVENT) != outcome.positive).any():
        labels.append(ever)
    return [one for one in labels if one.any() and not one.all()]


def _claims(column: Column, cells: Floats, outcome: Outcome) -> Iterator[str]:
    """Yield the ways in which a column shows its origin, though it may predict only modestly."""
    words, filled = heading_words(column.name), ~np.isnan(cells)
    blanks = {"blank": ~filled}
    if (coded := _placeholders(column, cells)).any():
        blanks["blank, or a stand-in such as 0, 999 or unknown,"] = ~filled | coded
    if column.type == "number" and outcome.follow_up is not None:
        events = filled & (outcome.follow_up.ends == EVENT)
        if _in_one_order(cells[events][:SAMPLE], outcome.follow_up.times[events][:SAMPLE]):
            yield "all but gives the time of the event away."
    for cases in _labels(outcome):
        if column.type == "number" and _is_follow_up(words, cells[filled], cases[filled]):
            yield _follow_up_claim(outcome)
        for word, blank in blanks.items():
            if _shun(~blank, cases):
                yield f"is {word} for all or nearly all who had the outcome, but filled for others."
            if _shun(~blank, ~cases):
                yield "is filled only, or nearly only, for patients who had the outcome."
            if _shun(blank, ~cases) and blank[cases].mean() > 0.5:
                yield f"is {word} only, or nearly only, for patients who had the outcome."
        if any(
            _shun(rows, cases) or _shun(rows, ~cases) for rows in _outcome_levels(column, cells)
        ):
            yield "looks like another outcome: one of its values all but settles this one."


def _placeholders(column: Column, cells: Floats) -> Bools:
    """Return the cells that an export may have written in place of a blank."""
    if column.type == "category":
        levels = enumerate(map(heading_words, column.levels))
        codes = [code for code, level in levels if _UNMEASURED_LEVEL.fullmatch(level)]
        return np.isin(cells, codes if len(codes) < len(column.levels) - 1 else [])
    ends = [end for end in (column.low, column.high) if end is not None and end in (0, *CODES)]
    measured = ends and len(np.unique(cells[:: len(cells) // SAMPLE + 1])) > LEAST_VALUES
    return np.isin(cells, ends if measured else [])


def _outcome_levels(column: Column, cells: Floats) -> list[Bools]:
    """Return the rows of each value, if the column's heading or a level speaks of an outcome."""
    if len(column.levels) > MOST_LEVELS or not any(
        _OUTCOME_WORD.search(heading_words(text)) for text in (column.name, *column.levels)
    ):
        return []
    values = np.unique(cells[cells >= 0])
    return [cells == value for value in values] if column.levels or len(values) == 2 else []


def _follow_up_claim(outcome: Outcome) -> str:
    claim = "looks like the length of follow-up, which the outcome itself cuts short."
    if outcome.follow_up is not None:
        return claim
    return say(
        "{claim} To learn the risk by a given time, name it as {time}, and set {horizon}.",
        claim=claim,
        time=option("time_column"),
        horizon=option("horizon"),
    )


def _shun(rows: Bools, others: Bools) -> bool:
    """Return whether two sets of rows all but never meet, by Fisher's exact test."""
    shared, sizes = np.count_nonzero(rows & others), (int(rows.sum()), int(others.sum()))
    if shared >= SLIPS * sizes[0] * sizes[1] / len(rows):
        return False
    return bool(scipy.stats.hypergeom.cdf(shared, len(rows), *sizes) < BY_CHANCE)


def _is_follow_up(words: str, times: Floats, cases: Bools) -> bool:
    """A heading must say so, since low values of many honest tests also go with the outcome.

    The test is Mann and Whitney's, of whether the cases' times are shorter. Under a plain
    heading they may be longer too, since the outcome may be that the patient survived.
    """
    sure = bool(_FOLLOW_UP_HEADING.fullmatch(words))
    named = (sure or _TIME_HEADING.fullmatch(words)) and not _MEASURED_HEADING.fullmatch(words)
    if not named or (times < 0).any():
        return False
    stride = len(times) // SAMPLE + 1
    times, cases = times[::stride], cases[::stride]
    if len(np.unique(times)) < 5 or cases.all() or not cases.any():
        return False
    auc = (scipy.stats.rankdata(times)[cases].mean() - (cases.sum() + 1) / 2) / (~cases).sum()
    error = np.sqrt((len(times) + 1) / (12 * cases.sum() * (~cases).sum()))
    return bool(abs(auc - 0.5) > 2 * error if sure else 0.5 - auc > max(2.5 * error, 0.05))


def _in_one_order(values: Floats, times: Floats) -> bool:
    if len(values) < 15 or not np.ptp(values / 2) or not np.ptp(times):
        return False
    return bool(
        abs(np.corrcoef(scipy.stats.rankdata(values), scipy.stats.rankdata(times))[0, 1])
        >= SAME_ORDER
    )


def _notice(columns: list[Column], claim: str) -> Notice:
    message = say(
        "{columns} {claim} A value that is not known at the time of prediction makes a model look "
        "excellent and fail in use. Leave {it} out with {exclude}, or declare {it} {known}.",
        columns=joined((quoted(column.name) for column in columns), " and "),
        claim=claim,
        it="it" if len(columns) == 1 else "them",
        exclude=option("exclude"),
        known=option("known_in_advance"),
    )
    return Notice("outcome_leak", message, columns[0].name)
