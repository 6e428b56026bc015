"""What history holds, and whether each client's files still yield turns."""

import sqlite3
from collections.abc import Sequence
from datetime import datetime
from itertools import takewhile
from pathlib import Path

from ghostpaw_codex._history.coverage import Coverage, is_on_in
from ghostpaw_codex._history.earlier_conversations import count_earlier
from ghostpaw_codex._history.file import History, check_undamaged, find_history_file
from ghostpaw_codex._history.places import (
    Place,
    find_place_ids,
    load_places,
    name_projects,
    places_parameter,
    visible_sql,
)
from ghostpaw_codex._history.update import open_updated
from ghostpaw_core import clock, notices
from ghostpaw_core.clients import Client, list_clients
from ghostpaw_core.errors import StorageError
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.frozen import record
from ghostpaw_core.storage import erasure_pending, fetch_rows, fetch_value, snapshot
from ghostpaw_core.storage.erasure import DELAY_CODE, DELAY_MESSAGE
from ghostpaw_core.text import format_count

# A conversation may well have nothing typed, and a few records of a new type mean nothing.
_SILENT_FILES = 3
_SILENT_RECORDS = 12
_STRANGE_RECORDS = 4
_RECORDS_WITHOUT_A_STEP = 50
_LATEST_FILES = 50


@record
class ClientHistory:
    """`conversations` and `turns` are the project's, and the other counts are of all files read.

    `problem` says that its files have stopped yielding turns, or can't be read.
    """

    client: str
    conversations: int
    turns: int
    last_turn_at: datetime | None
    files: int
    unknown_records: int
    damaged_records: int
    problem: str | None


@record
class HistoryStatus:
    """`is_on` and the counts are for the project that was asked about, or else for all."""

    is_on: bool
    is_on_for_all: bool = False
    # The projects that were turned on or off one by one.
    on_for: tuple[str, ...] = ()
    off_for: tuple[str, ...] = ()
    kept_days: int | None = None
    conversations: int = 0
    turns: int = 0
    commands: int = 0
    # Those that are older than the checkout at their path, and so aren't its project's.
    earlier_conversations: int = 0
    clients: tuple[ClientHistory, ...] = ()
    file: Path | None = None
    file_bytes: int | None = None
    erasure_pending: bool = False


def get_history_status(
    db: sqlite3.Connection, *, scope: str | None = None, now: datetime | None = None
) -> HistoryStatus:
    """Whether history is on, what it holds, and how each client's files are being read."""
    if find_history_file(db) is None:
        return HistoryStatus(is_on=False)
    with open_updated(db, scope=scope, now=now) as history:
        return describe_history(history, scope, clock.now(now))


def describe_history(history: History, scope: str | None, now: datetime) -> HistoryStatus:
    db = history.db
    place_ids = find_place_ids(history, scope)
    sql = f"""SELECT count(*) FROM history_commands JOIN history_turns t ON t.id = turn_id
        JOIN history_conversations c ON c.id = conversation_id WHERE {visible_sql()}"""
    with snapshot(db):
        coverage = Coverage(history, now)
        switched = [place for place in load_places(db).values() if place.switch]
        readers = [client for client in list_clients() if client.load_transcripts()]
        clients = [_describe_client(db, client, place_ids) for client in readers]
        commands = fetch_value(db, sql, places_parameter(place_ids))
        is_on = is_on_in(history, coverage, scope, place_ids)
    return HistoryStatus(
        is_on=is_on,
        is_on_for_all=coverage.is_on_for_all,
        on_for=_name_each(history, [place for place in switched if coverage.includes(place)]),
        off_for=_name_each(history, [place for place in switched if not coverage.includes(place)]),
        kept_days=coverage.kept_days,
        conversations=sum(client.conversations for client in clients),
        turns=sum(client.turns for client in clients),
        commands=commands,
        earlier_conversations=count_earlier(history, scope),
        clients=tuple(clients),
        file=history.path,
        file_bytes=fetch_value(db, "PRAGMA page_count") * fetch_value(db, "PRAGMA page_size"),
        erasure_pending=erasure_pending(db),
    )


