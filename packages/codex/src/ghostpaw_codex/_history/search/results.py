"""Searching history, and reading a turn that was found."""

import sqlite3
from collections.abc import Sequence
from dataclasses import fields
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

from ghostpaw_codex._entities.beliefs.filters import check_period
from ghostpaw_codex._history.coverage import find_places_or_warn
from ghostpaw_codex._history.file import History
from ghostpaw_codex._history.places import places_parameter, visible_sql
from ghostpaw_codex._history.queries import load_turns
from ghostpaw_codex._history.search.snippets import cut_snippets, list_stems
from ghostpaw_codex._history.turn import FoundTurn, Turn, TurnDetail
from ghostpaw_codex._history.update import open_updated
from ghostpaw_core import limits, notices
from ghostpaw_core.errors import NotFoundError
from ghostpaw_core.records.paging import Page, check_window
from ghostpaw_core.storage import fetch_column, fetch_value, snapshot

if TYPE_CHECKING:
    from ghostpaw_codex._history.search.ranking import Request

_NEIGHBOURS_EACH_SIDE = 2


def search_history(
    db: sqlite3.Connection,
    query: str,
    *,
    since: datetime | date | None = None,
    until: datetime | date | None = None,
    scope: str | None = None,
    limit: int | None = 10,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[FoundTurn]:
    """The project's turns that match `query` by words or by meaning, best first, up to 100.

    `since` and `until` keep those that began in that time; a date is a whole local day.

    Raises:
        InvalidStateError: History has never been turned on.
    """
    check_window(limit, offset)
    with open_updated(db, scope=scope, now=now) as history:
        request = build_request(query, find_places_or_warn(history, scope), since, until)
        return find_turns(history, request, limit, offset)


def search_for_command(
    db: sqlite3.Connection,
    query: str,
    period: tuple[date | None, date | None],
    scope: str | None,
    limit: int,
    offset: int,
) -> Page[FoundTurn]:
    """As `search_history`, but with a process for the missing vectors. The library starts none."""
    from ghostpaw_codex._history.vectors import start_missing_vectors

    check_window(limit, offset)
    with open_updated(db, scope=scope) as history:
        request = build_request(query, find_places_or_warn(history, scope), *period)
        page = find_turns(history, request, limit, offset, has_background=True)
        start_missing_vectors(history)
    return page


def get_turn_detail(
    db: sqlite3.Connection, turn_id: int, *, scope: str | None = None, now: datetime | None = None
) -> TurnDetail:
    """A turn of the project, with the two before and the two after it.

    Raises:
        InvalidStateError: History has never been turned on.
        NotFoundError: The project has no such turn.
    """
    limits.integer(turn_id, "turn_id", 1)
    with open_updated(db, scope=scope, now=now) as history:
        return load_turn_detail(history, turn_id, find_places_or_warn(history, scope))


def build_request(
    query: str, place_ids: Sequence[int] | None, since: date | None, until: date | None
) -> "Request":
    from ghostpaw_codex._history.search.ranking import Request

    query = limits.text(query, "query", limits.SENTENCE)
    return Request(query, place_ids, **check_period(since, until))


def find_turns(
    history: History,
    request: "Request",
    limit: int | None,
    offset: int,
    *,
    has_background: bool = False,
) -> Page[FoundTurn]:
    from ghostpaw_codex._history.search.ranking import rank_turns

    if request.place_ids == []:
        # Otherwise a mistyped scope would look like "nothing was said".
        notices.add("history_empty", "History has no conversation in this scope.")
    ids = rank_turns(history, request, has_background=has_background)
    stems = list_stems(request.query)
    found = []
    for turn in load_turns(history, ids[offset:][:limit]):
        found.append(FoundTurn(**_fields_of(turn), snippets=cut_snippets(turn, stems)))
    return Page(found, len(ids), offset)


def load_turn_detail(history: History, turn_id: int, place_ids: Sequence[int] | None) -> TurnDetail:
    """The neighbours are in the turn's own project, also if its conversation moved."""
    with snapshot(history.db):
        sql = f"""SELECT c.id FROM history_turns t
            JOIN history_conversations c ON c.id = t.conversation_id
            WHERE t.id = :id AND {visible_sql()}"""
        params = {"id": turn_id, **places_parameter(place_ids)}
        conversation_id = fetch_value(history.db, sql, params)
        if conversation_id is None:
            raise NotFoundError(
                f"History has no turn {turn_id} here.",
                recovery="Search history for the id, and give the same scope as to the search.",
            )
        sql = """SELECT id FROM history_turns WHERE id IN
            (SELECT turn_id FROM history_held_turns WHERE conversation_id = ?) ORDER BY at, id"""
        ids = fetch_column(history.db, sql, (conversation_id,))
        position = ids.index(turn_id)
        (turn,) = load_turns(history, [turn_id])
        before = load_turns(history, ids[:position][-_NEIGHBOURS_EACH_SIDE:])
        after = load_turns(history, ids[position + 1 :][:_NEIGHBOURS_EACH_SIDE])
    return TurnDetail(**_fields_of(turn), before=tuple(before), after=tuple(after))


def _fields_of(turn: Turn) -> dict[str, Any]:
    return {field.name: getattr(turn, field.name) for field in fields(turn)}
