"""History's part in `projects`, and in its `rename`, `merge` and `move`."""

import sqlite3
from collections import defaultdict
from pathlib import Path

from ghostpaw_codex._history.earlier_conversations import forget_moved_place
from ghostpaw_codex._history.file import History, find_history_file, hold_writer_lock, open_history
from ghostpaw_codex._history.places import (
    Place,
    count_stored,
    find_by_name,
    find_place_ids,
    is_repository_of,
    load_places,
    name_projects,
)
from ghostpaw_core import notices
from ghostpaw_core.errors import StorageError
from ghostpaw_core.projects import naming, registry
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.projects.catalogue import Project
from ghostpaw_core.projects.checkout import checkout_of
from ghostpaw_core.projects.checkout_ids import ensure_repository_id, stand_in_for_id
from ghostpaw_core.storage import atomic, insert, update
from ghostpaw_core.text import format_count


def list_history_projects(codex_db: sqlite3.Connection) -> list[Project]:
    """The projects that have conversations, as far as those are read."""
    if find_history_file(codex_db) is None:
        return []
    try:
        with open_history(codex_db) as history:
            return _count_by_project(history)
    except StorageError as error:
        notices.add("history_unusable", f"{error.message} {error.recovery}")
        return []


def _count_by_project(history: History) -> list[Project]:
    places = load_places(history.db)
    names = name_projects(history.codex_db, places.values())
    place_ids = defaultdict(list)
    for place_id, place in places.items():
        place_ids[names[place.key]].append(place_id)
    projects = []
    for name, ids in place_ids.items():
        conversations, _ = count_stored(history.db, ids)
        if conversations:
            records = {"conversation": conversations}
            folder = places[ids[0]].folder or None
            projects.append(Project(name=name, scope=name, records=records, folder=folder))
    return projects


def register_project(codex_db: sqlite3.Connection, name: str) -> None:
    """If only history knows a project by this name, register it, so that it can be changed."""
    if find_history_file(codex_db) is None or scopes.is_folder(name):
        return
    if registry.find_project(codex_db, name) or naming.find_by_short_name(codex_db, name):
        return
    with open_history(codex_db) as history:
        places = load_places(history.db).values()
    names = name_projects(codex_db, places)
    wanted = find_by_name(name, set(names.values()))
    for place in {place.key: place for place in places}.values():
        if names[place.key] not in wanted:
            continue
        marks = [place.key, *_make_repository_marks(place)]
        if not any(kind in registry.KEY_KINDS for kind, _ in marks):
            marks.append(("key", registry.random_key()))
        registry.save_project(codex_db, names[place.key], marks)


def _make_repository_marks(place: Place) -> list[registry.Mark]:
    """Core doesn't know history's mark for a repository without an id, so that gets one now."""
    checkout = checkout_of(Path(place.folder))
    if place.kind != "no id" or checkout is None or not is_repository_of(checkout, place):
        return []
    if repository_id := ensure_repository_id(checkout.store):
        return [("id", repository_id)]
    if stand_in := stand_in_for_id(checkout.store):
        return [("no id", stand_in)]
    return []


def move_conversations(
    codex_db: sqlite3.Connection, source: str, target: str, is_confirmed: bool
) -> str | None:
    """Returns what was moved, in words. Whether each project is on stays as it was."""
    if find_history_file(codex_db) is None or source == target:
        return None
    with open_history(codex_db) as history, hold_writer_lock(history.path):
        source_ids = find_place_ids(history, source) or []
        places = load_places(history.db)
        chosen = {place_id: places[place_id] for place_id in source_ids}
        if not is_confirmed:
            chosen = _leave_other_folders(history, chosen, target)
        conversations, _ = count_stored(history.db, list(chosen))
        if not conversations:
            return None
        with atomic(history.db):
            for place_id, place in chosen.items():
                forget_moved_place(history.db, place)
                _hand_over_place(history.db, place_id, place, target)
    return format_count(conversations, "conversation")


def _leave_other_folders(
    history: History, places: dict[int, Place], target: str
) -> dict[int, Place]:
    """A project of several folders may be a template, whose other clones are others' business."""
    if len({place.folder for place in places.values()}) <= 1:
        return places
    own_folders = registry.marks_of(history.codex_db, target, "folder")
    own = {place_id: place for place_id, place in places.items() if place.folder in own_folders}
    left, _ = count_stored(history.db, [place_id for place_id in places if place_id not in own])
    if left:
        message = (
            f"History leaves {format_count(left, 'conversation')} of other folders behind. "
            "With --confirm, they move too."
        )
        notices.add("history_left_behind", message)
    return own


def _hand_over_place(db: sqlite3.Connection, place_id: int, place: Place, target: str) -> None:
    update(db, "history_places", place_id, kind="name", mark=target, has_joined=0, switch=None)
    if place.switch:
        columns = place._asdict()
        del columns["id"]
        insert(db, "history_places", **columns)
