"""What `/metrics` reports. Labels hold routes, codes and model names, never a user's values."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

LATENCY_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)

registry = CollectorRegistry()
ProcessCollector(registry=registry)

latency = Histogram(
    "refclass_request_seconds",
    "Time to answer a request.",
    ["route", "model"],
    buckets=LATENCY_BUCKETS,
    registry=registry,
)
errors = Counter(
    "refclass_errors",
    "Requests that were refused or failed.",
    ["route", "model", "status", "code"],
    registry=registry,
)
warnings = Counter(
    "refclass_warnings", "Warnings given with answers.", ["model", "code"], registry=registry
)
queue_depth = Gauge(
    "refclass_queue_depth", "Jobs or requests that wait for a worker.", ["queue"], registry=registry
)
worker_restarts = Counter(
    "refclass_worker_restarts", "Workers replaced after a fault.", ["pool"], registry=registry
)
jobs_ended = Counter(
    "refclass_jobs_ended", "Jobs that ended here.", ["kind", "status"], registry=registry
)
