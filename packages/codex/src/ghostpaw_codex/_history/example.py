"""An example's history. The file says that it is one, so no process reads a transcript into it."""

import math
import sqlite3
from collections.abc import Sequence

from ghostpaw_codex._history.drafts import DraftCommand, TurnDraft
from ghostpaw_codex._history.file import find_history_file, open_history
from ghostpaw_codex._history.fixes.noticing import notice_retries
from ghostpaw_codex._history.keys import step_key
from ghostpaw_codex._history.places import Place
from ghostpaw_codex._history.placing import Location, Locator
from ghostpaw_codex._history.storing import store_drafts
from ghostpaw_core.clients import TYPED_KINDS, Step
from ghostpaw_core.errors import InvalidStateError
from ghostpaw_core.storage import atomic, execute, fetch_value


def store_example(
    db: sqlite3.Connection, client: str, project: str, steps: Sequence[Step]
) -> list[int]:
    """Store a conversation that starts with something typed. Returns its turns' ids."""
    is_new = find_history_file(db) is None
    location = Location(Place("", "name", project), "")
    drafts = _draft_turns(client, location, steps)
    with open_history(db, create=True) as history:
        if not (is_new or fetch_value(history.db, "SELECT is_example FROM history_settings")):
            raise InvalidStateError(f"{history.path} is a real history, so it takes no example.")
        with atomic(history.db):
            execute(history.db, "UPDATE history_settings SET is_example = 1, is_on_for_all = 1")
            place_id = Locator(history).store(location)
            placed = [(draft, place_id) for draft in drafts]
            store_drafts(history.db, client, placed, is_from_log=False)
        notice_retries(history.db, math.inf)
        sql = "SELECT id FROM history_turns WHERE key = ?"
        return [fetch_value(history.db, sql, (draft.key,)) for draft in drafts]


def _draft_turns(client: str, location: Location, steps: Sequence[Step]) -> list[TurnDraft]:
    """`Drafter` would look for the steps' folder on the disk."""
    drafts = []
    edits = 0
    for step in steps:
        if step.kind in TYPED_KINDS:
            drafts.append(TurnDraft(step_key(client, step.id), location, step))
        elif step.kind == "reply":
            drafts[-1].reply = step
        elif step.kind == "command":
            drafts[-1].commands.append(DraftCommand(step, edits))
        elif step.kind == "change":
            edits += 1
            drafts[-1].files[step.text] = None
    return drafts
