"""Finding the place of the folder that a transcript names, which may be gone by now."""

import os
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from ghostpaw_codex._history.checkout_age import (
    may_be_clone,
    read_creation_ns,
    read_oldest_entry_ns,
)
from ghostpaw_codex._history.file import History
from ghostpaw_codex._history.file_birth import read_birth_ns
from ghostpaw_codex._history.keys import make_key
from ghostpaw_codex._history.places import (
    Place,
    describe_repository,
    load_places,
    make_earlier_mark,
)
from ghostpaw_core.clients import TranscriptFile
from ghostpaw_core.projects import registry
from ghostpaw_core.projects.checkout import Checkout, checkout_of, normalise_address, path_text
from ghostpaw_core.projects.recognition import match_project
from ghostpaw_core.storage import execute, fetch_rows, fetch_value, insert

_NS_PER_MS = 1_000_000


class Location(NamedTuple):
    place: Place
    # The worktree, or outside git the folder itself. Changed files are named from there.
    top: str
    # The checkout's path, which for a worktree inside the main one is the main one's.
    root: str = ""
    # When the checkout was made, if that is known.
    born_ns: int = 0
    may_be_clone: bool = False
    # For a step that is older than the checkout, the place of that.
    successor: Place | None = None

    @property
    def is_unclaimed(self) -> bool:
        """Whether it is older than the checkout, and of no repository that history has met."""
        return self.place.mark == make_earlier_mark(make_key(self.root))

    def depends_on_time(self, at_ms: int) -> bool:
        """Whether a step at that time, in the same folder, may have another location."""
        if self.successor:
            return True
        return self.may_be_clone and at_ms * _NS_PER_MS < self.born_ns


class _MetRepository(NamedTuple):
    fingerprint_key: int
    project_key: int
    born_ns: int
    may_be_clone: bool


class Locator:
    """Locates folders for one look at the transcripts. It writes nothing into them."""

    def __init__(self, history: History, *, is_read_only: bool = False) -> None:
        self._history = history
        self._is_read_only = is_read_only
        self._places = load_places(history.db)
        self._locations: dict[str, Location] = {}
        self._met_by_root: dict[str, list[_MetRepository]] = {}
        self._read_birth_ns = cache(read_birth_ns)
        self._oldest_entries: dict[str, int | None] = {}

    def locate(self, folder: str, at_ms: int, file: TranscriptFile) -> Location:
        """Where a step at that time was taken, which that file tells of."""
        location = self.locate_present(folder)
        # A log is still being written, so its own time says nothing of a prompt's.
        written_ns = at_ms * _NS_PER_MS if file.is_prompt_log else file.modified_ns
        at_ns = min(at_ms * _NS_PER_MS, written_ns) or written_ns
        if _was_there(location, at_ns, written_ns):
            return location
        place = self._find_earlier_place(location, file.path, at_ns, written_ns)
        if place == location.place:
            return location
        return location._replace(place=place, successor=location.place)

    def locate_present(self, folder: str) -> Location:
        """By what is at that path now, or was there last. History notes that it has met that."""
        if folder not in self._locations:
            self._locations[folder] = self._locate_now(folder)
            self._note_repository(self._locations[folder])
        return self._locations[folder]

    def store(self, location: Location) -> int:
        """The id of the location's place, which is stored if it is new."""
        db = self._history.db
        place = location.place
        place_id = place.id or self._find_place_id(place)
        if place_id is None:
            columns = {name: getattr(place, name) for name in ("folder", "kind", "mark")}
            place_id = insert(db, "history_places", fingerprint=place.fingerprint, **columns)
            self._places[place_id] = place._replace(id=place_id)
        if place.fingerprint and not location.successor:
            sql = "INSERT OR IGNORE INTO history_worktrees VALUES (?, ?)"
            execute(db, sql, (location.top, place_id))
        return place_id

    def _note_repository(self, location: Location) -> None:
        place = location.place
        if place.fingerprint and not self._is_read_only:
            sql = "INSERT OR IGNORE INTO history_met_repositories VALUES (?, ?, ?, ?, ?)"
            keys = (make_key(location.root), make_key(place.fingerprint), make_key(place.key))
            execute(self._history.db, sql, (*keys, location.born_ns, location.may_be_clone))

    def _list_met(self, root: str) -> list[_MetRepository]:
        """The latest first."""
        if root not in self._met_by_root:
            sql = f"""SELECT {", ".join(_MetRepository._fields)} FROM history_met_repositories
                WHERE path_key = ? ORDER BY born_ns DESC, rowid DESC"""
            rows = fetch_rows(self._history.db, sql, (make_key(root),))
            self._met_by_root[root] = [_MetRepository(*row) for row in rows]
        return self._met_by_root[root]

    def _find_earlier_place(
        self, location: Location, path: str, at_ns: int, written_ns: int
    ) -> Place:
        """For a step that is older than the checkout. Only evidence puts it in the same project."""
        for met in self._list_met(location.root):
            if _was_there(met, at_ns, written_ns):
                return self._find_met_place(location, met)
        # The file was copied in, as on a new machine, where every checkout is younger.
        if self._read_birth_ns(path) > location.born_ns:
            return location.place
        if not location.may_be_clone and self._had_present_files(location, written_ns):
            return location.place
        mark = make_earlier_mark(make_key(location.root))
        return Place(location.root, "no id", mark, mark)

    def _find_met_place(self, location: Location, met: _MetRepository) -> Place:
        present = location.place
        if met.fingerprint_key == make_key(present.fingerprint):
            return present
        if met.project_key == make_key(present.key):
            return present
        if place := self._places_by_fingerprint.get(met.fingerprint_key):
            return place
        # History was off for it, so nothing more is known of it.
        mark = f"replaced {met.project_key}"
        return Place(present.folder, "no id", mark, mark)

    def _had_present_files(self, location: Location, written_ns: int) -> bool:
        """Whether `git init` only came to a folder that was in use by then."""
        if location.root not in self._oldest_entries:
            self._oldest_entries[location.root] = read_oldest_entry_ns(location.root)
        oldest_ns = self._oldest_entries[location.root]
        return oldest_ns is not None and oldest_ns < written_ns

    @cached_property
    def _places_by_fingerprint(self) -> dict[int, Place]:
        return {make_key(place.fingerprint): place for place in self._places.values()}

    def _find_place_id(self, place: Place) -> int | None:
        sql = """SELECT min(id) FROM history_places WHERE folder = :folder
            AND kind = :kind AND mark = :mark AND fingerprint = :fingerprint"""
        place_id: int | None = fetch_value(self._history.db, sql, place._asdict())
        return place_id

    def _locate_now(self, folder: str) -> Location:
        if not _is_usable_path(folder):
            name = folder.encode(errors="replace").decode()
            return Location(Place(name, "plain", name), name)
        path = Path(os.path.realpath(folder))
        checkout = checkout_of(path)
        if checkout and not checkout.is_intact:
            checkout = None
        if checkout and os.path.isdir(path):
            return _locate_checkout(checkout, checkout.top)
        if location := self._locate_deleted(path, checkout):
            return location
        name = path_text(path)
        codex_db = self._history.codex_db
        # Core knows where the projects that have beliefs were last seen.
        match = match_project(codex_db, path)
        if match.is_known and not registry.find_project_by_mark(codex_db, "plain", name):
            return Location(Place(name, "name", match.scope), name)
        return Location(Place(name, "plain", name), name)

    def _locate_deleted(self, path: Path, enclosing: Checkout | None) -> Location | None:
        """By what history or git has recorded of a worktree, or else by the repository around."""
        for top in (path, *path.parents):
            if os.path.exists(top):
                break
            if checkout := self._listed_worktrees.get(top):
                return self._date_as_met(_locate_checkout(checkout, top))
            place = self._find_last_place(path_text(top))
            if place is None:
                continue
            # The repository around it may have replaced the one that had such a worktree.
            if enclosing and path_text(enclosing.home) == place.folder:
                return _locate_checkout(enclosing, top)
            return self._date_as_met(Location(place, path_text(top), path_text(top)))
        if enclosing:
            return _locate_checkout(enclosing, path)
        return None

    def _date_as_met(self, location: Location) -> Location:
        """A deleted checkout no longer shows when it was made."""
        for met in self._list_met(location.root):
            if met.fingerprint_key == make_key(location.place.fingerprint):
                return location._replace(born_ns=met.born_ns, may_be_clone=met.may_be_clone)
        return location

    def _find_last_place(self, top: str) -> Place | None:
        sql = "SELECT max(place_id) FROM history_worktrees WHERE path = ?"
        return self._places.get(fetch_value(self._history.db, sql, (top,)))

    @cached_property
    def _listed_worktrees(self) -> dict[Path, Checkout]:
        """Git lists a deleted worktree until it is pruned."""
        folders = {place.folder for place in self._places.values() if place.fingerprint}
        folders.update(registry.list_marks(self._history.codex_db, "folder"))
        folders.update(location.place.folder for location in self._locations.values())
        worktrees = {}
        for folder in filter(_is_usable_path, folders):
            checkout = checkout_of(Path(folder))
            if checkout and checkout.is_intact:
                worktrees.update(dict.fromkeys(checkout.worktrees, checkout))
        return worktrees


