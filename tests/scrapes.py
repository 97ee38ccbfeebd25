"""A service's metrics, as Prometheus's own parser reads them."""

from prometheus_client.parser import text_string_to_metric_families


def metric(server, name, **labels):
    """Return the value of the one series with this name and these labels."""
    families = text_string_to_metric_families(server.get("/metrics"))
    (value,) = (
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == f"refclass_{name}" and sample.labels == labels
    )
    return value
