"""A product's sync, as the functions that its library exports."""

import re
import sqlite3
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, cast

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import (
    ConflictError,
    GhostPawError,
    InvalidInputError,
    NotFoundError,
    StorageError,
)
from ghostpaw_core.merge import triggers
from ghostpaw_core.merge.tables import layouts_of
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import atomic, file_of, scalar, snapshot
from ghostpaw_core.storage.copies import scratch_copy
from ghostpaw_core.sync import settings
from ghostpaw_core.sync.reports import Copy, Place, SyncReport, Via
from ghostpaw_core.sync.settings import Settings
from ghostpaw_core.transfer import Transfer

_NAME = re.compile(r"\w[\w.-]{0,39}")


@dataclass(frozen=True)
class Sync:
    """`named_kind` is for a product whose team places take named records instead of a project."""

    transfer: Transfer
    named_kind: str | None = None

    @property
    def _product(self) -> str:
        return self.transfer.schema.product

    def add_place(
        self,
        db: sqlite3.Connection,
        name: str,
        location: str,
        *,
        all: bool = False,
        scope: str | None = None,
        souls: Iterable[str] = (),
        auto: bool = False,
        author: str | None = None,
        dry_run: bool = False,
        now: datetime | None = None,
    ) -> Place:
        """Add a folder, or a git repository by address, path or the name of the project's remote.

        Give `all` for your own machines. For a team give a project's `scope`, or in souls the
        names of `souls`. Nothing leaves before the first `sync`; the result says what will. With
        `auto`, the MCP server syncs by itself. `author` is what others see on your records.

        Raises:
            ConflictError: A place has that name or that location already.
        """
        from ghostpaw_core.sync.locations import locate

        if not _NAME.fullmatch(limits.text(name, "name", limits.TITLE)):
            raise limits.invalid("The place's name", "must be one short word, such as laptop")
        names = [limits.text(each, "souls", limits.TITLE) for each in limits.batch(souls, "souls")]
        stored = self._project(db, all, scope, names)
        found = locate(location, scopes.working_folder(db, stored) or Path.cwd())
        author = limits.optional_text(author, "author", limits.TITLE) or settings.default_author()
        place = Settings(
            self._product, name, found.via, found.address, author, clock.to_ms(clock.now(now))
        )
        place.repository, place.scope, place.names, place.auto = (
            found.repository,
            stored,
            names,
            auto,
        )
        place.take_new_name(_home(db))
        with atomic(db):
            described = self._described(db, place)
            for other in settings.places_of(db, self._product):
                if other.name == name or (other.address, other.repository) == found[1:]:
                    raise ConflictError(
                        f"The place {other.name} is at {other.address} already.",
                        recovery="Remove it first, or choose another name and location.",
                    )
            if not dry_run:
                if found.via == "folder":
                    _make_folder(Path(found.address))
                place.save(db)
        return described

    def list_places(self, db: sqlite3.Connection) -> list[Place]:
        """Each place as of its last sync. This doesn't reach out to any."""
        return [self._described(db, each) for each in settings.places_of(db, self._product)]

    def remove_place(self, db: sqlite3.Connection, name: str) -> Place:
        """Stop syncing with a place. The records stay here, and what was published stays there.

        Raises:
            NotFoundError: There is no such place.
        """
        from ghostpaw_core.sync.locations import exclusively

        with exclusively(db):
            place = settings.place_named(db, self._product, name)
            described = self._described(db, place)
            settings.forget(db, place)
        return described

    def drop_copy(
        self, db: sqlite3.Connection, name: str, copy: str, *, force: bool = False
    ) -> None:
        """Delete the file of a retired machine from a place, once this copy has all that it held.

        Raises:
            NotFoundError: There is no such place, or no such copy there.
            ConflictError: Its file couldn't be merged, and `force` isn't given.
        """
        from ghostpaw_core.sync.locations import carrier_of, exclusively

        [report] = self.sync(db, name)
        if (problem := report.problem or report.skipped.get(copy)) and not force:
            raise ConflictError(
                f"What {copy} holds may be lost. {problem}", recovery="Sync first, or use force."
            )
        with exclusively(db) as scratch:
            place = settings.place_named(db, self._product, name)
            carrier = carrier_of(place, scratch, may_prompt=False)
            if copy not in (copies := carrier.versions()):
                unknown = limits.unknown("copy", copy, copies).message
                raise NotFoundError(unknown, recovery="`sync status` lists the copies.")
            carrier.remove(copy)
            settings.forget(db, place, copy)

    def sync(
        self,
        db: sqlite3.Connection,
        name: str | None = None,
        *,
        dry_run: bool = False,
        only_auto: bool = False,
        may_prompt: bool = False,
        now: datetime | None = None,
    ) -> list[SyncReport]:
        """Exchange changes with one place, or with all. One that fails has a `problem`.

        `may_prompt` lets git ask for a password at the terminal.

        Raises:
            NotFoundError: There is no such place.
            ConflictError: Another sync of this file is still running after 30 seconds.
        """
        from ghostpaw_core.sync.locations import exclusively

        home, moment = _home(db), clock.now(now)
        with (
            exclusively(db) as scratch,
            scratch_copy(db) if dry_run else nullcontext(db) as working,
        ):
            run = _Run(scratch, home, moment, may_prompt)
            named = [settings.place_named(working, self._product, name)] if name else None
            places = named or settings.places_of(working, self._product)
            chosen = [each for each in places if each.auto or not only_auto]
            reports = {each.name: SyncReport(place=each.name, dry_run=dry_run) for each in chosen}
            for place in chosen:
                self._exchange(working, place, reports[place.name], run)
            # What came from a later place goes on to the earlier ones.
            for place in chosen[:-1] if not dry_run else ():
                if not place.problem and place.serial != triggers.change_serial(working):
                    self._exchange(working, place, reports[place.name], run)
        if not dry_run and any(
            each.added or each.changed or each.erased for each in reports.values()
        ):
            self.transfer.catch_up(db)
        return list(reports.values())

    def _exchange(
        self, db: sqlite3.Connection, place: Settings, report: SyncReport, run: "_Run"
    ) -> None:
        from ghostpaw_core.sync.exchange import Exchange
        from ghostpaw_core.sync.locations import carrier_of

        try:
            carrier = carrier_of(place, run.scratch, may_prompt=run.may_prompt)
            Exchange(db, self.transfer, place, carrier, run.now, report, run.home).run()
            place.synced_at = clock.to_ms(run.now)
        except GhostPawError as error:
            report.problem = error.message
        place.problem = report.problem
        with suppress(GhostPawError):  # Then the next sync has more to read, and no more.
            place.save(db)

    def _project(
        self, db: sqlite3.Connection, all: bool, scope: str | None, names: list[str]
    ) -> str | None:
        team, other = ("--soul NAME", scope) if self.named_kind else ("--scope .", names)
        if other or [all, scope is not None, bool(names)].count(True) != 1:
            raise InvalidInputError(
                f"Give either --all, for your own machines, or {team}, for a team.",
                recovery="It decides what leaves this machine.",
            )
        stored = None if scope is None else scopes.for_writing(db, scope)
        if scope is not None and stored is None:
            raise limits.invalid("scope", "must be a project: global records go only with --all")
        return stored

    def _described(self, db: sqlite3.Connection, place: Settings) -> Place:
        from ghostpaw_core.sync.exchange import records_inside

        with snapshot(db):
            layouts = layouts_of(db, self.transfer.tables)
            inside = records_inside(db, self.transfer, layouts, place)
            counts = {
                kind: scalar(db, f"SELECT count(*) FROM {each.name}")
                if inside is None
                else len(inside[kind])
                for kind, each in layouts.items()
                if each.owner is None
            }
            memories, serial = settings.memories(db, place), triggers.change_serial(db)
        return Place(
            name=place.name,
            via=cast(Via, place.via),
            address=place.address,
            scope=place.scope,
            names=tuple(place.names),
            auto=place.auto,
            author=place.author,
            copy=place.copy,
            synced_at=clock.from_ms(place.synced_at),
            problem=place.problem,
            has_unsent_changes=place.serial != serial,
            leaving={kind: count for kind, count in counts.items() if count},
            copies=tuple(
                Copy(
                    name=copy,
                    author=each.author,
                    published_at=clock.from_ms(each.published_at),
                    problem=each.problem,
                )
                for copy, each in memories.items()
                if copy != place.copy
            ),
        )


class _Run(NamedTuple):
    scratch: Path
    home: str
    now: datetime
    may_prompt: bool


def _home(db: sqlite3.Connection) -> str:
    file = file_of(db)
    return ascii((str(file), file.stat().st_ino)) if file else ""


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(f"Can't create {folder}: {error.strerror}.") from error
