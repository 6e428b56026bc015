"""Copying the npm package's rows into our tables, with their ids. Its own tables stay as they are.

It stored whatever it was given, so a value that we can't hold is kept as a note instead.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.storage.queries import columns_of
from ghostpaw_questlog._entities.quests.cycles import find_cycle_links
from ghostpaw_questlog._entities.repeatables.repeatable import OFFSETS, RepeatableQuest
from ghostpaw_questlog._entities.repeatables.rrule import parse_rule
from ghostpaw_questlog._entities.shared.plain_fields import (
    to_column,
)
from ghostpaw_questlog._entities.shared.record_table import (
    QUESTLINES,
    QUESTS,
    REPEATABLES,
    RUMORS,
    RecordTable,
)
from ghostpaw_questlog._entities.shared.times import first_ms, last_ms
from ghostpaw_questlog._formats.draft import UNTITLED, Columns, RecordDraft
from ghostpaw_questlog._formats.rule_conversion import keep_earlier_end
from ghostpaw_questlog._formats.saving import INSERT_ORDER, DraftInserter, PreparedDraft

_SOURCES = {
    RUMORS: "rumors",
    QUESTLINES: "questlines",
    REPEATABLES: "repeatable_quests",
    QUESTS: "quests",
}
_SHARED = ("id", "title", "created_at", "updated_at", "deleted_at")
_WORK = ("questline_id", "objective", "all_day", "estimate_seconds")
_COLUMNS = {
    RUMORS: ("details", "settled_at", "dismissed_at"),
    QUESTLINES: ("source_rumor_id", "description", "starts_at", "due_at", "archived_at"),
    REPEATABLES: (*_WORK, "rrule", "anchor_at", *OFFSETS, "archived_at"),
    QUESTS: (
        *(*_WORK, "source_rumor_id", "spawned_by_quest_id", "spawned_from_repeatable_id"),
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
_TEXTS = ("title", "details", "description", "objective", "outcome", "rrule", "kind", "name")
_REWARD = ("id", "kind", "name", "description", "quantity")
# As milliseconds these are days in early 1970. They were meant as seconds.
_SECONDS = range(10**9, 10**10)

_Drafts = dict[RecordTable, dict[int, RecordDraft]]


def adopt(db: sqlite3.Connection) -> None:
    now = clock.to_ms(clock.now())
    drafts = {
        table: {one.columns["id"]: one for one in _drafts(db, table)} for table in INSERT_ORDER
    }
    _drop_broken_links(drafts)
    _settle_occurrences(drafts)
    for draft in drafts[REPEATABLES].values():
        _settle_rhythm(draft, now)
    for table, owner in ((QUESTS, "quest"), (REPEATABLES, "repeatable_quest")):
        _attach_tags(db, owner, drafts[table])
        _attach_rewards(db, owner, drafts[table])
    unlocks = _unlocks(db, drafts[QUESTS])
    efforts = {key: draft.columns.pop("effort_seconds") for key, draft in drafts[QUESTS].items()}
    # A follow-up may have a lower id than the quest that it follows.
    storage.execute(db, "PRAGMA defer_foreign_keys = ON")
    inserter = DraftInserter(db, now)
    for table in INSERT_ORDER:
        for draft in drafts[table].values():
            draft.fill_defaults(draft.columns.get("created_at") or now)
            inserter.add(PreparedDraft.from_draft(draft))
        _reserve_ids(db, _SOURCES[table], table.name)
    _reserve_ids(db, "quest_rewards", "questlog_rewards")
    _insert_efforts(db, efforts)
    for to, priors in unlocks.items():
        for prior, at in priors.items():
            inserter.add_unlock(prior, to, at)


def _rows(db: sqlite3.Connection, table: str, *wanted: str) -> Iterator[tuple[Columns, list[str]]]:
    """Each row's usable values, and words on the others. A missing table has no rows."""
    present = columns_of(db, table)
    if names := [name for name in wanted if name in present]:
        # As bytes, since text that isn't valid UTF-8 would end the reading.
        raw = (f"iif(typeof({name}) = 'text', CAST({name} AS BLOB), {name})" for name in names)
        for row in storage.rows(db, f"SELECT {', '.join(raw)} FROM {table} ORDER BY 1"):
            values, odd = dict.fromkeys(wanted), []
            for name, value in zip(names, row, strict=True):
                if isinstance(value, bytes):
                    value = value.decode(errors="replace").replace("\0", "\ufffd")
                try:
                    values[name] = None if value is None else _usable(name, value)
                except (ValueError, OverflowError):
                    odd.append(f"The npm package had {name} as {value}")
            yield values, odd


def _usable(name: str, value: str | float) -> object:
    if name in _TEXTS:
        with suppress(InvalidInputError):
            limits.text(str(value), name, limits.MAX_INTEGER)
            return str(value)
        return None
    if name == "quantity":
        return limits.number(value, name, 0)
    if not name.endswith("_at"):
        whole = round(float(value)) if not isinstance(value, int) else value
        if name in OFFSETS or name == "estimate_seconds":
            return to_column(RepeatableQuest, name, whole)
        return limits.integer(whole, name, 0 if name == "effort_seconds" else -limits.MAX_INTEGER)
    if isinstance(value, str):
        is_end = name in ("due_at", "scheduled_end_at")
        return (last_ms if is_end else first_ms)(clock.parse(value, name), name)
    at = round(value)
    return limits.integer(at * 1000 if at in _SECONDS else at, name, *clock.MS_RANGE)


