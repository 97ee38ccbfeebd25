"""Hooks. Each belongs to a version, and the live one's passes to a successor that has none."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, and_, delete, insert, select, update

from refclass.app.records.checking import changes, faults, misfiled_codes, other_outcome
from refclass.app.schemas.errors import (
    MOST_ERRORS,
    Conflict,
    Damaged,
    FieldError,
    Invalid,
    NotFound,
    Unmet,
)
from refclass.app.schemas.hooks import Hook
from refclass.app.store.database import Records
from refclass.app.store.folders import Folder
from refclass.app.store.history import NOBODY, Author
from refclass.app.store.schema import hooks, models, versions
from refclass.core.data.columns import Column
from refclass.core.notices import route, say
from refclass.core.training.description import Description

_LIVE = select(hooks).join(
    models, and_(models.c.name == hooks.c.name, models.c.live_version == hooks.c.version)
)


@dataclass(frozen=True)
class Precondition:
    """What the caller takes the hook to be, as the headers of RFC 9110, section 13.1, say it."""

    if_match: str | None = None
    if_none_match: str | None = None

    def require(self, hook: Hook | None) -> None:
        def lists(header: str) -> bool:
            # A proxy that compresses a reply marks its tag as weak.
            tags = {tag.strip().removeprefix("W/").strip('"') for tag in header.split(",")}
            return hook is not None and not tags.isdisjoint({"*", etag(hook).strip('"')})

        if (self.if_match and not lists(self.if_match)) or lists(self.if_none_match or ""):
            message = "The hook has been changed since you read it. Read it again, then change it."
            raise Unmet("hook_changed", message)


ALWAYS = Precondition()


class Hooks(Records):
    def get(self, name: str, version: int) -> Hook:
        """Return a version's own hook, or the one that it would take over."""
        with self._database.reading() as connection:
            if hook := self._find(connection, name, version):
                return hook
        how = route("PUT /models/{name}/hook")
        message = say(
            "Model '{name}' has no hook. An admin sets one with {how}.", name=name, how=how
        )
        raise NotFound("no_hook", message)

    def live(self) -> dict[str, Hook]:
        """Return the live versions' hooks, by the model's name."""
        rows = sorted(self._database.rows(_LIVE))
        return {row.name: Hook.model_validate_json(row.definition) for row in rows}

    def set(
        self,
        name: str,
        version: int,
        hook: Hook,
        author: Author = NOBODY,
        expected: Precondition = ALWAYS,
    ) -> None:
        with self._database.writing() as connection:
            require_fit(hook, _description(connection, self._root, name, version).columns)
            if _own(connection, name, version) == hook:  # as when a request is sent again
                return
            expected.require(self._current(connection, name, version))
            written = hook.model_dump_json()
            connection.execute(delete(hooks).filter_by(name=name, version=version))
            connection.execute(insert(hooks).values(name=name, version=version, definition=written))
            author.record(connection, name, "hook_saved", version)

    def remove(
        self,
        name: str,
        version: int | None,
        author: Author = NOBODY,
        expected: Precondition = ALWAYS,
    ) -> None:
        """Remove one version's hook, or all of them. `expected` is then of the live one."""
        doomed = delete(hooks).filter_by(name=name)
        with self._database.writing() as connection:
            live = connection.scalar(select(models.c.live_version).filter_by(name=name))
            expected.require(self._current(connection, name, version or live or 0))
            if connection.execute(
                doomed.filter_by(version=version) if version else doomed
            ).rowcount:
                author.record(connection, name, "hook_removed", version)

    def _find(self, connection: Connection, name: str, version: int) -> Hook | None:
        return _own(connection, name, version) or _inherited(connection, self._root, name, version)

    def _current(self, connection: Connection, name: str, version: int) -> Hook | None:
        with suppress(Conflict, Damaged):
            return self._find(connection, name, version)
        return None


def etag(hook: Hook) -> str:
    return f'"{hashlib.sha256(hook.model_dump_json().encode()).hexdigest()[:16]}"'


def require_fit(hook: Hook, columns: Sequence[Column]) -> None:
    codes = [FieldError(f"columns.{name}", text) for name, text in misfiled_codes(hook).items()]
    if found := (faults(hook, columns) + codes)[:MOST_ERRORS]:
        raise Invalid("hook_mismatch", f"{found[0].field}: {found[0].message}", tuple(found))


def hand_over(connection: Connection, root: Path, name: str, version: int) -> None:
    """Call this before the live version changes. It refuses one that the hook does not fit."""
    if not _own(connection, name, version) and _inherited(connection, root, name, version):
        live = select(models.c.live_version).filter_by(name=name).scalar_subquery()
        connection.execute(update(hooks).filter_by(name=name, version=live).values(version=version))


def _own(connection: Connection, name: str, version: int) -> Hook | None:
    written = connection.scalar(select(hooks.c.definition).filter_by(name=name, version=version))
    return Hook.model_validate_json(written) if written else None


def _inherited(connection: Connection, root: Path, name: str, version: int) -> Hook | None:
    live = connection.execute(_LIVE.where(hooks.c.name == name)).first()
    if live is None:
        return None
    hook = Hook.model_validate_json(live.definition)
    after = _description(connection, root, name, version)
    found: list[FieldError] = faults(hook, after.columns)
    with suppress(Damaged):  # damage to the live version must not stop a rollback
        before = _description(connection, root, name, live.version)
        found += other_outcome(before, after) + changes(hook, before.columns, after.columns)
    if found:
        message = (
            f"The hook of model '{name}' does not fit version {version}. {found[0].message} "
            "Set a hook for that version before it goes live, or remove the hook."
        )
        raise Conflict("hook_mismatch", message, tuple(found[:MOST_ERRORS]))
    return hook


def _description(connection: Connection, root: Path, name: str, version: int) -> Description:
    folder = connection.scalar(select(versions.c.folder).filter_by(name=name, version=version))
    if folder is None:
        raise NotFound("unknown_version", f"Version {version} of model '{name}' was deleted.")
    subject = f"version {version} of model '{name}'"
    return Folder(root / folder, subject).description()
