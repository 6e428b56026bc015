"""How two copies of the log become one."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from ghostpaw_core import clock, storage
from ghostpaw_core.merge.entries import FieldConflict, Values
from ghostpaw_core.merge.rules import MergeBatch, MergeRules
from ghostpaw_core.storage.uids import derive_uid
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_core.tools.envelope import Json
from ghostpaw_questlog._changes.erased_rows import PART_TABLES, erase_rows
from ghostpaw_questlog._entities.claims.claim import record_future_signs
from ghostpaw_questlog._entities.quests.unlocks import find_unlock_path
from ghostpaw_questlog._entities.repeatables.rrule import parse_rule
from ghostpaw_questlog._entities.shared.privacy import BY_CHOICE
from ghostpaw_questlog._entities.shared.record_table import QUESTS, REPEATABLES, TABLES_BY_KIND
from ghostpaw_questlog._entities.shared.searched_text import refresh_record
from ghostpaw_questlog._schema import line_upgrades

_STATE_RANKS = {"open": 0, "in_progress": 1, "abandoned": 2, "done": 3}
# In each pair, the first time is cleared if two copies have moved them past each other.
_ORDERED_TIMES = {
    "quest": ("not_before_at", "due_at"),
    "questline": ("starts_at", "due_at"),
    "repeatable_quest": ("not_before_offset_seconds", "due_offset_seconds"),
}
_UNLOCK_ROW = "questlog_unlocks WHERE from_quest_id = ? AND to_quest_id = ?"
_QUESTS_IN_SAME_TEAM = f"""SELECT q.id
    FROM questlog_repeatables r JOIN questlog_quests q ON q.spawned_from_repeatable_id = r.id
    WHERE r.id {storage.in_json_list()} AND q.scope IS r.scope
        AND (q.private > 0) = (r.private > 0)"""
_IS_UNSHARED_UNLOCK = """SELECT a.private OR b.private OR a.scope IS NOT b.scope
    FROM questlog_quests a, questlog_quests b WHERE a.id = ? AND b.id = ?"""
_SELECT_REWARDS_OF_OCCURRENCE = """SELECT r.id, kind, name, quantity, description,
        r.created_at = q.created_at AS spawned, r.claimed_at NOT NULL AS claimed
    FROM questlog_rewards r JOIN questlog_quests q ON q.id = quest_id
    WHERE quest_id = ? AND spawned_for_at NOT NULL"""


class QuestlogRules(MergeRules):
    def upgrade_lines(self, lines: Sequence[Json], version: int) -> list[Json]:
        return line_upgrades.upgrade_lines(lines, version)

    def rank_rival(self, kind: str, name: str, values: Values) -> tuple[float, ...]:
        """Of two clashing values, the higher rank wins. With equal ranks, the later edit does."""
        if name == "state":
            progress = _STATE_RANKS.get(values[name], -1)
            if values[name] != "in_progress":
                return (progress,)
            # The earlier start holds. Within one start, a later claim is a takeover.
            return progress, -(values["started_at"] or 0), values["claimed_at"] or 0
        if name == "spawned_until":
            return (values[name] or 0,)
        if name in ("settled_at", "claimed_at"):
            return (values[name] is not None,)
        return ()

    def prepare_row(
        self, db: sqlite3.Connection, kind: str, values: Values, old_row: Values | None
    ) -> None:
        if kind == "repeatable_quest":
            # These refuse a rule or a zone that can't be read.
            parse_rule(values["rrule"] or "")
            clock.zone(values["timezone"] or "UTC")
        if old_row and kind in _ORDERED_TIMES:
            first_name, second_name = _ORDERED_TIMES[kind]
            first = values[first_name]
            second = values[second_name]
            if first is not None and second is not None and second < first:
                values[first_name] = None

    def erase_records(self, db: sqlite3.Connection, kind: str, ids: list[int]) -> bool:
        if kind not in TABLES_BY_KIND and kind not in PART_TABLES:
            return False
        now = clock.to_ms(clock.now())
        if kind == "repeatable_quest":
            # This copy may have spawned quests that the erasing one didn't know.
            quest_ids = storage.fetch_column(db, _QUESTS_IN_SAME_TEAM, (storage.json_list(ids),))
            erase_rows(db, "quest", quest_ids, now)
        erase_rows(db, kind, ids, now)
        return True

    def restore_invariants(self, batch: MergeBatch) -> None:
        for quest_id, contest in batch.take_conflicts("quest", "state"):
            _settle_state(batch, quest_id, contest)
        for unlock in batch.new_links["unlock"]:
            _break_cycles(batch, unlock["from_quest_id"], unlock["to_quest_id"])
        if batch.changed_ids["quest"]:
            record_future_signs(batch.db, clock.to_ms(batch.now))
        _keep_chosen_privacy(batch)
        _drop_duplicate_rewards(batch)
        _report_duplicate_imports(batch)
        for table in (QUESTS, REPEATABLES):
            for record_id in batch.changed_ids[table.kind]:
                refresh_record(batch.db, table, record_id)


def _keep_chosen_privacy(batch: MergeBatch) -> None:
    """A record that one copy made private by itself stays so, though another let it inherit."""
    for table in TABLES_BY_KIND.values():
        for record_id, contest in batch.take_conflicts(table.kind, "private"):
            if any(lost["private"] == BY_CHOICE for lost in contest.lost):
                storage.update(batch.db, table.name, record_id, private=BY_CHOICE)


def _settle_state(batch: MergeBatch, quest_id: int, contest: FieldConflict) -> None:
    """Keep a trace of each state that lost a clash, and report it."""
    kept = contest.kept
    for lost in contest.lost:
        if lost["outcome"] not in (None, kept["outcome"]):
            _note_lost_outcome(batch, quest_id, lost)
            rule = "Done beats abandoned, or else the later holds. The other outcome is a note."
        elif lost["state"] == "in_progress" and not _is_same_claim(kept, lost):
            _record_lost_claim(batch, quest_id, kept, lost)
            if kept["resolved_at"]:
                rule = "It was resolved, and the other holder is told."
            else:
                rule = "The earlier claim holds, and the other holder is told."
        elif lost["assignee"] not in (None, kept["assignee"]):
            rule = "Work that has begun holds, or else the later change."
        else:
            continue
        batch.report_clash(
            "quest", quest_id, "state", rule, kept=_format_state(kept), lost=_format_state(lost)
        )


def _note_lost_outcome(batch: MergeBatch, quest_id: int, lost: Values) -> None:
    text = f"Also {lost['state']}, on another copy: {lost['outcome']}"
    note = {"text": text, "author": lost["assignee"], "created_at": lost["resolved_at"]}
    # Every copy derives the same uid, also one that got the outcome masked, so there is one note.
    masked_note = note | {"text": mask_secrets(text)}
    uid = derive_uid("outcome", batch.uid_of("quest", quest_id), *masked_note.values())
    batch.insert_once("note", "questlog_notes", uid, quest_id=quest_id, **note)
    if masked_note != note:
        # A teammate's note may have come first, and must not replace the writer's whole text.
        sql = "UPDATE questlog_notes SET text = ? WHERE quest_id = ? AND text = ?"
        storage.execute(batch.db, sql, (text, quest_id, masked_note["text"]))


def _record_lost_claim(batch: MergeBatch, quest_id: int, kept: Values, lost: Values) -> None:
    claim = {name: lost[name] for name in ("assignee", "claim_worktree", "claim_process")}
    claim["claimed_at"] = lost["claimed_at"] or lost["started_at"]
    loss = {"cause": "sync", "lost_to": kept["assignee"], "lost_at": clock.to_ms(batch.now)}
    uid = derive_uid("claim", batch.uid_of("quest", quest_id), *claim.values())
    batch.insert_once("lost_claim", "questlog_lost_claims", uid, quest_id=quest_id, **claim, **loss)


def _is_same_claim(kept: Values, lost: Values) -> bool:
    if lost["claimed_at"] is None and kept["assignee"] == lost["assignee"]:
        # It was imported in progress, with a start that may be no more than the import's time.
        return True
    columns = ["assignee", "started_at"]
    # Only a quest in progress still has its worktree.
    if kept["state"] == "in_progress":
        columns.append("claim_worktree")
    return all(kept[name] == lost[name] for name in columns)


def _format_state(values: Values) -> str:
    """Such as `done (Ada): Shipped`."""
    text = values["state"].replace("_", " ")
    if values["assignee"]:
        text += f" ({values['assignee']})"
    if values["outcome"]:
        text += f": {values['outcome']}"
    return clip(one_line(text), 200)


def _break_cycles(batch: MergeBatch, from_id: int, to_id: int) -> None:
    """Drop the latest unlock of each cycle that runs through the given one.

    One that no team sees goes first, as a private quest must not change what a team has.
    """
    db = batch.db

    def dropping_order(quest_ids: tuple[int, int]) -> tuple[int, ...]:
        created_at = storage.fetch_value(db, f"SELECT created_at FROM {_UNLOCK_ROW}", quest_ids)
        # Uids break a tie in the same way on every copy.
        uids = [batch.uid_of("quest", quest_id) for quest_id in quest_ids]
        is_unshared = storage.fetch_value(db, _IS_UNSHARED_UNLOCK, quest_ids)
        return is_unshared, created_at, *uids

    while storage.fetch_value(db, f"SELECT 1 FROM {_UNLOCK_ROW}", (from_id, to_id)):
        path_back = find_unlock_path(db, to_id, from_id)
        if not path_back:
            return
        prior_id, waiting_id = max(pairwise([from_id, *path_back]), key=dropping_order)
        storage.execute(db, f"DELETE FROM {_UNLOCK_ROW}", (prior_id, waiting_id))
        rule = "Unlocks made a cycle, so the latest of them was dropped."
        batch.report_clash(
            "quest", waiting_id, "blockedBy", rule, lost=f"waits for quest {prior_id}"
        )


def _drop_duplicate_rewards(batch: MergeBatch) -> None:
    """An occurrence that two copies spawned got the repeatable's rewards from each."""

    def keeping_order(reward: sqlite3.Row) -> tuple[int, int]:
        return reward["claimed"], batch.uid_of("reward", reward["id"])

    for quest_id in batch.changed_ids["quest"] - batch.new_ids["quest"]:
        for pair in _pair_equal_rewards(batch, quest_id):
            if any(reward["spawned"] for reward in pair):
                duplicate_id = min(pair, key=keeping_order)["id"]
                sql = "DELETE FROM questlog_rewards WHERE id = ?"
                storage.execute(batch.db, sql, (duplicate_id,))


