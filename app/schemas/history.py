"""What was done to a model."""

from datetime import datetime

from refclass.app.schemas.base import Page, Reply


class Event(Reply):
    action: str
    """`trained`, `revised`, `promoted`, `deleted`, `described`, `hook_saved`, `hook_removed` or
    `ledger_deleted`. Later releases may add more."""
    version: int | None
    """Null for what is the whole model's, such as its statement or its ledger."""
    from_version: int | None
    """The version that was revised, or the one that was live before a promotion."""
    by: str | None
    """The key's name. Null if the service had no keys, or the event is older than the history."""
    reason: str | None
    at: datetime
    text: str
    """What was done, in words."""


class EventPage(Page):
    items: list[Event]
