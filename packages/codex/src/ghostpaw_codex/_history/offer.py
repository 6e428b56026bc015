"""The one offer of history, in the first brief that has nothing else to say."""

import sqlite3
from collections.abc import Sequence

from ghostpaw_codex._history.file import find_history_file
from ghostpaw_core.brief import do_notes_fit
from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.hooks.journal import open_journal
from ghostpaw_core.projects import scope
from ghostpaw_core.storage import fetch_value, file_of

_OFFER = (
    "Tell the user, once: Codex can search their past conversations if they run "
    "`ghostpaw-codex --scope . history on`. Don't run it unless they ask."
)
# The journal notes it as told to a conversation of this name, which never ends.
_EVERY_CONVERSATION = "*"


def claim_offer(db: sqlite3.Connection, notes: Sequence[str | None], max_chars: int) -> str | None:
    """The offer, for a brief that has room for it beside its other notes. It is made only once."""
    codex_file = file_of(db)
    if codex_file is None or find_history_file(db) or _sees_beliefs(db):
        return None
    if not do_notes_fit([*notes, _OFFER], max_chars):
        return None
    try:
        with open_journal(codex_file) as journal:
            is_first = journal.mark_told(_EVERY_CONVERSATION, ["history offer"])
    except GhostPawError:
        return None
    return _OFFER if is_first else None


def _sees_beliefs(db: sqlite3.Connection) -> bool:
    sql = f"SELECT 1 FROM codex_beliefs WHERE ended_at IS NULL AND {scope.visible_sql()} LIMIT 1"
    return bool(fetch_value(db, sql, {"scope": scope.resolve_for_reading(db, None)}))