def _pair_equal_rewards(batch: MergeBatch, quest_id: int) -> list[tuple[sqlite3.Row, sqlite3.Row]]:
    """Pair a spawned quest's rewards that just arrived with equal ones that it had before."""
    arrived: dict[tuple[object, ...], list[sqlite3.Row]] = defaultdict(list)
    stored: dict[tuple[object, ...], list[sqlite3.Row]] = defaultdict(list)
    for reward in storage.fetch_rows(batch.db, _SELECT_REWARDS_OF_OCCURRENCE, (quest_id,)):
        content = (reward["kind"], reward["name"], reward["quantity"], reward["description"])
        if reward["id"] in batch.new_ids["reward"]:
            arrived[content].append(reward)
        else:
            stored[content].append(reward)
    pairs: list[tuple[sqlite3.Row, sqlite3.Row]] = []
    for key, rewards in arrived.items():
        pairs += zip(rewards, stored[key], strict=False)
    return pairs


def _report_duplicate_imports(batch: MergeBatch) -> None:
    """Report each imported quest that arrived although it is here under another uid.

    That happens where the two copies know its project by different keys.
    """
    arrived = batch.new_ids["quest"]
    sql = f"""SELECT a.id, b.id FROM questlog_quests a CROSS JOIN questlog_quests b
        WHERE a.id {storage.in_json_list()} AND b.external_id = a.external_id AND b.scope IS a.scope
            AND a.deleted_at IS NULL AND b.deleted_at IS NULL
            AND (a.title = b.title OR a.created_at = b.created_at)"""
    new_ids = storage.json_list(arrived & batch.changed_ids["quest"])
    for new_id, other_id in storage.fetch_rows(batch.db, sql, (new_ids,)):
        if other_id not in arrived:
            advice = f"Both imported it, so it is quest {other_id} too. Hide one of the two."
            batch.report_clash("quest", new_id, "externalId", advice)