def list_problems(status: HistoryStatus) -> list[tuple[str, str]]:
    """Each warning's code and message."""
    problems = [("history_not_read", client.problem) for client in status.clients if client.problem]
    if status.erasure_pending:
        problems.append((DELAY_CODE, f"History: {DELAY_MESSAGE}"))
    return problems


def check_history(db: sqlite3.Connection) -> dict[str, object]:
    """What `doctor` adds about history. Problems become notices."""
    path = find_history_file(db)
    if path is None:
        return {"history": "off"}
    try:
        check_undamaged(path)
        status = get_history_status(db, scope=scopes.ALL)
    except StorageError as error:
        notices.add("history_unusable", f"{error.message} {error.recovery}")
        return {"history": "unusable"}
    messages = [message for _, message in list_problems(status)]
    if messages:
        notices.add("history_not_read", " ".join(messages))
    state = "on" if status.is_on else "off"
    return {"history": f"{state}, {format_count(status.conversations, 'conversation')}"}


def _name_each(history: History, places: Sequence[Place]) -> tuple[str, ...]:
    return tuple(sorted(set(name_projects(history.codex_db, places).values())))


def _describe_client(
    db: sqlite3.Connection, client: Client, place_ids: Sequence[int] | None
) -> ClientHistory:
    sql = f"""SELECT count(DISTINCT session), count(*), max(at) FROM history_conversations c
        JOIN history_turns ON conversation_id = c.id WHERE client = :client AND {visible_sql()}"""
    params = {"client": client.name, **places_parameter(place_ids)}
    ((conversations, turns, last_turn_ms),) = fetch_rows(db, sql, params)
    sql = """SELECT count(*), total(unknown_records), total(damaged_records)
        FROM history_bookmarks WHERE client = ?"""
    ((files, unknown_records, damaged_records),) = fetch_rows(db, sql, (client.name,))
    return ClientHistory(
        client=client.name,
        conversations=conversations,
        turns=turns,
        last_turn_at=clock.from_ms(last_turn_ms),
        files=files,
        unknown_records=int(unknown_records),
        damaged_records=int(damaged_records),
        problem=_find_problem(db, client),
    )


def _find_problem(db: sqlite3.Connection, client: Client) -> str | None:
    sql = f"""SELECT * FROM history_bookmarks
        WHERE client = ? AND NOT is_prompt_log AND (records OR is_unreadable)
        ORDER BY modified_ns DESC LIMIT {_LATEST_FILES}"""
    latest_files = fetch_rows(db, sql, (client.name,))
    if unreadable_count := sum(file["is_unreadable"] for file in latest_files):
        return (
            f"{format_count(unreadable_count, 'transcript')} of {client.title} can't be read. "
            "Check the files' permissions."
        )
    evidence = _describe_silence(latest_files)
    if evidence is None:
        return None
    return (
        f"{client.title}'s files have stopped yielding turns: {evidence}. "
        "Its format may have changed, so look for a newer ghostpaw-codex."
    )


def _describe_silence(latest_files: Sequence[sqlite3.Row]) -> str | None:
    silent_files = list(takewhile(lambda file: not file["typed_steps"], latest_files))
    records = sum(file["records"] for file in silent_files)
    strange = sum(file["unknown_records"] + file["damaged_records"] for file in silent_files)
    is_mostly_strange = strange >= _STRANGE_RECORDS and 2 * strange >= records
    if is_mostly_strange or (len(silent_files) >= _SILENT_FILES and records >= _SILENT_RECORDS):
        return (
            f"nothing typed was found in the latest {format_count(len(silent_files), 'file')}, "
            f"where {strange:,} of {records:,} records are unknown or damaged"
        )
    if latest_files and latest_files[0]["records_since_step"] >= _RECORDS_WITHOUT_A_STEP:
        return f"the last {latest_files[0]['records_since_step']:,} records gave nothing"
    return None
