"""What `/metrics` reports. Labels hold routes, codes and model names, never a user's values."""

from collections.abc import Sequence
from functools import partial
from itertools import product

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

LATENCY_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)

# A counter that first appears at 1 shows no rise, so an alert would miss that event. These start
# at 0. So do the workers' restarts, each when its pool is made.
SUCCESSES, FAILURES = (200, 201, 202, 204), (500, 503, 507)
REFUSALS = (400, 401, 403, 404, 405, 409, 412, 413, 415, 422, 429, 499)
JOB_KINDS = ("train", "robust-train", "revise", "score", "evaluate")
JOB_ENDINGS = ("succeeded", "failed", "cancelled")
PREDICTION_ROUTES = ("/predict", "/predict/batch", "/predict/picture", "/predict/sheet")
FAULTS = {
    "too_many_requests": 429,
    "internal_error": 500,
    "damaged_files": 503,
    "database_unavailable": 503,
    "out_of_memory": 503,
    "time_limit": 503,
    "worker_died": 503,
}
WARNINGS = (
    "few_outcomes",
    "missing_value",
    "missing_value_matters",
    "out_of_range",
    "read_as_bound",
    "rules_disagree",
    "small_class",
    "too_many_blanks",
    "unmeasured_matters",
    "unseen_level",
)

registry = CollectorRegistry()
ProcessCollector(registry=registry)
_counter, _gauge = partial(Counter, registry=registry), partial(Gauge, registry=registry)

latency = Histogram(
    "refclass_request_seconds",
    "Time to answer a request.",
    ["route", "model"],
    buckets=LATENCY_BUCKETS,
    registry=registry,
)
replies = _counter("refclass_replies", "Requests, by their status.", ["status"])
errors = _counter(
    "refclass_errors", "Requests that were refused or failed.", ["route", "model", "status", "code"]
)
warnings = _counter("refclass_warnings", "Warnings given with answers.", ["model", "code"])
queue_depth = _gauge("refclass_queue_depth", "Jobs or requests that wait for a worker.", ["queue"])
worker_restarts = _counter("refclass_worker_restarts", "Workers replaced after a fault.", ["pool"])
jobs_ended = _counter("refclass_jobs_ended", "Jobs that ended here.", ["kind", "status"])
ledger_failures = _counter(
    "refclass_ledger_failures",
    "Answers that were sent though their entry was not written.",
    ["model"],
)
records_without_risk = _counter(
    "refclass_records_without_risk",
    "Records from a record system whose values the model refused.",
    ["model"],
)
alerts = _gauge(
    "refclass_alerts",
    "1 while the monitor has this alert for the live version.",
    ["model", "code", "feature"],
)
monitored = _gauge(
    "refclass_monitored",
    "For a model with a ledger: 1 if its alerts were worked out in the last five minutes.",
    ["model"],
)


def start_at_zero(models: Sequence[str]) -> None:
    """Give the series that an alert may watch a value before their first event."""
    for status in (*SUCCESSES, *REFUSALS, *FAILURES):
        replies.labels(status)
    for kind, ending in product(JOB_KINDS, JOB_ENDINGS):
        jobs_ended.labels(kind, ending)
    for model in ("", *models):
        for route, (code, status) in product(PREDICTION_ROUTES, FAULTS.items()):
            errors.labels(route, model, status, code)
    for model in models:
        ledger_failures.labels(model)
        records_without_risk.labels(model)
        for code in WARNINGS:
            warnings.labels(model, code)
