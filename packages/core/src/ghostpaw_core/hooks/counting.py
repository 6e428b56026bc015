"""Counting what an agent is given. Whatever goes wrong here, it still gets its text."""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress

from ghostpaw_core import clock
from ghostpaw_core.clients import Objection
from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.hooks.context import HookContext, Hooks
from ghostpaw_core.hooks.journal import open_journal
from ghostpaw_core.hooks.usage import Delivery
from ghostpaw_core.projects import scope
from ghostpaw_core.storage import fetch_column, file_of, in_json_list, json_list


def count_answer(hooks: Hooks, context: HookContext, answer: str | Objection) -> None:
    text = answer.reason if isinstance(answer, Objection) else answer
    if not text or context.is_duplicate:
        return
    db = context.db
    event = context.event
    with suppress(GhostPawError):
        delivery = Delivery(
            _find_project(db, event.folder),
            event.client.name,
            event.kind,
            len(text),
            _find_uids(db, hooks.counted_kind, hooks.ids_in_text(text)),
            _find_uids(db, hooks.counted_kind, context.loaded_ids),
        )
        context.journal.usage.add_delivery(delivery, context.now)


def count_brief(hooks: Hooks | None, db: sqlite3.Connection, brief: str) -> None:
    """For one that an agent has fetched itself, by the command or as the server's resource."""
    if hooks is None:
        return
    with suppress(GhostPawError), open_journal(file_of(db)) as journal:
        given_uids = _find_uids(db, hooks.counted_kind, hooks.ids_in_text(brief))
        delivery = Delivery(_find_project(db, "."), "", "start", len(brief), given_uids)
        journal.usage.add_delivery(delivery, clock.now())


def _find_project(db: sqlite3.Connection, folder: str) -> str:
    return scope.current_scope(db) or scope.match_scope(db, folder or ".").scope


def _find_uids(db: sqlite3.Connection, kind: str, ids: Iterable[int]) -> list[int]:
    """The journal may outlive its product's file, and another file has other ids."""
    ids = list(ids)
    if not ids:
        return []
    sql = f"SELECT uid FROM ghostpaw_uids WHERE kind = ? AND id {in_json_list()}"
    return fetch_column(db, sql, (kind, json_list(ids)))
