"""Linking outcomes and reading the monitor, in a process that no patient waits for."""

import asyncio
import math
import time
from contextlib import suppress
from functools import cache

from refclass.app.monitoring import labels, report
from refclass.app.monitoring.alerts import CODES
from refclass.app.operations import metrics
from refclass.app.operations.logs import log
from refclass.app.schemas.errors import Invalid, NotFound, ServiceError
from refclass.app.schemas.monitoring import (
    Alert,
    Linked,
    Monitor,
    OutcomeColumns,
    OutcomesRequest,
    PeriodLength,
)
from refclass.app.store.folders import Folder
from refclass.app.store.models import VersionRecord
from refclass.app.store.outcomes import History
from refclass.app.store.store import Store
from refclass.app.workers.pool import Pool
from refclass.app.workers.process import Worker
from refclass.core.training.description import Description

WORKERS = 2  # so that a long file of outcomes does not hold up the monitor
WORK_SECONDS = 300
MAX_WAITING = 32
SCRAPE_SECONDS = 5  # Prometheus gives a scrape 10
STALE_SECONDS = 300  # until then, alerts that a scrape had no time to renew stand as they were
PURGE_SECONDS = 60


class Monitoring:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.pool = Pool([Worker("monitor") for _ in range(WORKERS)], WORK_SECONDS, MAX_WAITING)
        self._known: dict[str, tuple[float, list[Alert]]] = {}
        """Each model's alerts, and when they were worked out."""

    async def monitor(self, record: VersionRecord, length: PeriodLength | None) -> Monitor:
        self.pool.admit()
        history = await asyncio.to_thread(self._history, record)
        keep_days = await asyncio.to_thread(self._store.ledgers.keep_days, record.name)
        return Monitor(
            model=record.named,
            cards=await asyncio.to_thread(self._store.feedback.counts, record.name),
            **await self.pool.run(
                report.report, self._store.models.folder(record), history, length, keep_days
            ),
        )

    async def link(self, record: VersionRecord, request: OutcomesRequest) -> Linked:
        """Store outcomes, whose labels are this version's, or refuse them all."""
        if (request.outcomes is None) == (request.dataset_id is None):
            raise Invalid("invalid_option", "Give either outcomes or dataset_id.")
        if request.dataset_id is not None:
            table = await asyncio.to_thread(self._store.datasets.files, request.dataset_id)
            return await self.link_file(record, table, request)
        description = await asyncio.to_thread(self._description, record)
        found = await asyncio.to_thread(labels.from_json, request.outcomes or [], description)
        return await asyncio.to_thread(self._link, record, found)

    async def link_file(
        self, record: VersionRecord, table: Folder, columns: OutcomeColumns
    ) -> Linked:
        self.pool.admit()
        description = await asyncio.to_thread(self._description, record)
        found = await self.pool.run(labels.from_dataset, table, columns, description)
        return await asyncio.to_thread(self._link, record, found)

    async def publish_alerts(self) -> None:
        """Bring the metrics of every live version's alerts up to date."""
        # The other metrics matter most when the database is away.
        with suppress(TimeoutError, ServiceError):
            async with asyncio.timeout(SCRAPE_SECONDS):
                names = await asyncio.to_thread(self._store.ledgers.names)
                self._known = {name: self._known.get(name, (-math.inf, [])) for name in names}
                for name in sorted(names, key=lambda name: self._known[name][0]):
                    with suppress(ServiceError):
                        alerts = await self._alerts(name)
                        self._known[name] = time.monotonic(), alerts
        metrics.alerts.clear()
        metrics.monitored.clear()
        for name, (since, alerts) in self._known.items():
            metrics.monitored.labels(name).set(time.monotonic() - since < STALE_SECONDS)
            for code in CODES:
                metrics.alerts.labels(name, code, "")
            for alert in alerts:
                metrics.alerts.labels(name, alert.code, alert.feature or "").set(1)

    async def keep_purged(self) -> None:
        while True:
            try:
                await asyncio.to_thread(self._store.ledgers.purge)
            except ServiceError as error:
                log.warning("ledger_not_purged", extra={"code": error.code})
            await asyncio.sleep(PURGE_SECONDS)

    async def _alerts(self, name: str) -> list[Alert]:
        record = await asyncio.to_thread(self._store.models.resolve, name, None)
        history = await asyncio.to_thread(self._history, record, for_alerts=True)
        return await self.pool.run(report.alerts_of, self._store.models.folder(record), history)

    def _history(self, record: VersionRecord, for_alerts: bool = False) -> History:
        is_timed = self._description(record).horizon is not None
        sizes = (
            0 if is_timed else report.LATEST_ANSWERS,
            0 if for_alerts and not is_timed else report.SAMPLED_ANSWERS,
        )
        return self._store.outcomes.history(record.ledger or 0, record.version, *sizes)

    def _description(self, record: VersionRecord) -> Description:
        return self._store.models.folder(record).description()

    def _link(self, live: VersionRecord, found: labels.Labels) -> Linked:
        @cache
        def reader(version: int) -> labels.LabelReader:
            try:
                record = self._store.models.resolve(live.name, version)
            except NotFound:  # its entries outlive it
                record = live
            return labels.LabelReader(self._description(record))

        @cache
        def meaning(version: int, label: str) -> int | None:
            """A time in the live version's unit would be misread by a version with another."""
            is_alike = reader(version).clock == reader(live.version).clock
            return reader(version).end_of(label) if is_alike else None

        assert live.ledger is not None
        hashed = self._store.ledgers.hasher(live.ledger)
        matched, ambiguous = self._store.outcomes.link(live.ledger, hashed, found.reported, meaning)
        unmatched, blank = len(found.reported) - matched, found.blank_rows
        return Linked(matched=matched, unmatched=unmatched, ambiguous=ambiguous, blank_rows=blank)
