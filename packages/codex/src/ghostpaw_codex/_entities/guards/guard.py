"""The guard's record, and reading its table. Every shell command of an agent imports this."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import fetch_rows, in_json_list, json_list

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
    """Also of beliefs that have ended, whose guards do nothing."""
    return _fetch_guards(db, f"g.belief_id {in_json_list(':ids')}", ids=json_list(belief_ids))


def list_visible_guards(db: sqlite3.Connection, reading_scope: str | None) -> list[Guard]:
    """Those of the active beliefs, accepted or not. The scope is from `resolve_for_reading`."""
    condition = f"b.ended_at IS NULL AND {scopes.visible_sql('b.scope')}"
    return _fetch_guards(db, condition, scope=reading_scope)


def list_waiting_guards(db: sqlite3.Connection, *, scope: str | None = None) -> list[Guard]:
    """The guards that do nothing until the user accepts them: teammates' and imported ones."""
    guards = list_visible_guards(db, scopes.resolve_for_reading(db, scope))
    return [guard for guard in guards if not guard.is_accepted]


def _fetch_guards(db: sqlite3.Connection, condition: str, **params: object) -> list[Guard]:
    rows = fetch_rows(db, f"{_GUARDS} WHERE {condition} {_ORDER}", params)
    return [
        Guard(belief_id, pattern, bool(is_strict), bool(is_accepted), claim, scope)
        for belief_id, pattern, is_strict, claim, scope, is_accepted in rows
    ]
