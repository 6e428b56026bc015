"""Copying the npm package's rows into our tables, with their ids. Its own tables stay as they are.

It stored whatever it was given, so a value that we can't hold is kept as a note instead.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.storage.queries import columns_of
from ghostpaw_questlog._entities.quests.cycles import find_cycle_links
from ghostpaw_questlog._entities.repeatables.repeatable import OFFSETS, RepeatableQuest
from ghostpaw_questlog._entities.repeatables.rrule import parse_rule
from ghostpaw_questlog._entities.shared.plain_fields import to_column
from ghostpaw_questlog._entities.shared.record_table import (
    QUESTLINES,
    QUESTS,
    REPEATABLES,
    RUMORS,
    RecordTable,
)
from ghostpaw_questlog._entities.shared.times import first_ms, last_ms
from ghostpaw_questlog._formats.draft import UNTITLED, Columns, RecordDraft, join_paragraphs
from ghostpaw_questlog._formats.inserting import INSERT_ORDER, DraftInserter, prepare_draft
from ghostpaw_questlog._formats.rule_conversion import keep_earlier_end

_NPM_TABLE_NAMES = {
    RUMORS: "rumors",
    QUESTLINES: "questlines",
    REPEATABLES: "repeatable_quests",
    QUESTS: "quests",
}
_COMMON_COLUMNS = ("id", "title", "created_at", "updated_at", "deleted_at")
_WORK_COLUMNS = ("questline_id", "objective", "all_day", "estimate_seconds")
_COLUMNS = {
    RUMORS: ("details", "settled_at", "dismissed_at"),
    QUESTLINES: ("source_rumor_id", "description", "starts_at", "due_at", "archived_at"),
    REPEATABLES: (*_WORK_COLUMNS, "rrule", "anchor_at", *OFFSETS, "archived_at"),
    QUESTS: (
        *(*_WORK_COLUMNS, "source_rumor_id", "spawned_by_quest_id", "spawned_from_repeatable_id"),
        *("spawned_for_at", "outcome", "started_at", "resolved_at", "success", "effort_seconds"),
        *("not_before_at", "due_at", "scheduled_start_at", "scheduled_end_at"),
    ),
}
_REFERENCES = {
    "questline_id": QUESTLINES,
    "source_rumor_id": RUMORS,
    "spawned_by_quest_id": QUESTS,
    "spawned_from_repeatable_id": REPEATABLES,
}
_TEXT_COLUMNS = ("title", "details", "description", "objective", "outcome", "rrule", "kind", "name")
_REWARD_COLUMNS = ("id", "kind", "name", "description", "quantity")
# As milliseconds these are days in early 1970. They were meant as seconds.
_TIMES_IN_SECONDS = range(10**9, 10**10)

_Drafts = dict[RecordTable, dict[int, RecordDraft]]


def adopt(db: sqlite3.Connection) -> None:
    """Copy all that the npm package stored in this file."""
    now = clock.to_ms(clock.now())
    drafts = {table: _read_drafts(db, table) for table in INSERT_ORDER}
    _drop_broken_links(drafts)
    _link_occurrences(drafts)
    for draft in drafts[REPEATABLES].values():
        _repair_recurrence(draft, now)
    for table, owner in ((QUESTS, "quest"), (REPEATABLES, "repeatable_quest")):
        _attach_tags(db, owner, drafts[table])
        _attach_rewards(db, owner, drafts[table])
    unlocks = _read_unlocks(db, drafts[QUESTS])
    efforts = {key: draft.columns.pop("effort_seconds") for key, draft in drafts[QUESTS].items()}
    # A follow-up may have a lower id than the quest that it follows.
    storage.execute(db, "PRAGMA defer_foreign_keys = ON")
    inserter = DraftInserter(db, now)
    for table in INSERT_ORDER:
        for draft in drafts[table].values():
            draft.fill_defaults(draft.columns.get("created_at") or now)
            inserter.add(prepare_draft(draft))
        _reserve_ids(db, _NPM_TABLE_NAMES[table], table.name)
    _reserve_ids(db, "quest_rewards", "questlog_rewards")
    _insert_efforts(db, efforts)
    for quest_id, prerequisites in unlocks.items():
        for prior_id, created_at in prerequisites.items():
            inserter.add_unlock(prior_id, quest_id, created_at)


def _read_rows(
    db: sqlite3.Connection, table: str, *columns: str
) -> Iterator[tuple[Columns, list[str]]]:
    """Each row's usable values, and a remark on each other value. A missing table has no rows."""
    existing_columns = columns_of(db, table)
    names = [name for name in columns if name in existing_columns]
    if not names:
        return
    # Text is read as bytes, since invalid UTF-8 would end the reading.
    selected = [f"iif(typeof({name}) = 'text', CAST({name} AS BLOB), {name})" for name in names]
    for row in storage.fetch_rows(db, f"SELECT {', '.join(selected)} FROM {table} ORDER BY 1"):
        values: Columns = dict.fromkeys(columns)
        remarks = []
        for name, value in zip(names, row, strict=True):
            if value is None:
                continue
            if isinstance(value, bytes):
                value = value.decode(errors="replace").replace("\0", "\ufffd")
            try:
                values[name] = _convert_value(name, value)
            except (ValueError, OverflowError):
                remarks.append(f"The npm package had {name} as {value}")
        yield values, remarks


