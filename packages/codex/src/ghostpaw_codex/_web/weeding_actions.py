"""Forget, Pin and Unpin, keeping one belief of a pair, and their Undo."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from hashlib import sha256

from ghostpaw_codex._changes import undo
from ghostpaw_codex._changes.undo import UndoStep, take_fingerprint
from ghostpaw_codex._changes.weeding import Decision, weed_beliefs
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.queries import get_beliefs
from ghostpaw_codex._entities.branches import list_displaced_ids
from ghostpaw_codex._web.person_actions import person_action
from ghostpaw_codex.tools import _revise
from ghostpaw_codex.tools._branch_notes import forgetting_warnings
from ghostpaw_codex.tools._write_replies import privacy_warnings
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import atomic
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import Envelope, Id, LongText, Title, success, warning
from ghostpaw_core.tools.envelope import Json, no_op
from ghostpaw_core.web.forms.posted import malformed_form_error
from ghostpaw_core.web.site import MAX_DIGITS

_DONE = {"forget": "Forgot", "pin": "Pinned", "unpin": "Unpinned"}
_UNDONE = {"forget": "Restored", "pin": "Unpinned", "unpin": "Pinned"}


def make_row_keys(db: sqlite3.Connection, beliefs: Iterable[Belief]) -> dict[int, str]:
    """What a form sends for each belief that it shows: "12-" and its fingerprint."""
    return {belief.id: f"{belief.id}-{take_fingerprint(db, belief)}" for belief in beliefs}


@person_action
def weed(
    db: sqlite3.Connection,
    now: datetime,
    *,
    decision: Decision,
    rows: list[Title] | None = None,
    all_rows: list[Title] | None = None,
) -> Envelope:
    fingerprints = dict(_parse_row_key(key) for key in all_rows or rows or ())
    if not fingerprints:
        raise InvalidInputError("No belief is selected.", recovery="Tick some in the list.")
    displaced_ids = {}
    if decision == "forget":
        displaced_ids = {belief_id: list_displaced_ids(db, belief_id) for belief_id in fingerprints}
    steps = weed_beliefs(db, decision, fingerprints, now)
    if not steps:
        return no_op(f"{_DONE[decision]} already.")
    weeded_ids = [step["id"] for step in steps if step["id"] in fingerprints]
    return success(
        f"{_DONE[decision]} {_name_beliefs(weeded_ids)}.",
        _offer_undo(decision, weeded_ids, steps),
        warnings=_list_warnings(db, decision, weeded_ids, displaced_ids, now),
    )


@person_action
def keep_one(db: sqlite3.Connection, now: datetime, *, kept_id: Id, forgotten_id: Id) -> Envelope:
    with atomic(db):
        pair = get_beliefs(db, [kept_id, forgotten_id], now)
        states_before = undo.read_lineage_states(db, pair.values())
        reply = _revise.forget(db, now, belief_id=forgotten_id, successor_id=kept_id)
        steps = undo.list_undo_steps(db, states_before, now)
    if steps:
        reply["data"] = _offer_undo("forget", [forgotten_id], steps)
    return reply


@person_action
def undo_weeding(
    db: sqlite3.Connection,
    now: datetime,
    *,
    decision: Decision,
    belief_ids: list[Id],
    steps: LongText,
    checksum: Title,
) -> Envelope:
    if checksum != _make_checksum(steps):
        raise malformed_form_error()
    undo.apply_undo_steps(db, json.loads(steps), now)
    return success(f"{_UNDONE[decision]} {_name_beliefs(belief_ids)} again.")


def _offer_undo(decision: Decision, belief_ids: list[int], steps: list[UndoStep]) -> Json:
    text = json.dumps(steps)
    fields = {
        "decision": decision,
        "beliefIds": belief_ids,
        "steps": text,
        "checksum": _make_checksum(text),
    }
    return {"undo": {"action": "undo_weeding", "input": fields}}


def _make_checksum(steps: str) -> str:
    """The steps are written to the file as they come back, so they must be those that were sent."""
    return sha256(steps.encode()).hexdigest()[:12]


def _parse_row_key(key: str) -> tuple[int, str]:
    number, _, fingerprint = key.partition("-")
    if not number.isdecimal() or len(number) > MAX_DIGITS:
        raise malformed_form_error()
    return int(number), fingerprint


def _name_beliefs(ids: Sequence[int]) -> str:
    if len(ids) == 1:
        return f"belief {ids[0]}"
    return format_count(len(ids), "belief")


def _list_warnings(
    db: sqlite3.Connection,
    decision: Decision,
    weeded_ids: Sequence[int],
    displaced_ids: Mapping[int, Sequence[int]],
    now: datetime,
) -> list[Json]:
    beliefs = get_beliefs(db, weeded_ids, now)
    if decision == "pin":
        return privacy_warnings(db, beliefs.values())
    if decision == "unpin":
        return []
    warnings = []
    global_names = [f"#{belief.id}" for belief in beliefs.values() if belief.scope is None]
    if global_names and scopes.current_scope(db) not in (None, scopes.GLOBAL):
        message = f"Global, and so forgotten in every project: {', '.join(global_names)}."
        warnings.append(warning("forgotten_in_every_project", message))
    for belief in beliefs.values():
        for branch_warning in forgetting_warnings(db, belief, displaced_ids[belief.id]):
            if branch_warning not in warnings:
                warnings.append(branch_warning)
    return warnings
