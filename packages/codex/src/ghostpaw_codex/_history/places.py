"""Places: the repositories and folders that conversations were held in, and their projects.

A place keeps the mark by which core recognises its project, and not the project's name. So a
rename or a merge needs no change here, and a folder needn't be registered or written to.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ghostpaw_codex._history.file import History
from ghostpaw_core.errors import ClarificationError
from ghostpaw_core.projects import naming, registry
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.projects.checkout import Checkout, checkout_of, path_text
from ghostpaw_core.projects.checkout_ids import read_repository_id, stand_in_for_id
from ghostpaw_core.projects.registry import Mark
from ghostpaw_core.storage import fetch_rows, json_list, update

_KINDS_BEFORE_AN_ORIGIN = ("id", "no id")


class Place(NamedTuple):
    """`kind` is one of the registry's: `origin`, `id`, `no id`, `plain`, or a project's `name`."""

    folder: str
    kind: str
    mark: str
    # Tells a repository from a later one at its path. Outside git it is empty.
    fingerprint: str = ""
    # Whether its first origin had a project already, which may have been a mistake.
    has_joined: bool = False
    # What the user has said of its project: "on", "off" or nothing.
    switch: str | None = None
    # None until it is stored.
    id: int | None = None

    @property
    def key(self) -> Mark:
        return (self.kind, self.mark)


def load_places(db: sqlite3.Connection) -> dict[int, Place]:
    sql = f"SELECT {', '.join(Place._fields)} FROM history_places ORDER BY id"
    return {row["id"]: Place(*row) for row in fetch_rows(db, sql)}


def read_fingerprint(store: Path) -> str:
    """`git init` and `git clone` write `description`, and git never touches it again."""
    try:
        status = (store / "description").lstat()
    except OSError:
        return stand_in_for_id(store) or path_text(store)
    return f"{status.st_ino} {status.st_mtime_ns}"


def make_earlier_mark(path_key: int) -> str:
    """That of whatever was at a path before the checkouts that history has met there."""
    return f"before {path_key}"


def describe_repository(checkout: Checkout) -> Place:
    folder = path_text(checkout.home)
    fingerprint = read_fingerprint(checkout.store)
    if origin := checkout.origin:
        return Place(folder, "origin", path_text(origin), fingerprint)
    if repository_id := read_repository_id(checkout.store):
        return Place(folder, "id", repository_id, fingerprint)
    return Place(folder, "no id", fingerprint, fingerprint)


def describe_folder(folder: Path) -> Place:
    checkout = checkout_of(folder)
    if checkout and checkout.is_intact:
        return describe_repository(checkout)
    return Place(path_text(folder), "plain", path_text(folder))


def find_registered_project(codex_db: sqlite3.Connection, place: Place) -> str | None:
    if place.kind == "name":
        return registry.current_name(codex_db, place.mark)
    return registry.find_project_by_mark(codex_db, *place.key)


def name_projects(codex_db: sqlite3.Connection, places: Iterable[Place]) -> dict[Mark, str]:
    """The project of each key. One that isn't registered has the name that core would give it."""
    names = {}
    for place in places:
        if place.key in names:
            continue
        short_name = Path(place.folder).name or "unknown"
        registered = find_registered_project(codex_db, place)
        names[place.key] = registered or naming.unused_name(codex_db, short_name, place.key)
    return names


def find_place_ids(history: History, scope: str | None) -> list[int] | None:
    """The places that a reader in `scope` sees, for `visible_sql`. None is all of them."""
    match = scopes.match_scope(history.codex_db, scope)
    if match.scope == scopes.ALL:
        return None
    if match.folder:
        follow_repositories(history, [match.folder])
    places = load_places(history.db)
    names = name_projects(history.codex_db, places.values())

    wanted = set()
    if registry.find_project(history.codex_db, match.scope):
        wanted.update([match.scope, *match.parts])
    elif not match.folder and match.scope != scopes.GLOBAL:
        wanted.update(find_by_name(match.scope, set(names.values())))
    if match.folder and (own_name := names.get(describe_folder(match.folder).key)):
        wanted.add(own_name)
    return [place_id for place_id, place in places.items() if names[place.key] in wanted]


def visible_sql(column: str = "place_id") -> str:
    """The SQL condition for the places that `places_parameter` binds."""
    return f"(:places IS NULL OR {column} IN (SELECT value FROM json_each(:places)))"


def places_parameter(place_ids: Sequence[int] | None) -> dict[str, str | None]:
    if place_ids is None:
        return {"places": None}
    return {"places": json_list(place_ids)}


def count_stored(db: sqlite3.Connection, place_ids: Sequence[int] | None) -> tuple[int, int]:
    """The conversations and the turns of these places."""
    sql = f"""SELECT count(DISTINCT session), count(*) FROM history_conversations c
        JOIN history_turns ON conversation_id = c.id WHERE {visible_sql()}"""
    ((conversations, turns),) = fetch_rows(db, sql, places_parameter(place_ids))
    return conversations, turns


def follow_repositories(history: History, folders: Iterable[Path]) -> None:
    """A place without an origin follows its repository: to an id, a first origin or a new path.

    `folders` are where the user is now, which is how a repository that was moved is found.
    """
    places = load_places(history.db)
    other_checkouts = [checkout_of(folder) for folder in folders]
    for place_id, place in places.items():
        if place.kind not in _KINDS_BEFORE_AN_ORIGIN and not place.has_joined:
            continue
        checkouts = [checkout_of(Path(place.folder)), *other_checkouts]
        checkout = next(
            (each for each in checkouts if each and is_repository_of(each, place)), None
        )
        if checkout is None:
            continue
        present = describe_repository(checkout)
        has_joined = place.has_joined
        if present.key != place.key:
            has_joined = _has_other_project(history, checkout, present, places.values())
        present = present._replace(has_joined=has_joined, switch=place.switch, id=place_id)
        if present != place:
            columns = present._asdict()
            del columns["switch"], columns["id"]
            update(history.db, "history_places", place_id, **columns)


def is_repository_of(checkout: Checkout, place: Place) -> bool:
    if not checkout.is_intact:
        return False
    if place.kind == "id":
        return read_repository_id(checkout.store) == place.mark
    return read_fingerprint(checkout.store) == place.fingerprint


def _has_other_project(
    history: History, checkout: Checkout, present: Place, places: Iterable[Place]
) -> bool:
    """Whether the origin that a repository has just got was another checkout's before."""
    if present.kind != "origin":
        return False
    if any(place.key == present.key and place.folder != present.folder for place in places):
        return True
    repository_id = read_repository_id(checkout.store)
    own_project = registry.find_project_by_mark(history.codex_db, "id", repository_id)
    origin_project = find_registered_project(history.codex_db, present)
    return bool(own_project and origin_project and own_project != origin_project)


def find_by_name(name: str, projects: set[str]) -> list[str]:
    if name in projects:
        return [name]
    matches = sorted(project for project in projects if naming.short_name(project) == name)
    if len(matches) > 1:
        raise ClarificationError(
            f"Several projects are called {name}. Which is meant?",
            reason="ambiguous_target",
            missing=["scope"],
            options=matches,
        )
    return matches
