"""Digests: what was typed in the turns that no model has answered for yet."""

import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from ghostpaw_codex._history.file import History
from ghostpaw_codex._history.places import places_parameter, visible_sql
from ghostpaw_codex._lessons.learning.repeats import RepeatCounter
from ghostpaw_core import clock, limits
from ghostpaw_core.storage import (
    atomic,
    execute,
    fetch_column,
    fetch_row,
    fetch_rows,
    fetch_value,
    in_json_list,
    json_list,
)
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.tools.envelope import dumps

_CHARS_PER_TOKEN = 4
_TYPED_CHARS = 1_200
_SUBJECT_CHARS = 160
_REPLY_CHARS = 160
_CONVERSATION_CHARS = 80
_FEWEST_REPEATS = 3
_MOST_PROMPTS_COMPARED = 20_000
# So that a digest's id stays shorter than a sentence may be.
_MOST_TURNS = 200
_TURNS = "history_turns t JOIN history_conversations c ON c.id = t.conversation_id"
_FROM_NAMED_TURNS = f"FROM {_TURNS} WHERE t.id {in_json_list(':ids')} AND {visible_sql()}"
# The conversations with the most rejections and interruptions come first, and then the latest.
_UNREAD_SQL = f"""SELECT id, conversation_id, follows_interruption FROM (
        SELECT t.id, conversation_id, at, kind, is_interrupted, typed != '' AS is_typed,
            lag(is_interrupted) OVER (PARTITION BY conversation_id ORDER BY at, t.id)
                AS follows_interruption
        FROM {_TURNS} WHERE {visible_sql()})
    WHERE is_typed AND id NOT IN (SELECT turn_id FROM history_digested_turns)
    WINDOW conversation AS (PARTITION BY conversation_id)
    ORDER BY sum(kind = 'rejection' OR is_interrupted) OVER conversation DESC,
        max(at) OVER conversation DESC, conversation_id, at, id"""

Row = dict[str, Any]


class Digest(NamedTuple):
    """`conversations` is JSON for a model. The `turns_left` come in later digests."""

    conversations: list[Row]
    turn_ids: list[int]
    turns_left: int

    @property
    def id(self) -> str:
        """It spells out the turns, so nothing is stored until the model answers."""
        ranges = []
        for _, run in groupby(enumerate(sorted(self.turn_ids)), lambda item: item[1] - item[0]):
            ids = [turn_id for _, turn_id in run]
            ranges.append(f"{ids[0]}-{ids[-1]}")
        return _add_checksum(",".join(ranges))


def iterate_digests(history: History, place_ids: Sequence[int], chars: int) -> Iterator[Digest]:
    """All unread turns of these places, in digests of at most `chars`."""
    unread = fetch_rows(history.db, _UNREAD_SQL, places_parameter(place_ids))
    if not unread:
        return
    turns_left = len(unread)
    conversations: dict[str, list[Row]] = {}
    turn_ids: list[int] = []
    room = chars
    for session, row in _iterate_rows(history.db, place_ids, unread):
        size = len(dumps(row)) + 1
        is_full = size + _CONVERSATION_CHARS > room or len(turn_ids) == _MOST_TURNS
        if turn_ids and is_full:
            yield _build_digest(conversations, turn_ids, turns_left)
            conversations, turn_ids, room = {}, [], chars
        if session not in conversations:
            room -= _CONVERSATION_CHARS
        conversations.setdefault(session, []).append(row)
        turn_ids.append(row["id"])
        room -= size
        turns_left -= 1
    if turn_ids:
        yield _build_digest(conversations, turn_ids, 0)


def parse_digest_id(digest_id: str) -> list[int]:
    """The ids of its turns."""
    ranges = digest_id.rpartition(":")[0]
    if not ranges or _add_checksum(ranges) != digest_id:
        raise limits.invalid_field("digest", "must be a digest's id, exactly as it was given")
    turn_ids: list[int] = []
    for part in ranges.split(","):
        first, _, last = part.partition("-")
        turn_ids.extend(range(int(first), int(last) + 1)[:_MOST_TURNS])
    return turn_ids


