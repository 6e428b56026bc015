"""A product's sync, as the functions that its library exports.

They import most of what they need when they are called, so that other commands start quickly.
"""

import re
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import (
    ConflictError,
    GhostPawError,
    InvalidInputError,
    NotFoundError,
    StorageError,
)
from ghostpaw_core.merge.triggers import change_serial
from ghostpaw_core.projects import registry
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import atomic, file_of
from ghostpaw_core.storage.copies import scratch_copy
from ghostpaw_core.sync import known_copies, settings
from ghostpaw_core.sync.reports import Place, SyncReport
from ghostpaw_core.sync.settings import StoredPlace
from ghostpaw_core.transfer import Transfer

# One word of up to 40 characters, such as `laptop` or `team.shop`.
_PLACE_NAME = re.compile(r"\w[\w.-]{0,39}")


class _SyncRun(NamedTuple):
    """What all places of one call of `sync` share."""

    # In a dry run, a scratch copy of the file.
    db: sqlite3.Connection
    scratch: Path
    file_identity: str
    now: datetime
    dry_run: bool
    may_prompt: bool
    confirm: bool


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
        confirm: bool = False,
        dry_run: bool = False,
        now: datetime | None = None,
    ) -> Place:
        """Add a folder, or a git repository by address, path or the name of the project's remote.

        Give `all` for your own machines. For a team give a project's `scope`, or in souls the
        names of `souls`, whose observations go only from `scope`, by default the current folder.
        Nothing leaves before the first `sync`; the result says what will. With `auto`, the MCP
        server syncs by itself. `author` is what others see on your records.

        Raises:
            ClarificationError: The place is another origin's, and `confirm` isn't given. Its
                `details["leaving"]` has the texts that would go there.
            ConflictError: A place has that name or that location already.
            InvalidInputError: With `all`, the location is a project's or a team's.
        """
        from ghostpaw_core.sync import joining, preview
        from ghostpaw_core.sync.locations import parse_location
        from ghostpaw_core.sync.status import describe_place

        if not _PLACE_NAME.fullmatch(limits.text(name, "name", limits.TITLE)):
            raise limits.invalid_field("The place's name", "must be one short word, such as laptop")
        names = [limits.text(soul, "souls", limits.TITLE) for soul in limits.batch(souls, "souls")]
        self._check_coverage(all, scope, names)
        if names and scope is None:
            scope = _default_project(db)
        project = _resolve_project(db, scope)
        parsed = parse_location(location, scopes.working_folder(db, project) or Path.cwd())
        author = limits.optional_text(author, "author", limits.TITLE)
        place = StoredPlace(
            product=self._product,
            name=name,
            via=parsed.via,
            address=parsed.address,
            author=author or settings.default_author(),
            added_at=clock.to_ms(clock.now(now)),
            spellings=list(parsed.spellings),
            repository=parsed.repository,
            remote_url=parsed.remote_url,
            scope=project,
            names=names,
            auto=auto,
        )
        place.take_new_copy_name(_file_identity(db))
        joining.check_place_is_new(db, place)
        if replaced := joining.find_place_without_project(db, place):
            joining.take_over_copy(place, replaced, keep_author=author is None)
        if all:
            joining.check_place_for_everything(db, place)
        else:
            joining.join_team(db, self.transfer, place, confirm=confirm)
        with atomic(db):
            description = describe_place(db, self.transfer, place)
            # Another process may have added one while the place was being read.
            joining.check_place_is_new(db, place)
            if not dry_run:
                if place.via == "folder":
                    _make_folder(Path(place.address))
                if project:
                    # Or a project that arrives from another machine could take its name.
                    registry.save_project(db, project)
                known_copies.forget_all_copies(db, place.key)
                settings.save_place(db, place)
        if dry_run:
            texts = preview.collect_unsent_texts(db, self.transfer, place)
            return replace(description, leaving_texts=tuple(texts))
        return description

    def list_places(self, db: sqlite3.Connection) -> list[Place]:
        """Each place as of its last sync. This doesn't reach out to any."""
        from ghostpaw_core.sync.status import describe_place

        places = settings.load_places(db, self._product)
        return [describe_place(db, self.transfer, place) for place in places]

    def remove_place(self, db: sqlite3.Connection, name: str) -> Place:
        """Stop syncing with a place. The records stay here, and what was published stays there.

        Raises:
            NotFoundError: There is no such place.
        """
        from ghostpaw_core.sync.exclusive import hold_sync_lock
        from ghostpaw_core.sync.status import describe_place

        with hold_sync_lock(db):
            place = settings.get_place(db, self._product, name)
            description = describe_place(db, self.transfer, place)
            settings.delete_place(db, place)
        return description

    def drop_copy(
        self, db: sqlite3.Connection, name: str, copy: str, *, force: bool = False
    ) -> None:
        """Delete the file of a retired machine from a place, once this copy has all that it held.

        `copy` may also be the name of a conflict copy, which is deleted unread.

        Raises:
            NotFoundError: There is no such place, or no such copy there.
            ConflictError: Its file couldn't be merged, and `force` isn't given.
        """
        from ghostpaw_core.sync.exclusive import hold_sync_lock
        from ghostpaw_core.sync.locations import open_carrier
        from ghostpaw_core.sync.upgrade_places import is_unbound

        [report] = self.sync(db, name)
        is_conflict_copy = copy in report.conflict_copies
        problem = report.problem or report.skipped.get(copy)
        if problem and not force and not is_conflict_copy:
            raise ConflictError(
                f"What {copy} holds may be lost. {problem}", recovery="Sync first, or use force."
            )
        with hold_sync_lock(db) as scratch:
            place = settings.get_place(db, self._product, name)
            if is_unbound(place):
                raise ConflictError(f"Can't drop {copy}. {problem}", recovery="Sync first.")
            carrier = open_carrier(db, place, scratch, may_prompt=False)
            if is_conflict_copy:
                carrier.remove_conflict_copy(copy)
                return
            copies = carrier.list_versions()
            if copy not in copies:
                message = limits.unknown_name("copy", copy, copies).message
                raise NotFoundError(message, recovery="`sync status` lists the copies.")
            carrier.remove(copy)
            known_copies.forget_copy(db, place.key, copy)

    def sync(
        self,
        db: sqlite3.Connection,
        name: str | None = None,
        *,
        dry_run: bool = False,
        only_auto: bool = False,
        may_prompt: bool = False,
        confirm: bool = False,
        now: datetime | None = None,
    ) -> list[SyncReport]:
        """Exchange changes with one place, or with all. One that fails has a `problem`.

        `may_prompt` lets git ask for a password at the terminal. `confirm` is the user's yes to
        the question of the named place, after a report with `needs_confirmation`.

        Raises:
            NotFoundError: There is no such place.
            ConflictError: Another sync of this file is still running after 30 seconds.
        """
        from ghostpaw_core.sync.exclusive import hold_sync_lock

        if confirm and not name:
            raise InvalidInputError(
                "A confirmation is for one place.", recovery="Name it, as in `sync team --confirm`."
            )
        file_identity = _file_identity(db)
        now = clock.now(now)
        with ExitStack() as stack:
            scratch = stack.enter_context(hold_sync_lock(db))
            working_db = db
            if dry_run:
                working_db = stack.enter_context(scratch_copy(db))
            run = _SyncRun(working_db, scratch, file_identity, now, dry_run, may_prompt, confirm)
            reports = self._sync_places(run, self._choose_places(working_db, name, only_auto))
        records_changed = any(report.added or report.changed or report.erased for report in reports)
        if records_changed and not dry_run:
            self.transfer.embed_new_records(db)
        return reports

    def _choose_places(
        self, db: sqlite3.Connection, name: str | None, only_auto: bool
    ) -> list[StoredPlace]:
        if name:
            places = [settings.get_place(db, self._product, name)]
        else:
            places = settings.load_places(db, self._product)
        if only_auto:
            return [place for place in places if settings.syncs_automatically(place)]
        return places

    def _sync_places(self, run: _SyncRun, places: Sequence[StoredPlace]) -> list[SyncReport]:
        reports = {
            place.name: SyncReport(place=place.name, dry_run=run.dry_run) for place in places
        }
        for place in places:
            self._sync_place(run, place, reports[place.name])
        if not run.dry_run:
            # What came from a later place goes on to the earlier ones.
            for place in places[:-1]:
                report = reports[place.name]
                if not report.problem and place.serial != change_serial(run.db):
                    self._sync_place(run, place, report)
        return list(reports.values())

    def _sync_place(self, run: _SyncRun, place: StoredPlace, report: SyncReport) -> None:
        from ghostpaw_core.sync.preview import collect_unsent_texts

        report.lacks_project = place.lacks_project
        place.problem = None
        try:
            self._exchange(run, place, report)
        except GhostPawError as error:
            place.problem = report.problem = error.message
        else:
            if question := settings.pending_question(run.db, place):
                report.problem = question
                report.needs_confirmation = True
                report.leaving = collect_unsent_texts(run.db, self.transfer, place)
            else:
                place.synced_at = clock.to_ms(run.now)
        # If this can't be saved, nothing is lost: the next sync only repeats some work.
        with suppress(GhostPawError):
            settings.save_place(run.db, place)

    def _exchange(self, run: _SyncRun, place: StoredPlace, report: SyncReport) -> None:
        from ghostpaw_core.sync import upgrade_places
        from ghostpaw_core.sync.exchange import Exchange
        from ghostpaw_core.sync.locations import open_carrier

        if upgrade_places.is_unbound(place):
            place.doubt = upgrade_places.bind_place(
                run.db, place, run.scratch, may_prompt=run.may_prompt, confirm=run.confirm
            )
            if place.doubt:
                return
        carrier = open_carrier(run.db, place, run.scratch, may_prompt=run.may_prompt)
        exchange = Exchange(
            run.db, self.transfer, place, carrier, run.now, report, run.file_identity
        )
        exchange.run(confirm=run.confirm)

    def _check_coverage(self, everything: bool, scope: str | None, names: list[str]) -> None:
        """A place holds either everything, or what the product shares with a team."""
        if self.named_kind:
            team_option = "--soul NAME"
            is_for_team = bool(names)
            has_wrong_option = scope is not None and not names
        else:
            team_option = "--scope ."
            is_for_team = scope is not None
            has_wrong_option = bool(names)
        if has_wrong_option or bool(everything) == is_for_team:
            raise InvalidInputError(
                f"Give either --all, for your own machines, or {team_option}, for a team.",
                recovery="It decides what leaves this machine.",
            )


def _resolve_project(db: sqlite3.Connection, scope: str | None) -> str | None:
    """The stored name of the project that `scope` means, if one is given."""
    if scope is None:
        return None
    project = scopes.resolve_for_writing(db, scope)
    if project is None:
        raise limits.invalid_field("scope", "must be a project: global records go only with --all")
    return project


def _default_project(db: sqlite3.Connection) -> str:
    """The project of `GHOSTPAW_SCOPE`, or else of the current folder."""
    if scopes.current_scope(db) in (None, scopes.GLOBAL):
        return "."
    return scopes.resolve_for_writing(db, None) or "."


def _file_identity(db: sqlite3.Connection) -> str:
    """The file's path and inode, which no copy of it has. Empty for a database in memory."""
    file = file_of(db)
    if file is None:
        return ""
    return ascii((str(file), file.stat().st_ino))


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(f"Can't create {folder}: {error.strerror}.") from error
