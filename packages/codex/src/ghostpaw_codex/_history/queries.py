"""Reading conversations and turns. The library's functions first look for what is new."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path

from ghostpaw_codex._entities.beliefs.filters import check_period
from ghostpaw_codex._history.coverage import find_places_or_warn
from ghostpaw_codex._history.file import History
from ghostpaw_codex._history.places import (
    load_places,
    name_projects,
    places_parameter,
    visible_sql,
)
from ghostpaw_codex._history.turn import Command, Conversation, Turn
from ghostpaw_codex._history.update import open_updated
from ghostpaw_core import clock, limits
from ghostpaw_core.errors import ClarificationError, NotFoundError
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.projects.checkout import checkout_of, path_text
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import (
    fetch_column,
    fetch_page,
    fetch_rows,
    in_json_list,
    json_list,
    snapshot,
)

_SHORTEST_PREFIX = 4
_MOST_OPTIONS = 10
_TURNS = "history_turns t JOIN history_conversations c ON c.id = t.conversation_id"
_HELD_TURNS = f"""history_turns WHERE id IN (SELECT turn_id FROM history_held_turns
    WHERE conversation_id IN (SELECT id FROM history_conversations
        WHERE session = :session AND client = :client AND {visible_sql()}))"""


def list_conversations(
    db: sqlite3.Connection,
    *,
    scope: str | None = None,
    limit: int | None = 20,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[Conversation]:
    """The project's past conversations, the latest first.

    Raises:
        InvalidStateError: History has never been turned on.
    """
    with open_updated(db, scope=scope, now=now) as history:
        return fetch_conversations(history, find_places_or_warn(history, scope), limit, offset)


def list_turns(
    db: sqlite3.Connection,
    conversation: str,
    *,
    scope: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[Turn]:
    """A conversation's turns in this project, in order. The start of its id is enough.

    Raises:
        InvalidStateError: History has never been turned on.
        NotFoundError: The project has no such conversation.
    """
    with open_updated(db, scope=scope, now=now) as history:
        place_ids = find_places_or_warn(history, scope)
        client, session = find_conversation(history.db, conversation, place_ids)
        params = {"client": client, "session": session, **places_parameter(place_ids)}
        return _fetch_turns(history, _HELD_TURNS, params, "at, id", limit, offset)


def list_file_turns(
    db: sqlite3.Connection,
    path: str | os.PathLike[str],
    *,
    scope: str | None = None,
    limit: int | None = 20,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[Turn]:
    """The turns that changed a file, in any of the project's worktrees, the latest first.

    Give its whole path, its path from the project's top, or the end of that, such as its name.

    Raises:
        InvalidStateError: History has never been turned on.
    """
    name = limits.text(os.fspath(path), "path", limits.SENTENCE)
    source = f"""(SELECT t.id, at FROM {_TURNS} WHERE files != '' AND {visible_sql()} AND EXISTS (
        SELECT 1 FROM json_each(:endings) WHERE instr(char(10) || files || char(10), value)))"""
    with open_updated(db, scope=scope, now=now) as history:
        place_ids = find_places_or_warn(history, scope)
        endings = _list_file_endings(history, name, scope)
        params = {"endings": json_list(endings), **places_parameter(place_ids)}
        return _fetch_turns(history, source, params, "at DESC, id DESC", limit, offset)


def fetch_conversations(
    history: History,
    place_ids: Sequence[int] | None,
    limit: int | None,
    offset: int,
    *,
    since: date | None = None,
    until: date | None = None,
) -> Page[Conversation]:
    """Those that have a turn in the period, the latest first."""
    source = f"""(SELECT session, client, min(place_id) AS place_id, count(*) AS turns,
            min(at) AS started_at, max(at) AS last_turn_at,
            json_group_array(DISTINCT c.id) AS ids
        FROM {_TURNS} WHERE {visible_sql()} GROUP BY session, client
        HAVING max(at BETWEEN coalesce(:since, at) AND coalesce(:until, at)))"""
    params = {**places_parameter(place_ids), **check_period(since, until)}
    with snapshot(history.db):
        order = "last_turn_at DESC, session"
        rows = fetch_page(
            history.db, "*", source, params, order_by=order, limit=limit, offset=offset
        )
        places = _describe_places(history, {row["place_id"] for row in rows})
        return rows.map(lambda row: _build_conversation(history.db, row, places))


def list_turn_ids(
    db: sqlite3.Connection, client: str, session: str, place_ids: Sequence[int] | None
) -> list[int]:
    """A conversation's turns in these places, in order, with those that it took over."""
    params = {"client": client, "session": session, **places_parameter(place_ids)}
    return fetch_column(db, f"SELECT id FROM {_HELD_TURNS} ORDER BY at, id", params)


def find_turn(history: History, turn_id: int, place_ids: Sequence[int] | None) -> Turn | None:
    sql = f"SELECT t.id FROM {_TURNS} WHERE t.id = :id AND {visible_sql()}"
    ids = fetch_column(history.db, sql, {"id": turn_id, **places_parameter(place_ids)})
    return next(iter(load_turns(history, ids)), None)


