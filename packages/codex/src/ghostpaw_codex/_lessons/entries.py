"""A lesson's id and the decision on it.

Each place has its own row, as places are merged into projects later. The rows of one project that
have the same kind and key are one entry.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from ghostpaw_codex._history.file import History, open_history
from ghostpaw_codex._history.keys import make_key
from ghostpaw_codex._history.places import Place, load_places, name_projects
from ghostpaw_core import clock, limits
from ghostpaw_core.errors import NotFoundError
from ghostpaw_core.storage import after_commit, atomic, fetch_rows, fetch_value, update

if TYPE_CHECKING:
    from ghostpaw_codex._lessons.lesson import LessonStatus


class Decision(NamedTuple):
    """The last three are for undoing an acceptance.

    `guard_key` stands for the guard that it added, and `belief_key` for how it left the belief.
    """

    status: "LessonStatus"
    settled_at: datetime | None = None
    belief_id: int | None = None
    has_made_belief: bool = False
    guard_key: int | None = None
    belief_key: int | None = None


class Entry(NamedTuple):
    """`ids` are those of its rows, in order. The first is the lesson's.

    `place_ids` are all of its project's, whether they have a row or not.
    """

    ids: tuple[int, ...]
    kind: str
    key: int
    scope: str
    place_ids: list[int]
    decision: Decision


def load_entries(history: History, place_ids: Sequence[int] | None) -> list[Entry]:
    """Those of these places, or of all."""
    places = load_places(history.db)
    names = name_projects(history.codex_db, places.values())
    scope_by_id = {}
    scope_by_key = {}
    ids_by_scope = defaultdict(list)
    for place_id, place in places.items():
        if place_ids is None or place_id in place_ids:
            scope_by_id[place_id] = scope_by_key[_make_place_key(place)] = names[place.key]
            ids_by_scope[names[place.key]].append(place_id)

    groups: dict[tuple[str, str, int], list[sqlite3.Row]] = defaultdict(list)
    for row in fetch_rows(history.db, "SELECT * FROM history_lessons ORDER BY id"):
        if scope := scope_by_id.get(row["place_id"]) or scope_by_key.get(row["place_key"]):
            groups[scope, row["kind"], row["key"]].append(row)
    return [
        _build_entry(scope, ids_by_scope[scope], rows) for (scope, _, _), rows in groups.items()
    ]


def find_entry(history: History, lesson_id: int, place_ids: Sequence[int] | None) -> Entry:
    limits.integer(lesson_id, "lesson_id")
    for entry in load_entries(history, place_ids):
        if lesson_id in entry.ids:
            return entry
    raise make_not_found_error(lesson_id)


def make_not_found_error(lesson_id: int) -> NotFoundError:
    return NotFoundError(
        f"There is no lesson {lesson_id} here.", recovery="The list of `lessons` has the ids."
    )


def save_decision(codex_db: sqlite3.Connection, entry: Entry, decision: Decision) -> None:
    """It waits for codex's open transaction, as a rollback there takes the belief with it."""
    after_commit(codex_db, lambda: _write_decision(codex_db, entry, decision))


def _write_decision(codex_db: sqlite3.Connection, entry: Entry, decision: Decision) -> None:
    values = decision._asdict() | {"settled_at": clock.to_ms(decision.settled_at)}
    sql = "SELECT place_id FROM history_lessons WHERE id = ?"
    with open_history(codex_db) as history, atomic(history.db):
        places = load_places(history.db)
        for row_id in entry.ids:
            update(history.db, "history_lessons", row_id, **values)
            if place := places.get(fetch_value(history.db, sql, (row_id,))):
                update(history.db, "history_lessons", row_id, place_key=_make_place_key(place))


def _build_entry(scope: str, place_ids: list[int], rows: Sequence[sqlite3.Row]) -> Entry:
    """Of merged projects' decisions, the latest holds."""
    decided = max(rows, key=lambda row: (row["status"] != "open", row["settled_at"] or 0))
    return Entry(
        ids=tuple(row["id"] for row in rows),
        kind=decided["kind"],
        key=decided["key"],
        scope=scope,
        place_ids=place_ids,
        decision=Decision(
            status=decided["status"],
            settled_at=clock.from_ms(decided["settled_at"]),
            belief_id=decided["belief_id"],
            has_made_belief=bool(decided["has_made_belief"]),
            guard_key=decided["guard_key"],
            belief_key=decided["belief_key"],
        ),
    )


def _make_place_key(place: Place) -> int:
    """Not from its mark, which changes when the repository gets an id or an origin."""
    return make_key(place.folder, place.fingerprint)
