"""Looking at a table as training would, before any training."""

from refclass.app.schemas.base import Name, Reply
from refclass.app.schemas.training import Training
from refclass.core.notices import Notice


class CheckRequest(Training):
    """The fields of a training request that choose the table's columns."""

    name: Name = "unnamed"
    dataset_id: Name = "unnamed"


class Check(Reply):
    warnings: tuple[Notice, ...]
    """What training would say of this table, the leaks first."""