def load_turns(history: History, turn_ids: Sequence[int]) -> list[Turn]:
    """In the order of the ids, whatever their project. One that doesn't exist is left out."""
    ids = (json_list(turn_ids),)
    commands: dict[int, list[Command]] = defaultdict(list)
    with snapshot(history.db):
        sql = f"SELECT * FROM history_commands WHERE turn_id {in_json_list()} ORDER BY id"
        for row in fetch_rows(history.db, sql, ids):
            commands[row["turn_id"]].append(_build_command(row))
        sql = f"SELECT t.*, client, session, place_id FROM {_TURNS} WHERE t.id {in_json_list()}"
        rows = {row["id"]: row for row in fetch_rows(history.db, sql, ids)}
        places = _describe_places(history, {row["place_id"] for row in rows.values()})
    turns = []
    for row in filter(None, map(rows.get, turn_ids)):
        project, _ = places[row["place_id"]]
        turns.append(_build_turn(row, project, commands[row["id"]]))
    return turns


def find_conversation(
    db: sqlite3.Connection, name: str, place_ids: Sequence[int] | None
) -> tuple[str, str]:
    """The client and the whole id of the conversation whose id is `name`, or starts with it."""
    name = limits.text(name, "conversation", limits.TITLE)
    sql = f"""SELECT DISTINCT client, session FROM history_conversations
        WHERE substr(session, 1, length(:name)) = :name AND {visible_sql()} ORDER BY 2, 1"""
    rows = fetch_rows(db, sql, {"name": name, **places_parameter(place_ids)})
    matches = [(client, session) for client, session in rows]
    exact_matches = [(client, session) for client, session in matches if session == name]
    if exact_matches:
        return exact_matches[0]
    if not matches:
        recovery = "`history list` has the ids."
        if place_ids is not None:
            recovery += " With `--scope all`, other projects' count too."
        raise NotFoundError(f"History has no conversation {name}.", recovery=recovery)
    if len(matches) > 1 or len(name) < _SHORTEST_PREFIX:
        raise ClarificationError(
            f"Which conversation is meant by {name}? Give more of its id.",
            reason="ambiguous_target",
            missing=["conversation"],
            options=[session for _, session in matches[:_MOST_OPTIONS]],
        )
    return matches[0]


def _fetch_turns(
    history: History,
    source: str,
    params: dict[str, str | None],
    order: str,
    limit: int | None,
    offset: int,
) -> Page[Turn]:
    with snapshot(history.db):
        rows = fetch_page(
            history.db, "id", source, params, order_by=order, limit=limit, offset=offset
        )
        return Page(load_turns(history, [row["id"] for row in rows]), rows.total, rows.offset)


def _list_file_endings(history: History, name: str, scope: str | None) -> list[str]:
    """What a turn's lines of files must contain, with the line breaks that anchor it."""
    name = os.path.normpath(os.path.expanduser(name))
    project_folder = scopes.match_scope(history.codex_db, scope).folder
    if not os.path.isabs(name):
        endings = [f"\n{name}\n"]
        # A file at the project's top is meant itself, and not its namesakes in other folders.
        if not (project_folder and os.path.lexists(project_folder / name)):
            endings.append(f"{os.sep}{name}\n")
        return endings

    file = Path(os.path.realpath(name))
    tops = [Path(place.folder) for place in load_places(history.db).values() if place.folder]
    tops.extend(map(Path, fetch_column(history.db, "SELECT path FROM history_worktrees")))
    if checkout := checkout_of(file.parent):
        tops.append(checkout.top)
    endings = [f"\n{name}\n", f"\n{path_text(file)}\n"]
    if enclosing_tops := [top for top in tops if file.is_relative_to(top)]:
        top = max(enclosing_tops, key=lambda top: len(top.parts))
        endings.append(f"\n{path_text(file.relative_to(top))}\n")
    return endings


def _describe_places(history: History, place_ids: set[int]) -> dict[int, tuple[str, str]]:
    """Each place's project and folder."""
    places = load_places(history.db)
    keys = {places[place_id].key for place_id in place_ids}
    # The first place that has a key names its project.
    names = name_projects(history.codex_db, [each for each in places.values() if each.key in keys])
    return {number: (names[places[number].key], places[number].folder) for number in place_ids}


def _build_conversation(
    db: sqlite3.Connection, row: sqlite3.Row, places: dict[int, tuple[str, str]]
) -> Conversation:
    sql = f"""SELECT typed, branch FROM history_turns WHERE conversation_id {in_json_list()}
        ORDER BY typed = '', at, id LIMIT 1"""
    (first_turn,) = fetch_rows(db, sql, (row["ids"],))
    project, folder = places[row["place_id"]]
    return Conversation(
        id=row["session"],
        client=row["client"],
        scope=project,
        folder=folder,
        branch=first_turn["branch"] or None,
        started_at=clock.from_ms(row["started_at"]),
        last_turn_at=clock.from_ms(row["last_turn_at"]),
        turns=row["turns"],
        first_typed=first_turn["typed"],
    )


def _build_turn(row: sqlite3.Row, project: str, commands: Sequence[Command]) -> Turn:
    return Turn(
        id=row["id"],
        conversation=row["session"],
        client=row["client"],
        scope=project,
        at=clock.from_ms(row["at"]),
        branch=row["branch"] or None,
        kind=row["kind"],
        typed=row["typed"],
        pasted=row["pasted"],
        subject=row["subject"],
        reply=row["reply"],
        files=tuple(row["files"].splitlines()),
        commands=tuple(commands),
        is_interrupted=bool(row["is_interrupted"]),
        is_compacted=bool(row["is_compacted"]),
        is_from_log=bool(row["is_from_log"]),
    )


def _build_command(row: sqlite3.Row) -> Command:
    return Command(
        id=row["id"],
        turn_id=row["turn_id"],
        at=clock.from_ms(row["at"]),
        command=row["command"],
        has_failed=bool(row["has_failed"]),
        exit_code=row["exit_code"],
        error=row["error"],
        edits_before=row["edits_before"],
    )