def _convert_value(name: str, value: str | float) -> object:
    """A value as our column holds it. Raises ValueError or OverflowError if it can't."""
    if name in _TEXT_COLUMNS:
        return _convert_text(name, str(value))
    if name == "quantity":
        return limits.number(value, name, 0)
    if name.endswith("_at"):
        return _convert_time(name, value)
    if not isinstance(value, int):
        value = round(float(value))
    if name in OFFSETS or name == "estimate_seconds":
        return to_column(RepeatableQuest, name, value)
    if name == "effort_seconds":
        return limits.integer(value, name, 0)
    return limits.integer(value, name, -limits.MAX_INTEGER)


def _convert_text(name: str, text: str) -> str | None:
    """Text of any length stays as it is. Blank text counts as missing."""
    try:
        limits.text(text, name, limits.MAX_INTEGER)
    except InvalidInputError:
        return None
    return text


def _convert_time(name: str, value: str | float) -> int:
    if isinstance(value, str):
        when = clock.parse(value, name)
        if name in ("due_at", "scheduled_end_at"):
            return last_ms(when, name)
        return first_ms(when, name)
    at = round(value)
    if at in _TIMES_IN_SECONDS:
        at *= 1000
    return limits.integer(at, name, *clock.MS_RANGE)


def _read_drafts(db: sqlite3.Connection, table: RecordTable) -> dict[int, RecordDraft]:
    drafts = {}
    names = (*_COMMON_COLUMNS, *_COLUMNS[table])
    for columns, remarks in _read_rows(db, _NPM_TABLE_NAMES[table], *names):
        columns["title"] = columns["title"] or UNTITLED
        draft = RecordDraft(table, line=0, key="", columns=columns)
        for remark in remarks:
            draft.add_note(remark)
        if "all_day" in columns:
            columns["all_day"] = int(bool(columns["all_day"]))
        if table is QUESTS:
            _derive_state(columns)
            if columns["scheduled_start_at"] is None:
                columns["scheduled_start_at"] = columns["scheduled_end_at"]
        drafts[columns["id"]] = draft
    return drafts


def _derive_state(columns: Columns) -> None:
    success = columns.pop("success")
    if success == 0:
        columns["state"] = "abandoned"
    elif success is not None or columns["resolved_at"] is not None:
        columns["state"] = "done"
    elif columns["started_at"] is not None:
        columns["state"] = "in_progress"


def _drop_broken_links(drafts: _Drafts) -> None:
    for drafts_of_table in drafts.values():
        for draft in drafts_of_table.values():
            for name, target in _REFERENCES.items():
                if draft.columns.get(name) not in drafts[target]:
                    draft.columns.pop(name, None)


def _link_occurrences(drafts: _Drafts) -> None:
    """Link one quest to each occurrence, and spawn nothing again up to the last of them.

    The npm package could spawn an occurrence anew after its quest was hidden. The visible quest
    keeps the link.
    """
    taken: set[tuple[int, int]] = set()
    quests = drafts[QUESTS].values()
    visible_first = sorted(quests, key=lambda quest: bool(quest.columns["deleted_at"]))
    for quest in visible_first:
        series = quest.columns.pop("spawned_from_repeatable_id", None)
        at = quest.columns.pop("spawned_for_at")
        if series is None or at is None:
            continue
        template = drafts[REPEATABLES][series].columns
        template["spawned_until"] = max(at, template.get("spawned_until") or at)
        if (series, at) not in taken:
            taken.add((series, at))
            quest.columns |= {"spawned_from_repeatable_id": series, "spawned_for_at": at}


