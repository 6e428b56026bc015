"""What codex adds to `ghostpaw search`."""

import sqlite3
from datetime import datetime

from ghostpaw_codex import read
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._history.file import find_history_file
from ghostpaw_codex._history.search import results
from ghostpaw_codex._history.search.agent_access import open_for_agent
from ghostpaw_codex._history.turn import FoundTurn
from ghostpaw_codex._history.vectors import start_missing_vectors
from ghostpaw_codex._views.recall.search import RecalledBelief
from ghostpaw_core import notices
from ghostpaw_core.caller import Caller
from ghostpaw_core.errors import InvalidStateError, StorageError
from ghostpaw_core.product.findings import Group, Item, local_day


def search_codex(db: sqlite3.Connection, query: str, limit: int, now: datetime) -> list[Group]:
    beliefs = read.recall(db, query, limit=limit, now=now)
    items = [build_belief_item(belief, *_list_cautions(belief)) for belief in beliefs]
    group = Group(kind="belief", title="Beliefs", total=beliefs.total, items=items)
    return [group, *_search_history(db, query, limit, now)]


def build_belief_item(belief: Belief, *notes: str) -> Item:
    all_notes = list(notes)
    if belief.from_branch:
        all_notes.append(f"from branch {belief.from_branch}")
    if belief.has_left_file:
        all_notes.append("no longer in its file")
    return Item(
        id=belief.id,
        text=belief.current_claim,
        notes=all_notes,
        day=local_day(belief.created_at),
        project=belief.scope,
    )


def _list_cautions(belief: RecalledBelief) -> list[str]:
    cautions = [f"conflicts with {rival_id}" for rival_id in belief.conflicts_with]
    if belief.via:
        cautions.append(f"replaced {belief.via}")
    if not belief.is_active and not belief.replaced_on_branch:
        cautions.append(belief.status)
    if belief.changed_files:
        cautions.append("its source has changed")
    return cautions


def _search_history(db: sqlite3.Connection, query: str, limit: int, now: datetime) -> list[Group]:
    if find_history_file(db) is None:
        return []
    try:
        with open_for_agent(db, None, Caller.COMMAND, now) as (history, place_ids):
            request = results.build_request(query, place_ids, None, None)
            turns = results.find_turns(history, request, limit, 0, has_background=True)
            start_missing_vectors(history)
    except InvalidStateError:
        # History is off here.
        return []
    except StorageError as error:
        notices.add("history_unreadable", f"History wasn't searched. {error}")
        return []
    items = [_build_turn_item(turn) for turn in turns]
    # A search of history ranks many turns without a threshold, so their number says nothing.
    return [Group(kind="turn", title="Nearest turns in history", total=len(items), items=items)]


def _build_turn_item(turn: FoundTurn) -> Item:
    snippets = dict(turn.snippets)
    return Item(
        id=turn.id,
        text=snippets.pop("typed", "") or snippets.pop("subject", ""),
        detail=" … ".join(snippets.values()) or None,
        notes=[turn.client],
        day=local_day(turn.at),
        project=turn.scope,
    )
