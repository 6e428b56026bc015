"""How two copies of the log become one."""

import sqlite3
from collections.abc import Sequence
from itertools import pairwise

from ghostpaw_core import clock, storage
from ghostpaw_core.merge.entries import Contest, Values
from ghostpaw_core.merge.rules import MergeBatch, MergeRules
from ghostpaw_core.storage.uids import uid_from
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.tools.envelope import Json
from ghostpaw_questlog._entities.quests.unlocks import find_unlock_path
from ghostpaw_questlog._entities.repeatables.rrule import parse_rule
from ghostpaw_questlog._entities.shared.record_table import QUESTS, REPEATABLES, RecordTable
from ghostpaw_questlog._entities.shared.tags import TAG_TABLES
from ghostpaw_questlog._schema import line_upgrades

_PROGRESS = {"open": 0, "in_progress": 1, "abandoned": 2, "done": 3}
# In each pair, the first time gives way if two copies have moved them past each other.
_IN_ORDER = {
    "quest": ("not_before_at", "due_at"),
    "questline": ("starts_at", "due_at"),
    "repeatable_quest": ("not_before_offset_seconds", "due_offset_seconds"),
}
_PAIR = "questlog_unlocks WHERE from_quest_id = ? AND to_quest_id = ?"


class QuestlogRules(MergeRules):
    def upgrade_lines(self, lines: Sequence[Json], version: int) -> list[Json]:
        return line_upgrades.upgrade_lines(lines, version)

    def rank(self, kind: str, name: str, values: Values) -> tuple[float, ...]:
        if name == "state":
            progress = _PROGRESS.get(values[name], -1)
            if values[name] != "in_progress":
                return (progress,)
            # The earlier start holds. Within one start, a later claim is a takeover.
            return progress, -(values["started_at"] or 0), values["claimed_at"] or 0
        if name == "spawned_until":
            return (values[name] or 0,)
        return (values[name] is not None,) if name in ("settled_at", "claimed_at") else ()

    def mend(self, db: sqlite3.Connection, kind: str, values: Values, held: Values | None) -> None:
        if kind == "repeatable_quest":
            parse_rule(values["rrule"] or "")
            clock.zone(values["timezone"] or "UTC")
        if held and kind in _IN_ORDER:
            first, second = (values[name] for name in _IN_ORDER[kind])
            if first is not None and second is not None and second < first:
                values[_IN_ORDER[kind][0]] = None

    def settle(self, batch: MergeBatch) -> None:
        for quest_id, contest in batch.take("quest", "state"):
            _settle_state(batch, quest_id, contest)
        for unlock in batch.links["unlock"]:
            _open_cycles(batch, unlock["from_quest_id"], unlock["to_quest_id"])
        _drop_twin_rewards(batch)
        _report_twin_imports(batch)
        for table in (QUESTS, REPEATABLES):
            for record_id in batch.touched[table.kind]:
                _repeat_parts(batch.db, table, record_id)


def _settle_state(batch: MergeBatch, quest_id: int, contest: Contest) -> None:
    kept = contest.kept
    quest = batch.uid("quest", quest_id)
    for lost in contest.lost:
        if lost["outcome"] not in (None, kept["outcome"]):
            text = f"Also {lost['state']}, on another copy: {lost['outcome']}"
            note = {"text": text, "author": lost["assignee"], "created_at": lost["resolved_at"]}
            uid = uid_from("outcome", quest, *note.values())
            batch.add_once("note", "questlog_notes", uid, quest_id=quest_id, **note)
            settled = "Done beats abandoned, or else the later holds. The other outcome is a note."
        elif lost["state"] == "in_progress" and not _is_same_claim(kept, lost):
            claim = {name: lost[name] for name in ("assignee", "claim_worktree", "claim_process")}
            claim["claimed_at"] = lost["claimed_at"] or lost["started_at"]
            loss = {"cause": "sync", "lost_to": kept["assignee"], "lost_at": clock.to_ms(batch.now)}
            uid = uid_from("claim", quest, *claim.values())
            batch.add_once(
                "lost_claim", "questlog_lost_claims", uid, quest_id=quest_id, **claim, **loss
            )
            why = "It was resolved" if kept["resolved_at"] else "The earlier claim holds"
            settled = f"{why}, and the other holder is told."
        elif lost["assignee"] not in (None, kept["assignee"]):
            settled = "Work that has begun holds, or else the later change."
        else:
            continue
        batch.report("quest", quest_id, "state", settled, kept=_spelled(kept), lost=_spelled(lost))