def _repair_recurrence(draft: RecordDraft, now: int) -> None:
    """Run in UTC and catch up on everything, as the npm package did. Archive what can't run."""
    columns = draft.columns
    columns |= {"timezone": "UTC", "catch_up": "all"}
    start = columns["scheduled_start_offset_seconds"]
    end = columns["scheduled_end_offset_seconds"]
    if start is None or (end is not None and end < start):
        columns["scheduled_end_offset_seconds"] = None
    try:
        anchor = limits.integer(columns["anchor_at"], "anchor_at", *clock.MS_RANGE)
        rule = keep_earlier_end(columns["rrule"] or "", anchor, clock.zone("UTC"))
        columns["rrule"] = parse_rule(rule).text
    except InvalidInputError as error:
        draft.add_note(f"Archived, as its rule {columns['rrule']} can't run: {error.message}")
        columns["rrule"] = "FREQ=DAILY;COUNT=1"
        columns["anchor_at"] = columns["anchor_at"] or now
        columns["archived_at"] = columns["archived_at"] or now


def _attach_tags(db: sqlite3.Connection, owner: str, drafts: dict[int, RecordDraft]) -> None:
    tags = _read_rows(db, "tags", "id", "name", "deleted_at")
    names = {tag["id"]: tag["name"] for tag, _ in tags if tag["deleted_at"] is None}
    for link, _ in _read_rows(db, f"{owner}_tags", f"{owner}_id", "tag_id", "deleted_at"):
        draft = drafts.get(link[f"{owner}_id"])
        name = names.get(link["tag_id"])
        if draft and name and link["deleted_at"] is None:
            draft.tags.append(name.strip()[: limits.TITLE])


def _attach_rewards(db: sqlite3.Connection, owner: str, drafts: dict[int, RecordDraft]) -> None:
    times = ("created_at", "claimed_at", "deleted_at")
    for reward, remarks in _read_rows(
        db, f"{owner}_rewards", *_REWARD_COLUMNS, f"{owner}_id", *times
    ):
        draft = drafts.get(reward.pop(f"{owner}_id"))
        if draft is None or (draft.table is REPEATABLES and reward["deleted_at"] is not None):
            continue
        reward["kind"] = reward["kind"] or "reward"
        reward["name"] = reward["name"] or UNTITLED
        reward["description"] = join_paragraphs(reward["description"], *remarks) or None
        if draft.table is REPEATABLES:
            for name in times:
                del reward[name]
        draft.rewards.append(reward)


def _read_unlocks(
    db: sqlite3.Connection, quests: dict[int, RecordDraft]
) -> dict[int, dict[int, int | None]]:
    """Each quest's prerequisites and when they were set. Two writers could store a cycle."""
    prerequisites: dict[int, dict[int, int | None]] = defaultdict(dict)
    names = ("to_quest_id", "from_quest_id", "created_at", "deleted_at")
    for unlock, _ in _read_rows(db, "quest_unlocks", *names):
        quest_id = unlock["to_quest_id"]
        prior_id = unlock["from_quest_id"]
        if unlock["deleted_at"] is None and quest_id in quests and prior_id in quests:
            prerequisites[quest_id][prior_id] = unlock["created_at"]
    for quest_id, prior_id, _ in list(find_cycle_links(prerequisites)):
        del prerequisites[quest_id][prior_id]
        quests[quest_id].add_note(f"No longer waits for quest {prior_id}, as that closed a cycle.")
    return prerequisites


def _insert_efforts(db: sqlite3.Connection, seconds_by_quest: dict[int, int | None]) -> None:
    """The npm package kept only each quest's sum, which becomes one row."""
    sql = """INSERT INTO questlog_efforts (quest_id, created_at, seconds)
        SELECT id, created_at, ? FROM questlog_quests WHERE id = ?"""
    for quest_id, seconds in seconds_by_quest.items():
        if seconds:
            storage.execute(db, sql, (seconds, quest_id))


def _reserve_ids(db: sqlite3.Connection, npm_table: str, our_table: str) -> None:
    """Let our ids go on after the last that the npm package gave out, so none is used twice."""
    sql = "SELECT max(seq) FROM sqlite_sequence WHERE name IN (?, ?)"
    if last_id := storage.fetch_value(db, sql, (npm_table, our_table)):
        storage.execute(db, "DELETE FROM sqlite_sequence WHERE name = ?", (our_table,))
        storage.insert(db, "sqlite_sequence", name=our_table, seq=last_id)
