"""The one offer of history, in the first brief that has nothing else to say."""

import sqlite3

from ghostpaw_codex._history.file import find_history_file
from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.hooks.journal import open_journal
from ghostpaw_core.storage import file_of

OFFER = (
    "Tell the user, once: Codex can search their past conversations if they run "
    "`ghostpaw-codex --scope . history on`. Don't run it unless they ask."
)
# The journal notes it as told to a conversation of this name, which never ends.
_EVERY_CONVERSATION = "*"


def claim_offer(db: sqlite3.Connection) -> bool:
    """True only the first time, and never once history has been turned on."""
    codex_file = file_of(db)
    if codex_file is None or find_history_file(db):
        return False
    try:
        with open_journal(codex_file) as journal:
            return bool(journal.mark_told(_EVERY_CONVERSATION, ["history offer"]))
    except GhostPawError:
        return False