def _is_same_claim(kept: Values, lost: Values) -> bool:
    signs = ("assignee", "started_at") + ("claim_worktree",) * (kept["state"] == "in_progress")
    return all(kept[name] == lost[name] for name in signs)


def _spelled(side: Values) -> str:
    by, outcome = (
        side["assignee"] and f" ({side['assignee']})",
        side["outcome"] and f": {side['outcome']}",
    )
    return clip(one_line(f"{side['state'].replace('_', ' ')}{by or ''}{outcome or ''}"), 200)


def _open_cycles(batch: MergeBatch, from_id: int, to_id: int) -> None:
    db = batch.db

    def made(pair: tuple[int, int]) -> tuple[int, ...]:
        at = storage.scalar(db, f"SELECT created_at FROM {_PAIR}", pair)
        return at, *(batch.uid("quest", each) for each in pair)

    while storage.scalar(db, f"SELECT 1 FROM {_PAIR}", (from_id, to_id)) and (
        path := find_unlock_path(db, to_id, from_id)
    ):
        prior, waiting = max(pairwise([from_id, *path]), key=made)
        storage.execute(db, f"DELETE FROM {_PAIR}", (prior, waiting))
        settled = "Unlocks made a cycle, so the latest of them was dropped."
        batch.report("quest", waiting, "blockedBy", settled, lost=f"waits for quest {prior}")


def _drop_twin_rewards(batch: MergeBatch) -> None:
    """An occurrence that two copies spawned got the repeatable's rewards from each."""
    sql = """SELECT r.id, kind, name, quantity, description,
            r.created_at = q.created_at AS spawned, r.claimed_at NOT NULL AS claimed
        FROM questlog_rewards r JOIN questlog_quests q ON q.id = quest_id
        WHERE quest_id = ? AND spawned_for_at NOT NULL"""
    for quest_id in batch.touched["quest"] - batch.arrived["quest"]:
        sides: dict[bool, dict[tuple[object, ...], list[sqlite3.Row]]] = {True: {}, False: {}}
        for reward in storage.rows(batch.db, sql, (quest_id,)):
            is_new = reward["id"] in batch.arrived["reward"]
            sides[is_new].setdefault(tuple(reward[1:5]), []).append(reward)
        for same, new in sides[True].items():
            for pair in zip(new, sides[False].get(same, ()), strict=False):
                if any(each["spawned"] for each in pair):
                    twin = min(pair, key=lambda r: (r["claimed"], batch.uid("reward", r["id"])))
                    storage.execute(
                        batch.db, "DELETE FROM questlog_rewards WHERE id = ?", (twin["id"],)
                    )


def _report_twin_imports(batch: MergeBatch) -> None:
    arrived = batch.arrived["quest"]
    sql = f"""SELECT a.id, b.id FROM questlog_quests a CROSS JOIN questlog_quests b
        WHERE a.id {storage.among()} AND b.external_id = a.external_id AND b.scope IS a.scope
            AND a.deleted_at IS NULL AND b.deleted_at IS NULL"""
    came = storage.json_list(arrived & batch.touched["quest"])
    for new, held in storage.rows(batch.db, sql, (came,)):
        if held not in arrived:
            settled = f"Both imported it, so it is quest {held} too. Hide one of the two."
            batch.report("quest", new, "externalId", settled)


def _repeat_parts(db: sqlite3.Connection, table: RecordTable, record_id: int) -> None:
    """The columns in which a record repeats its tags and notes."""
    (links, owner), own = TAG_TABLES[table], (record_id,)
    names = storage.column(db, f"SELECT name FROM {links} WHERE {owner} = ? ORDER BY tag", own)
    values: Values = {"tag_names": "\n".join(names)}
    if table is QUESTS:
        notes = "SELECT text FROM questlog_notes WHERE quest_id = ? ORDER BY id"
        values["note_text"] = "\n".join(storage.column(db, notes, own))
    row = table.fetch(db, record_id, hidden=True)
    values["terms"] = storage.extra_terms(*(values.get(c, row[c]) for c in table.index.columns))
    if changed := {name: value for name, value in values.items() if value != row[name]}:
        storage.update(db, table.name, record_id, **changed)
