"""Storing drafts: what is held already stays as it is, and the rest goes in with its links."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ghostpaw_core import clock, storage
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.transfer import ImportJob
from ghostpaw_questlog._entities.quests.cycles import find_cycle_links
from ghostpaw_questlog._entities.shared import days
from ghostpaw_questlog._entities.shared.keywords import without_none
from ghostpaw_questlog._entities.shared.record_table import (
    QUESTLINES,
    QUESTS,
    REPEATABLES,
    RUMORS,
    RecordTable,
)
from ghostpaw_questlog._entities.shared.tags import TAG_TABLES, names_by_tag
from ghostpaw_questlog._formats.draft import Columns, RecordDraft, export_key

# A record comes after those that it points to.
INSERT_ORDER = (RUMORS, QUESTLINES, REPEATABLES, QUESTS)

_COMPARED = {
    QUESTLINES: ("title", "due_at"),
    REPEATABLES: ("title", "rrule", "anchor_at"),
    QUESTS: ("title", "state", "due_at", "scheduled_start_at"),
}
_MINUTE_MS = 60_000
_SPELLINGS = " UNION ".join(f"SELECT tag, name FROM {links}" for links, _ in TAG_TABLES.values())
_SPAWNED = """SELECT id FROM questlog_quests
    WHERE spawned_from_repeatable_id = ? AND spawned_for_at = ?"""


def save_drafts(job: ImportJob, drafts: Sequence[RecordDraft]) -> None:
    now = clock.to_ms(job.now)
    for draft in drafts:
        with job.at(draft.line):
            draft.fill_defaults(now)
            draft.check_limits()
    # Other writers wait from here on, so all that needs no look at the file is done before.
    prepared = [
        PreparedDraft.from_draft(one)
        for one in sorted(drafts, key=lambda one: INSERT_ORDER.index(one.table))
    ]
    with job.writing():
        _Import(job).run(prepared)


def _by_title(title: str, questline_id: int | None) -> object:
    return one_line(title).casefold(), questline_id


class PreparedDraft(NamedTuple):
    """A draft with its row, and with its tags by their keys."""

    draft: RecordDraft
    row: Columns
    tags: dict[str, str]

    @classmethod
    def from_draft(
        cls, draft: RecordDraft, spellings: Mapping[str, str] | None = None
    ) -> "PreparedDraft":
        named = {tag: name for given in draft.tags for tag, name in names_by_tag([given]).items()}
        tags = {tag: (spellings or named)[tag] for tag in sorted(named)}
        row: Columns = days.zone_columns_for(draft.columns) | draft.columns
        row["tag_names"] = "\n".join(tags.values()) or None
        row["note_text"] = "\n".join(note["text"] for note in draft.notes) or None
        row["terms"] = storage.extra_terms(*map(row.get, draft.table.index.columns))
        return cls(draft, without_none(row), tags)


class DraftInserter:
    """Writes a draft's row with its tags, notes, rewards and skips, without the library's reads."""

    def __init__(self, db: sqlite3.Connection, now: int) -> None:
        self._db, self._now = db, now
        self._spellings = {row[0]: row[1] for row in storage.rows(db, _SPELLINGS)}

    def add(self, prepared: PreparedDraft, **more: object) -> int:
        in_use = {tag: self._spellings.setdefault(tag, name) for tag, name in prepared.tags.items()}
        draft, row, tags = (
            prepared
            if in_use == prepared.tags
            else PreparedDraft.from_draft(prepared.draft, in_use)
        )
        table = draft.table
        record_id = self._dated(table.name, row | more)
        for tag, name in tags.items():
            links, owner = TAG_TABLES[table]
            storage.insert(self._db, links, tag=tag, name=name, **{owner: record_id})
        for note in draft.notes:
            self._dated("questlog_notes", note, quest_id=record_id)
        for reward in draft.rewards:
            if table is QUESTS:
                self._dated("questlog_rewards", reward, quest_id=record_id)
            else:
                template = {**reward, "repeatable_id": record_id}
                storage.insert(self._db, "questlog_repeatable_rewards", **template)
        for at in set(draft.skips):
            self._dated("questlog_skips", {}, repeatable_id=record_id, occurrence_at=at)
        return record_id

    def add_unlock(self, from_id: int, to_id: int, at: int | None = None) -> None:
        self._dated(
            "questlog_unlocks", {"created_at": at}, from_quest_id=from_id, to_quest_id=to_id
        )

    def _dated(self, table: str, values: Columns, /, **more: object) -> int:
        row = {"created_at": self._now, **without_none(values), **more}
        return storage.insert(self._db, table, **row)


class _Import:
    def __init__(self, job: ImportJob) -> None:
        self._job = job
        self._db = job.db
        self._scope = scopes.for_writing(job.db, job.scope)
        self._inserter = DraftInserter(job.db, clock.to_ms(job.now))
        self._held = {table: self._held_by_key(table) for table in _COMPARED}
        self._matched: set[tuple[RecordTable, int]] = set()
        self._ids = {
            table: {key: rows[0]["id"] for key, rows in held.items()}
            for table, held in self._held.items()
        }

    def run(self, records: Sequence[PreparedDraft]) -> None:
        quests: dict[int, RecordDraft] = {}
        for prepared in self._job.track("Writing", records):
            draft = prepared.draft
            with self._job.at(draft.line):
                record_id = self._known(draft)
                if record_id is None:
                    record_id = self._add(prepared)
                    if draft.table is QUESTS:
                        quests[record_id] = draft
                self._ids[draft.table][draft.key] = record_id
        self._unlock(quests)

    def _held_by_key(self, table: RecordTable) -> dict[object, list[sqlite3.Row]]:
        sql = f"""SELECT id, created_at, external_id, {", ".join(_COMPARED[table])},
                {"questline_id" if table is QUESTS else "NULL"} AS line
            FROM {table.name} WHERE {scopes.visible_sql()} ORDER BY id DESC"""
        held: dict[object, list[sqlite3.Row]] = defaultdict(list)
        for row in storage.rows(self._db, sql, {"scope": self._scope}):
            held[row["external_id"]].append(row)
            held[export_key(table, row["id"], row["created_at"])].append(row)
            held[_by_title(row["title"], row["line"])].append(row)
        return held

    def _known(self, draft: RecordDraft) -> int | None:
        """The id of the record that the draft stands for, if the file holds it."""
        columns = draft.columns
        for row in self._candidates(draft):
            if (draft.table, row["id"]) not in self._matched:
                self._matched.add((draft.table, row["id"]))
                changed = "" if self._is_same(draft, row) else ", in another state, which was kept"
                self._job.skip(draft.line, f"Already held{changed}.")
                return int(row["id"])
        if series := self._ids[REPEATABLES].get(draft.series or ""):
            spawned = storage.scalar(self._db, _SPAWNED, (series, columns.get("spawned_for_at")))
            if spawned is not None:
                self._job.skip(draft.line, "That occurrence has its quest already, which was kept.")
                return int(spawned)
        return None

    def _candidates(self, draft: RecordDraft) -> Iterator[sqlite3.Row]:
        columns, held = draft.columns, self._held[draft.table]
        for row in held.get(draft.key, ()):
            # Two trackers may give one id to different things.
            made = columns.get("created_at", row["created_at"])
            if row["title"] == columns["title"] or row["created_at"] == made:
                yield row
        if draft.by_title:
            yield from self._namesakes(draft)

    def _namesakes(self, draft: RecordDraft) -> Iterator[sqlite3.Row]:
        columns, line = draft.columns, self._ids[QUESTLINES].get(draft.questline or "")
        for row in self._held[draft.table].get(_by_title(columns["title"], line), ()):
            # Last month's rent is not this month's.
            dues = (row["due_at"], columns.get("due_at"))
            if None in dues or abs(row["due_at"] - columns["due_at"]) < _MINUTE_MS:
                yield row

    def _is_same(self, draft: RecordDraft, row: sqlite3.Row) -> bool:
        sql = "SELECT occurrence_at FROM questlog_skips WHERE repeatable_id = ?"
        if draft.skips and set(draft.skips) - set(storage.column(self._db, sql, (row["id"],))):
            return False
        return all(row[name] == draft.columns.get(name) for name in _COMPARED[draft.table])

    def _add(self, prepared: PreparedDraft) -> int:
        draft = prepared.draft
        series = self._linked(REPEATABLES, draft.series, draft.line)
        at = draft.columns.get("spawned_for_at")
        record_id = self._inserter.add(
            prepared,
            scope=self._scope,
            external_id=draft.key,
            questline_id=self._linked(QUESTLINES, draft.questline, draft.line),
            spawned_from_repeatable_id=None if at is None else series,
            spawned_for_at=None if series is None else at,
        )
        self._job.add(draft.line, draft.table.kind, record_id)
        self._job.unmapped += draft.unmapped
        self._job.warnings += draft.warnings
        return record_id

    def _linked(self, table: RecordTable, key: str | None, line: int) -> int | None:
        if key is not None and key not in self._ids[table]:
            what = f"{table.noun.lower()} {clip(key, 60)!r}"
            self._job.cannot_map(line, f"A link to {what}, which isn't in the file.")
        return self._ids[table].get(key or "")

    def _unlock(self, quests: dict[int, RecordDraft]) -> None:
        """Only new quests get prerequisites, so a cycle can only lie among them."""
        after = {
            quest_id: {
                prior: link.line
                for link in draft.after
                if (prior := self._linked(QUESTS, link.key, link.line)) is not None
            }
            for quest_id, draft in quests.items()
        }
        for to, prior, cycle in list(find_cycle_links(after)):
            lines = [str(quests[step].line) for step in cycle]
            if cycle[-1] != to:
                lines += ["…", str(quests[to].line)]
            path = " -> ".join([*lines, lines[0]])
            self._job.cannot_map(after[to].pop(prior), f"A link that closes a cycle: lines {path}.")
        for to, priors in after.items():
            for prior in priors:
                self._inserter.add_unlock(prior, to)
