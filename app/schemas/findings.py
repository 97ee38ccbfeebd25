"""The reply that gives the audit of a version's training table."""

from refclass.app.schemas.base import ModelVersion, Reply
from refclass.core.screening.findings import Finding


class ModelFindings(Reply):
    """The likely accidents in a version's training table."""

    model: ModelVersion
    items: tuple[Finding, ...]
    """Those that concern the most rows come first."""
    looked_for: tuple[str, ...]
    """What was looked for, and what could not be. No finding is no proof of a sound table."""