def apply_recorded_origin(location: Location, address: str, written_ns: int) -> Location:
    """The origin that a transcript recorded may show that the folder held another repository."""
    place = location.place
    origin = path_text(normalise_address(address, Path(location.top)))
    if location.successor and _has_origin(location.successor, origin):
        return Location(location.successor, location.top)
    if place.kind == "origin":
        is_other = not _has_origin(place, origin)
    elif location.is_unclaimed:
        is_other = True
    elif place.fingerprint:
        # Otherwise this repository has only lost its origin.
        is_other = written_ns < location.born_ns
    else:
        is_other = _is_usable_path(location.top) and not os.path.exists(location.top)
    if is_other:
        return Location(Place(location.top, "origin", origin), location.top)
    return location


def _has_origin(place: Place, origin: str) -> bool:
    """The client records the address as git rewrites it, perhaps for a mirror or an ssh alias."""
    return place.kind == "origin" and origin.partition("/")[2] == place.mark.partition("/")[2]


def _was_there(checkout: Location | _MetRepository, at_ns: int, written_ns: int) -> bool:
    """`git init` is no new owner by itself, so a conversation that goes on past it stays whole."""
    if checkout.may_be_clone:
        return at_ns >= checkout.born_ns
    return written_ns >= checkout.born_ns


def _locate_checkout(checkout: Checkout, top: Path) -> Location:
    root = top
    if top.is_relative_to(checkout.home):
        root = checkout.home
    elif top.is_relative_to(checkout.top):
        root = checkout.top
    return Location(
        describe_repository(checkout),
        path_text(top),
        path_text(root),
        read_creation_ns(checkout, root),
        may_be_clone(checkout.store),
    )


def _is_usable_path(folder: str) -> bool:
    """A transcript may name no folder, or one of another operating system."""
    try:
        return os.path.isabs(folder) and b"\0" not in os.fsencode(folder)
    except UnicodeEncodeError:
        return False