def _drafts(db: sqlite3.Connection, table: RecordTable) -> Iterator[RecordDraft]:
    for columns, odd in _rows(db, _SOURCES[table], *_SHARED, *_COLUMNS[table]):
        columns["title"] = columns["title"] or UNTITLED
        draft = RecordDraft(table, 0, "", columns)
        for remark in odd:
            draft.add_note(remark)
        if "all_day" in columns:
            columns["all_day"] = int(bool(columns["all_day"]))
        if table is QUESTS:
            success = columns.pop("success")
            if columns["resolved_at"] is not None or success is not None:
                columns["state"] = "abandoned" if success == 0 else "done"
            elif columns["started_at"] is not None:
                columns["state"] = "in_progress"
            if columns["scheduled_start_at"] is None:
                columns["scheduled_start_at"] = columns["scheduled_end_at"]
        yield draft


def _drop_broken_links(drafts: _Drafts) -> None:
    for of_a_kind in drafts.values():
        for draft in of_a_kind.values():
            for name, target in _REFERENCES.items():
                if draft.columns.get(name) not in drafts[target]:
                    draft.columns.pop(name, None)


def _settle_occurrences(drafts: _Drafts) -> None:
    """Nothing up to the last spawned time is due again, even where its rule misfired.

    It could spawn an occurrence anew after hiding its quest. The visible one keeps the link.
    """
    taken: set[tuple[int, int]] = set()
    for quest in sorted(drafts[QUESTS].values(), key=lambda one: bool(one.columns["deleted_at"])):
        series = quest.columns.pop("spawned_from_repeatable_id", None)
        at = quest.columns.pop("spawned_for_at")
        if series is None or at is None:
            continue
        template = drafts[REPEATABLES][series].columns
        template["spawned_until"] = max(at, template.get("spawned_until") or at)
        if (series, at) not in taken:
            taken.add((series, at))
            quest.columns |= {"spawned_from_repeatable_id": series, "spawned_for_at": at}


def _settle_rhythm(draft: RecordDraft, now: int) -> None:
    """Its repeatables run in UTC and catch up on everything. One that we can't run is archived."""
    columns = draft.columns
    columns |= {"timezone": "UTC", "catch_up": "all"}
    start, end = OFFSETS[2:]
    if columns[start] is None or (columns[end] is not None and columns[end] < columns[start]):
        columns[end] = None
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
    tags = _rows(db, "tags", "id", "name", "deleted_at")
    names = {tag["id"]: tag["name"] for tag, _ in tags if tag["deleted_at"] is None}
    for link, _ in _rows(db, f"{owner}_tags", f"{owner}_id", "tag_id", "deleted_at"):
        draft, name = drafts.get(link[f"{owner}_id"]), names.get(link["tag_id"])
        if draft and name and link["deleted_at"] is None:
            draft.tags.append(name.strip()[: limits.TITLE])


def _attach_rewards(db: sqlite3.Connection, owner: str, drafts: dict[int, RecordDraft]) -> None:
    times = ("created_at", "claimed_at", "deleted_at")
    for reward, odd in _rows(db, f"{owner}_rewards", *_REWARD, f"{owner}_id", *times):
        draft = drafts.get(reward.pop(f"{owner}_id"))
        if draft is None or (draft.table is REPEATABLES and reward["deleted_at"] is not None):
            continue
        reward["kind"], reward["name"] = reward["kind"] or "reward", reward["name"] or UNTITLED
        reward["description"] = "\n\n".join(filter(None, (reward["description"], *odd))) or None
        draft.rewards.append(reward if draft.table is QUESTS else {k: reward[k] for k in _REWARD})


def _unlocks(
    db: sqlite3.Connection, quests: dict[int, RecordDraft]
) -> dict[int, dict[int, int | None]]:
    """Each quest's prerequisites and when they were set. Two writers could store a cycle."""
    after: dict[int, dict[int, int | None]] = defaultdict(dict)
    wanted = ("to_quest_id", "from_quest_id", "created_at", "deleted_at")
    for unlock, _ in _rows(db, "quest_unlocks", *wanted):
        to, prior, at, deleted = unlock.values()
        if deleted is None and to in quests and prior in quests:
            after[to][prior] = at
    for to, prior, _ in list(find_cycle_links(after)):
        del after[to][prior]
        quests[to].add_note(f"No longer waits for quest {prior}, as that closed a cycle.")
    return after


def _insert_efforts(db: sqlite3.Connection, seconds_by_quest: dict[int, int | None]) -> None:
    """It kept only each quest's sum, which becomes one row."""
    sql = """INSERT INTO questlog_efforts (quest_id, created_at, seconds)
        SELECT id, created_at, ? FROM questlog_quests WHERE id = ?"""
    for quest_id, seconds in seconds_by_quest.items():
        if seconds:
            storage.execute(db, sql, (seconds, quest_id))


def _reserve_ids(db: sqlite3.Connection, theirs: str, ours: str) -> None:
    sql = "SELECT max(seq) FROM sqlite_sequence WHERE name IN (?, ?)"
    if last := storage.scalar(db, sql, (theirs, ours)):
        storage.execute(db, "DELETE FROM sqlite_sequence WHERE name = ?", (ours,))
        storage.insert(db, "sqlite_sequence", name=ours, seq=last)
