"""Everything that the service keeps, opened together."""

from sqlalchemy import select

from refclass.app.operations.settings import Settings
from refclass.app.schemas.errors import ServiceError
from refclass.app.store.cds import Feedback
from refclass.app.store.database import Database, is_sqlite
from refclass.app.store.datasets import Datasets
from refclass.app.store.discards import keep_reserve, spend_reserve, sweep
from refclass.app.store.entries import Entries
from refclass.app.store.hooks import Hooks
from refclass.app.store.jobs import Jobs
from refclass.app.store.leases import Leases
from refclass.app.store.ledgers import Ledgers
from refclass.app.store.models import Models
from refclass.app.store.outcomes import Outcomes
from refclass.app.store.pairing import adopt_sqlite, pair, require_unpaired
from refclass.app.store.schema import models

UPLOAD_LEASES = 4  # a job that loses its lease runs again, but an upload must be sent again


class Store:
    def __init__(self, settings: Settings) -> None:
        self.root = settings.data_dir
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        spend_reserve(self.root)  # SQLite needs a little room to open
        url = settings.database_url.get_secret_value() if settings.database_url else None
        if is_sqlite(url):
            require_unpaired(self.root)
        self.database = Database(url, self.root)
        try:
            self.database.migrate()
            if not self.database.is_sqlite:
                pair(self.database, self.root)
                adopt_sqlite(self.database, self.root)
        except BaseException:
            self.database.close()
            raise
        self.datasets = Datasets(self.database, UPLOAD_LEASES * settings.lease_seconds)
        self.models = Models(self.database)
        self.ledgers = Ledgers(self.database)
        self.entries, self.outcomes = Entries(self.database), Outcomes(self.database)
        self.jobs = Jobs(self.database, settings.max_queued_jobs)
        self.leases = Leases(self.database, settings.lease_seconds)
        self.hooks = Hooks(self.database)
        self.feedback = Feedback(self.database)

    def answers(self) -> bool:
        """Return whether the database can be read."""
        try:
            self.database.rows(select(models.c.name).limit(1))
        except ServiceError:
            return False
        return True

    def sweep(self) -> None:
        sweep(self.database)
        keep_reserve(self.root)
