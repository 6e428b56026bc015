"""The guard's record, and reading its table. Every shell command of an agent imports this."""

import sqlite3
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import fetch_column, fetch_rows, fetch_value, in_json_list, json_list

# A CROSS JOIN starts from the guards, which are few.
_GUARDS = """SELECT g.belief_id, g.pattern, g.strict, b.claim, b.scope,
        c.belief_id NOT NULL AS is_accepted
    FROM codex_guards g CROSS JOIN codex_beliefs b ON b.id = g.belief_id
    LEFT JOIN codex_guard_consents c ON c.belief_id = g.belief_id AND c.pattern = g.pattern
        AND c.strict = g.strict AND c.claim = b.claim"""
_ORDER = "ORDER BY g.belief_id, g.pattern"


class Guard(NamedTuple):
    """A belief that stops the shell commands which start with the words of `pattern`.

    It does so once in a conversation, or if it `is_strict`, it asks the person each time. One that
    came from a teammate or an import does nothing until it `is_accepted`.
    """

    belief_id: int
    pattern: str
    is_strict: bool
    is_accepted: bool
    claim: str
    scope: str | None


def guards_of(db: sqlite3.Connection, belief_ids: Iterable[int]) -> list[Guard]:
    """Also of beliefs that have ended, whose guards do nothing unless they still hold here."""
    return _fetch_guards(db, f"g.belief_id {in_json_list(':ids')}", ids=json_list(belief_ids))


def list_visible_guards(
    db: sqlite3.Connection,
    reading_scope: str | None,
    is_wanted: Callable[[Guard], bool] = lambda guard: True,
) -> list[Guard]:
    """Those of the active beliefs, accepted or not. The scope is from `resolve_for_reading`.

    Where an earlier version still holds, as its correction is on another branch, its guards take
    the correction's place. Git is consulted only about the guards that are wanted.
    """
    is_visible = scopes.visible_sql("b.scope")
    guards = _fetch_guards(db, f"b.ended_at IS NULL AND {is_visible}", scope=reading_scope)
    guards = list(filter(is_wanted, guards))
    if not fetch_value(db, "SELECT 1 FROM codex_branches LIMIT 1"):
        return guards

    superseded = _fetch_guards(db, f"b.superseded_by AND {is_visible}", scope=reading_scope)
    superseded = list(filter(is_wanted, superseded))
    held_by_correction = _find_held_versions(db, [*guards, *superseded], reading_scope)
    held_ids = {held_id for ids in held_by_correction.values() for held_id in ids}
    guards = [guard for guard in guards if not held_by_correction.get(guard.belief_id)]
    guards.extend(guard for guard in superseded if guard.belief_id in held_ids)
    return sorted(guards)


def list_waiting_guards(db: sqlite3.Connection, *, scope: str | None = None) -> list[Guard]:
    """The guards that do nothing until the user accepts them: teammates' and imported ones."""
    guards = list_visible_guards(db, scopes.resolve_for_reading(db, scope))
    return [guard for guard in guards if not guard.is_accepted]


def _find_held_versions(
    db: sqlite3.Connection, guards: Iterable[Guard], reading_scope: str | None
) -> dict[int, list[int]]:
    """For the guards' latest versions that are from another branch, the versions that hold here."""
    sql = f"""WITH RECURSIVE versions (id) AS (
            SELECT value FROM json_each(:ids)
            UNION SELECT superseded_by FROM versions JOIN codex_beliefs USING (id))
        SELECT id FROM versions CROSS JOIN codex_beliefs b USING (id)
        WHERE ended_at IS NULL AND {scopes.visible_sql("b.scope")}
            AND id IN (SELECT belief_id FROM codex_branches)"""
    ids = json_list(guard.belief_id for guard in guards)
    latest_ids = fetch_column(db, sql, {"ids": ids, "scope": reading_scope})
    if not latest_ids:
        return {}
    from ghostpaw_codex._entities.branches import find_absent_work

    return {
        belief_id: [held.id for held in work.would_replace]
        for belief_id, work in find_absent_work(db, latest_ids).items()
    }


def _fetch_guards(db: sqlite3.Connection, condition: str, **params: object) -> list[Guard]:
    rows = fetch_rows(db, f"{_GUARDS} WHERE {condition} {_ORDER}", params)
    return [
        Guard(belief_id, pattern, bool(is_strict), bool(is_accepted), claim, scope)
        for belief_id, pattern, is_strict, claim, scope, is_accepted in rows
    ]
