"""What options will cost, estimated before any work, so that the unaffordable are refused."""

import math

from refclass.core.explain import descent
from refclass.core.notices import InputError
from refclass.core.training.options import PersonalizedOptions

PAPER_STEPS = 3  # a longer descent offers the validation rows more iterates to be lucky on
PAPER_SAMPLE_ROWS = 2048
SHORTLIST = 200  # the winner among many more pairs is mostly lucky
MOST_RULES = 2_000_000  # about 100 MB, and ten seconds to build
USUAL_RULES = 1_000_000  # the paper's list is sized for this, unless `list_rows` is given
MOST_USUAL_ROWS = 204  # the most that the paper took
MOST_SECONDS = 5.0  # for one prediction
USUAL_SECONDS = 0.5  # without a shortlist, the list is sized for this too

# Fixed rates, not this machine's, so that a request is accepted everywhere or nowhere.
SECONDS_A_PRODUCT = 4e-11  # a rule × a row × a feature, both matrix products
SECONDS_A_ROW = 1e-9  # a rule × a row, the passes between the products
SECONDS_A_FEATURE = 1e-8  # a rule × a feature, the projection
SECONDS_A_STEP = 1e-4  # the interpreter


def check_cost(options: PersonalizedOptions, n_rows: int, n_features: int) -> None:
    """Refuse options that cost too much on a table this size."""
    options = sized(options, n_rows, n_features)
    rules = count_rules(options, n_rows, n_features)
    if rules > MOST_RULES:
        option = _list_option(options)
        message = (
            f"The candidate list would hold about {rules:,} rules, and the limit is "
            f"{MOST_RULES:,}. Lower {option}, or use fewer columns."
        )
        raise InputError("list_too_large", message, option)
    seconds = prediction_seconds(options, n_rows, n_features)
    if seconds > MOST_SECONDS:
        usual_steps = prediction_seconds(
            options.model_copy(update={"steps": None}), n_rows, n_features
        )
        longest = "shortlist" if options.shortlist else _list_option(options)
        option = "steps" if usual_steps <= MOST_SECONDS else longest
        message = (
            f"One prediction would take about {seconds:,.1f} s, and the limit is "
            f"{MOST_SECONDS:g} s. Lower {option}, or use fewer columns."
        )
        raise InputError("prediction_too_slow", message, option)


def sized(options: PersonalizedOptions, n_rows: int, n_features: int) -> PersonalizedOptions:
    """Return the options with the paper's `shortlist` and `list_rows` filled in."""
    if options.method == "paper" and options.shortlist is None:
        options = options.model_copy(update={"shortlist": SHORTLIST})
    if options.method == "tuned" or options.list_rows is not None:
        return options
    for list_rows in range(MOST_USUAL_ROWS, options.sparsity - 1, -1):
        options = options.model_copy(update={"list_rows": list_rows})
        quick = options.shortlist or prediction_seconds(options, n_rows, n_features) < USUAL_SECONDS
        if quick and count_rules(options, n_rows, n_features) <= USUAL_RULES:
            break
    return options


def steps(options: PersonalizedOptions) -> int:
    if options.steps is not None:
        return options.steps
    return descent.STEPS if options.method == "tuned" else PAPER_STEPS


def count_rules(options: PersonalizedOptions, n_rows: int, n_features: int) -> int:
    """Return the most rules that are tried, before equal ones are merged."""
    if options.list_rows is None:
        return descent.DESCENTS
    sparsity = min(options.sparsity, n_features)
    anchors = math.comb(min(options.list_rows, n_rows, PAPER_SAMPLE_ROWS), sparsity)
    return 2 + 2 * anchors * math.comb(n_features, sparsity)


def prediction_seconds(options: PersonalizedOptions, n_rows: int, n_features: int) -> float:
    passes = min(steps(options), 10**12) + 1
    if options.method == "tuned":  # its sample of rows and its choice of conditions are bounded
        return passes * 2 * SECONDS_A_STEP
    rules = min(count_rules(options, n_rows, n_features), options.shortlist or math.inf)
    rows = min(n_rows, PAPER_SAMPLE_ROWS)
    a_row = SECONDS_A_ROW + SECONDS_A_PRODUCT * n_features
    a_rule = rows * a_row + SECONDS_A_FEATURE * n_features
    return passes * (SECONDS_A_STEP + rules * a_rule)


def _list_option(options: PersonalizedOptions) -> str:
    return "list_rows" if (options.list_rows or 0) > options.sparsity else "sparsity"
