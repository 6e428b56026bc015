"""Finding the place of the folder that a transcript names, which may be gone by now."""

import os
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ghostpaw_codex._history.file import History
from ghostpaw_codex._history.keys import make_key
from ghostpaw_codex._history.places import (
    Place,
    describe_repository,
    load_places,
    read_birth,
)
from ghostpaw_core.projects import registry
from ghostpaw_core.projects.checkout import Checkout, checkout_of, normalise_address, path_text
from ghostpaw_core.projects.recognition import match_project
from ghostpaw_core.storage import execute, fetch_value, insert


class Location(NamedTuple):
    place: Place
    # The worktree, or outside git the folder itself. Changed files are named from there.
    top: str
    # When the repository was made, if that is known.
    born_ns: int = 0


class Locator:
    """Locates folders for one look at the transcripts. It writes nothing into them."""

    def __init__(self, history: History, *, is_read_only: bool = False) -> None:
        self._history = history
        self._is_read_only = is_read_only
        self._places = load_places(history.db)
        self._locations: dict[str, Location] = {}

    def locate(self, folder: str, written_ns: int) -> Location:
        """Where a transcript that was last written at that time was held."""
        if folder not in self._locations:
            self._locations[folder] = self._locate_now(folder)
            self._note_repository(self._locations[folder])
        location = self._locations[folder]
        if written_ns >= location.born_ns:
            return location
        return location._replace(place=self._find_earlier_place(location))

    def store(self, location: Location) -> int:
        """The id of the location's place, which is stored if it is new."""
        db = self._history.db
        place = location.place
        place_id = place.id or self._find_place_id(place)
        if place_id is None:
            columns = {name: getattr(place, name) for name in ("folder", "kind", "mark")}
            place_id = insert(db, "history_places", fingerprint=place.fingerprint, **columns)
            self._places[place_id] = place._replace(id=place_id)
        if place.fingerprint:
            sql = "INSERT OR IGNORE INTO history_worktrees VALUES (?, ?)"
            execute(db, sql, (location.top, place_id))
        return place_id

    def _note_repository(self, location: Location) -> None:
        if location.place.fingerprint and not self._is_read_only:
            sql = "INSERT OR IGNORE INTO history_met_repositories VALUES (?, ?, ?)"
            execute(self._history.db, sql, _make_repository_keys(location))

    def _find_earlier_place(self, location: Location) -> Place:
        """For a transcript that is older than the repository. That may only be a new clone."""
        if earlier := self._find_last_place(location.top, other_than=location.place.fingerprint):
            return earlier
        path_key, fingerprint_key, project_key = _make_repository_keys(location)
        sql = """SELECT project_key FROM history_met_repositories
            WHERE path_key = ? AND fingerprint_key != ? ORDER BY rowid DESC LIMIT 1"""
        earlier_key = fetch_value(self._history.db, sql, (path_key, fingerprint_key))
        if earlier_key in (None, project_key):
            return location.place
        # History was off for it, so nothing more is known of it.
        mark = f"replaced {earlier_key}"
        return Place(location.place.folder, "no id", mark, mark)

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
                return _locate_checkout(checkout, top)
            place = self._find_last_place(path_text(top))
            if place is None:
                continue
            # The repository around it may have replaced the one that had such a worktree.
            if enclosing and path_text(enclosing.home) == place.folder:
                return _locate_checkout(enclosing, top)
            return Location(place, path_text(top))
        if enclosing:
            return _locate_checkout(enclosing, path)
        return None

    def _find_last_place(self, top: str, other_than: str = "") -> Place | None:
        sql = """SELECT max(id) FROM history_worktrees JOIN history_places ON id = place_id
            WHERE path = ? AND fingerprint != ?"""
        return self._places.get(fetch_value(self._history.db, sql, (top, other_than)))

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
    if place.kind == "origin":
        # The client records the address as git rewrites it, perhaps for a mirror or an ssh alias.
        is_other = origin.partition("/")[2] != place.mark.partition("/")[2]
    elif place.fingerprint:
        # Otherwise this repository has only lost its origin.
        is_other = written_ns < location.born_ns
    else:
        is_other = _is_usable_path(location.top) and not os.path.exists(location.top)
    if is_other:
        return Location(Place(location.top, "origin", origin), location.top)
    return location


def _locate_checkout(checkout: Checkout, top: Path) -> Location:
    return Location(describe_repository(checkout), path_text(top), read_birth(checkout.store).at_ns)


def _make_repository_keys(location: Location) -> tuple[int, int, int]:
    place = location.place
    return make_key(location.top), make_key(place.fingerprint), make_key(place.key)


def _is_usable_path(folder: str) -> bool:
    """A transcript may name no folder, or one of another operating system."""
    try:
        return os.path.isabs(folder) and b"\0" not in os.fsencode(folder)
    except UnicodeEncodeError:
        return False
