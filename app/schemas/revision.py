"""Adding a version without training one."""

from refclass.app.schemas.base import Name, Reason, Version
from refclass.app.schemas.scoring import LocalTable
from refclass.core.notices import InputError, option, say
from refclass.core.training.options import RevisionOptions


class ReviseRequest(RevisionOptions, LocalTable):
    """Another threshold, horizon or outcome rate, or risks recalibrated on a local table."""

    version: Version | None = None
    """The version to start from. Without it, the one that is live when the job is accepted."""
    dataset_id: Name | None = None
    """A local table with outcomes. The risks are recalibrated on it, and the card is from it."""
    promote: bool = False
    """Make the new version live at once."""
    reason: Reason = None
    """Why this version is made, for the model's history."""

    @property
    def recalibrates(self) -> bool:
        return self.recalibrate and self.dataset_id is not None

    def check_has_no_mapping(self) -> None:
        for name in LocalTable.model_fields.keys() - RevisionOptions.model_fields.keys():
            if getattr(self, name) not in (None, {}, []):
                template = "{name} is about a table to revise on. Give that table too."
                raise InputError("invalid_option", say(template, name=option(name)), name)
