"""Forget, Pin and Unpin in a list, for one row or several, and their Undo."""

import sqlite3
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TypedDict

from ghostpaw_codex._changes import weeding
from ghostpaw_codex._changes.weeding import Decision, SeenBelief, WeededBelief
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.queries import get_beliefs
from ghostpaw_codex._web.person_actions import person_action
from ghostpaw_codex.tools._branch_notes import forgetting_warnings
from ghostpaw_codex.tools._write_replies import privacy_warnings
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import Envelope, Id, Title, success, warning
from ghostpaw_core.tools.envelope import Json, no_op
from ghostpaw_core.web.site import MAX_DIGITS

_DONE = {"forget": "Forgot", "pin": "Pinned", "unpin": "Unpinned"}
_UNDONE = {"forget": "Restored", "pin": "Unpinned", "unpin": "Pinned"}


class UndoEntry(TypedDict):
    id: Id
    fingerprint: Title
    was_private: bool
    displaced_ids: list[Id]


def make_row_keys(db: sqlite3.Connection, beliefs: Iterable[Belief]) -> dict[int, str]:
    """What a form sends for each belief that it shows: "12-" and its fingerprint."""
    return {belief.id: f"{belief.id}-{weeding.take_fingerprint(db, belief)}" for belief in beliefs}


@person_action
def weed(
    db: sqlite3.Connection,
    now: datetime,
    *,
    decision: Decision,
    rows: list[Title] | None = None,
    all_rows: list[Title] | None = None,
) -> Envelope:
    seen = [_parse_row_key(key) for key in all_rows or rows or ()]
    if not seen:
        raise InvalidInputError("No belief is selected.", recovery="Tick some in the list.")
    weeded = weeding.weed_beliefs(db, decision, seen, now)
    if not weeded:
        return no_op(f"{_DONE[decision]} already.")
    entries = [
        {
            "id": belief.id,
            "fingerprint": belief.fingerprint,
            "wasPrivate": belief.was_private,
            "displacedIds": belief.displaced_ids,
        }
        for belief in weeded
    ]
    undo = {"action": "undo_weeding", "input": {"decision": decision, "beliefs": entries}}
    return success(
        f"{_DONE[decision]} {_name_beliefs(weeded)}.",
        {"undo": undo},
        warnings=_list_warnings(db, decision, weeded, now),
    )


@person_action
def undo_weeding(
    db: sqlite3.Connection, now: datetime, *, decision: Decision, beliefs: list[UndoEntry]
) -> Envelope:
    weeded = [WeededBelief(**entry) for entry in beliefs]
    weeding.undo_weeding(db, decision, weeded, now)
    return success(f"{_UNDONE[decision]} {_name_beliefs(weeded)} again.")


def _parse_row_key(key: str) -> SeenBelief:
    number, _, fingerprint = key.partition("-")
    if not number.isdecimal() or len(number) > MAX_DIGITS:
        raise InvalidInputError("The form is malformed.", recovery="Reload the page.")
    return SeenBelief(int(number), fingerprint)


def _name_beliefs(weeded: Sequence[WeededBelief]) -> str:
    if len(weeded) == 1:
        return f"belief {weeded[0].id}"
    return format_count(len(weeded), "belief")


def _list_warnings(
    db: sqlite3.Connection, decision: Decision, weeded: Sequence[WeededBelief], now: datetime
) -> list[Json]:
    beliefs = get_beliefs(db, (belief.id for belief in weeded), now)
    if decision == "pin":
        return privacy_warnings(db, beliefs.values())
    if decision == "unpin":
        return []
    warnings = []
    global_names = [f"#{belief.id}" for belief in beliefs.values() if belief.scope is None]
    if global_names and scopes.current_scope(db) not in (None, scopes.GLOBAL):
        message = f"Global, and so forgotten in every project: {', '.join(global_names)}."
        warnings.append(warning("forgotten_in_every_project", message))
    displaced_ids = [other_id for belief in weeded for other_id in belief.displaced_ids]
    for belief in beliefs.values():
        for branch_warning in forgetting_warnings(db, belief, displaced_ids):
            if branch_warning not in warnings:
                warnings.append(branch_warning)
    return warnings