def mark_digested(history: History, place_ids: Sequence[int], turn_ids: Sequence[int]) -> int:
    """Returns how many of the turns were unread."""
    sql = f"INSERT OR IGNORE INTO history_digested_turns SELECT t.id {_FROM_NAMED_TURNS}"
    with atomic(history.db):
        return execute(history.db, sql, _name_turns(place_ids, turn_ids)).rowcount


def has_all_turns(history: History, place_ids: Sequence[int], turn_ids: Sequence[int]) -> bool:
    sql = f"SELECT count(*) {_FROM_NAMED_TURNS}"
    return bool(fetch_value(history.db, sql, _name_turns(place_ids, turn_ids)) == len(turn_ids))


def count_unread(history: History, place_ids: Sequence[int]) -> int:
    sql = f"""SELECT count(*) FROM {_TURNS} WHERE typed != '' AND {visible_sql()}
        AND t.id NOT IN (SELECT turn_id FROM history_digested_turns)"""
    return int(fetch_value(history.db, sql, places_parameter(place_ids)))


def describe_size(chars: int) -> str:
    return f"{chars:,} characters (about {chars // _CHARS_PER_TOKEN:,} tokens)"


def _name_turns(place_ids: Sequence[int], turn_ids: Sequence[int]) -> dict[str, str | None]:
    return {"ids": json_list(turn_ids), **places_parameter(place_ids)}


def _add_checksum(ranges: str) -> str:
    return f"{ranges}:{zlib.crc32(ranges.encode(errors='replace')):x}"


def _build_digest(
    conversations: dict[str, list[Row]], turn_ids: list[int], turns_left: int
) -> Digest:
    listed = [{"conversation": session, "turns": rows} for session, rows in conversations.items()]
    return Digest(listed, turn_ids, turns_left)


def _iterate_rows(
    db: sqlite3.Connection, place_ids: Sequence[int], unread: Sequence[sqlite3.Row]
) -> Iterator[tuple[str, Row]]:
    """Each turn with its conversation. Within that, the likeliest lessons come first."""
    sql = f"""SELECT typed FROM {_TURNS} WHERE typed != '' AND {visible_sql()}
        ORDER BY t.id DESC LIMIT {_MOST_PROMPTS_COMPARED}"""
    repeats = RepeatCounter(fetch_column(db, sql, places_parameter(place_ids)))
    sql = f"SELECT t.*, session FROM {_TURNS} WHERE t.id = ?"
    for _, members in groupby(unread, lambda turn: turn["conversation_id"]):
        rows = []
        for member in members:
            # Another process may have erased it meanwhile.
            if turn := fetch_row(db, sql, (member["id"],)):
                row = _build_row(turn, member["follows_interruption"], repeats)
                rows.append((turn["session"], row))
        yield from sorted(rows, key=lambda item: _rank(item[1]))


def _build_row(turn: sqlite3.Row, follows_interruption: bool, repeats: RepeatCounter) -> Row:
    row: Row = {"id": turn["id"], "date": f"{clock.to_local(clock.from_ms(turn['at'])):%Y-%m-%d}"}
    if turn["kind"] != "prompt":
        row["typedAs"] = turn["kind"]
    if follows_interruption:
        row["afterInterruption"] = True
    if (times := repeats.count(turn["typed"])) >= _FEWEST_REPEATS:
        row["timesAsked"] = times
    row["typed"] = _keep_ends(one_line(turn["typed"]))
    if turn["subject"]:
        row["subject"] = clip(one_line(turn["subject"]), _SUBJECT_CHARS)
    if turn["reply"]:
        row["reply"] = clip(one_line(turn["reply"]), _REPLY_CHARS)
    if turn["is_interrupted"]:
        row["isInterrupted"] = True
    return row


def _rank(row: Row) -> int:
    if row.get("typedAs") == "rejection":
        return 0
    if "afterInterruption" in row or "isInterrupted" in row:
        return 1
    if "timesAsked" in row:
        return 2
    return 3


def _keep_ends(typed: str) -> str:
    """People type before or after what they paste."""
    if len(typed) <= _TYPED_CHARS:
        return typed
    return f"{typed[: _TYPED_CHARS // 2]} […] {typed[-_TYPED_CHARS // 2 :]}"
