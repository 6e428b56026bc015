"""Tagging. Each function returns the tags that the record has afterwards."""

import sqlite3
from collections.abc import Callable, Iterable
from datetime import datetime

from ghostpaw_core.storage import atomic
from ghostpaw_questlog._entities.shared.record_table import QUESTS, REPEATABLES, RecordTable
from ghostpaw_questlog._entities.shared.tags import names_by_tag, set_tags, split_tag_names
from ghostpaw_questlog._entities.shared.times import now_ms

_Tags = dict[str, str]


def tag_quest(
    db: sqlite3.Connection, quest_id: int, tag_names: Iterable[str], *, now: datetime | None = None
) -> tuple[str, ...]:
    """Add tags to a quest, and return all that it has.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
    """
    return _retag(db, QUESTS, quest_id, tag_names, _add_tags, now)


def untag_quest(
    db: sqlite3.Connection, quest_id: int, tag_names: Iterable[str], *, now: datetime | None = None
) -> tuple[str, ...]:
    """Take tags off a quest. One that it doesn't have is passed over.

    Returns all the tags that it then has.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
    """
    return _retag(db, QUESTS, quest_id, tag_names, _remove_tags, now)


def replace_quest_tags(
    db: sqlite3.Connection, quest_id: int, tag_names: Iterable[str], *, now: datetime | None = None
) -> tuple[str, ...]:
    """Give a quest exactly these tags, and return all that it has.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
    """
    return _retag(db, QUESTS, quest_id, tag_names, _replace_tags, now)


def tag_repeatable_quest(
    db: sqlite3.Connection,
    repeatable_quest_id: int,
    tag_names: Iterable[str],
    *,
    now: datetime | None = None,
) -> tuple[str, ...]:
    """Add tags to a repeatable, and so to the quests that it spawns from now on.

    Returns all the tags that it then has.

    Raises:
        NotFoundError: The repeatable doesn't exist, or is hidden.
    """
    return _retag(db, REPEATABLES, repeatable_quest_id, tag_names, _add_tags, now)


def untag_repeatable_quest(
    db: sqlite3.Connection,
    repeatable_quest_id: int,
    tag_names: Iterable[str],
    *,
    now: datetime | None = None,
) -> tuple[str, ...]:
    """Take tags off a repeatable. Quests that it has spawned keep theirs.

    Returns all the tags that it then has.

    Raises:
        NotFoundError: The repeatable doesn't exist, or is hidden.
    """
    return _retag(db, REPEATABLES, repeatable_quest_id, tag_names, _remove_tags, now)


def replace_repeatable_quest_tags(
    db: sqlite3.Connection,
    repeatable_quest_id: int,
    tag_names: Iterable[str],
    *,
    now: datetime | None = None,
) -> tuple[str, ...]:
    """Give a repeatable exactly these tags. Quests that it has spawned keep theirs.

    Returns all the tags that it then has.

    Raises:
        NotFoundError: The repeatable doesn't exist, or is hidden.
    """
    return _retag(db, REPEATABLES, repeatable_quest_id, tag_names, _replace_tags, now)


def _add_tags(current: _Tags, named: _Tags) -> _Tags:
    return named | current


def _remove_tags(current: _Tags, named: _Tags) -> _Tags:
    return {tag: name for tag, name in current.items() if tag not in named}


def _replace_tags(_current: _Tags, named: _Tags) -> _Tags:
    return named


def _retag(
    db: sqlite3.Connection,
    table: RecordTable,
    record_id: int,
    names: Iterable[str],
    combine: Callable[[_Tags, _Tags], _Tags],
    now: datetime | None,
) -> tuple[str, ...]:
    with atomic(db):
        row = table.fetch(db, record_id)
        current = names_by_tag(split_tag_names(row["tag_names"]))
        wanted = combine(current, names_by_tag(names))
        return set_tags(db, table, record_id, wanted.values(), now_ms(now))
