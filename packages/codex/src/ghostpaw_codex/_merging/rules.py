"""How two copies of the memory become one."""

import re
import sqlite3
from collections.abc import Sequence
from itertools import combinations
from typing import get_args

from ghostpaw_codex._changes.erasure import erase_rows, withdraw_provenance
from ghostpaw_codex._entities.beliefs.belief import SOURCES, claim_key
from ghostpaw_codex._entities.beliefs.cues import CUE_WENT_ALONG
from ghostpaw_codex._entities.beliefs.log import PAIR_EVENTS, EventType
from ghostpaw_codex._entities.beliefs.provenance import join_provenances, mask_home_folders
from ghostpaw_codex._entities.beliefs.queries import get_beliefs
from ghostpaw_codex._entities.guards.patterns import check_pattern
from ghostpaw_codex._entities.guards.writing import add_guards, inherit_guards
from ghostpaw_codex._entities.ties.tie import TIE_WENT_ALONG
from ghostpaw_codex._schema.missing_headings import mend_lines
from ghostpaw_codex._schema.personal_files import is_personal_file
from ghostpaw_codex._schema.private_beliefs import mark_private_lines
from ghostpaw_core import clock
from ghostpaw_core.errors import ConstraintError, InvalidInputError
from ghostpaw_core.merge.entries import Entry, FieldConflict, Values
from ghostpaw_core.merge.rules import MergeBatch, MergeRules
from ghostpaw_core.storage import (
    execute,
    fetch_column,
    fetch_row,
    fetch_rows,
    in_json_list,
    json_list,
    update,
)
from ghostpaw_core.storage.uids import derive_uid
from ghostpaw_core.text.secrets import MASK, mask_secrets
from ghostpaw_core.tools.envelope import Json

_BELIEFS = "codex_beliefs"
# Such as "/etc/passwd", "~/notes", "C:\notes" or "docs/../../notes".
_PATH_OUTSIDE_PROJECT = re.compile(r"^[/\\~]|^\w:|(^|[/\\])\.\.([/\\]|$)")


class CodexRules(MergeRules):
    def __init__(self) -> None:
        # Of the beliefs that `mask_for_team` has seen. They come before their ties.
        self._claims_by_uid: dict[int | None, str] = {}

    def upgrade_lines(self, lines: Sequence[Json], version: int) -> list[Json]:
        if version < 3:
            mark_private_lines(lines)
            mend_lines(lines)
        return []

    def rank_rival(self, kind: str, name: str, values: Values) -> tuple[float, ...]:
        if name == "ended_at":
            return (values["superseded_by"] is not None,)
        if name == "source":
            # SOURCES has the most trusted first, and an unknown source ranks below them all.
            if values[name] not in SOURCES:
                return (-len(SOURCES),)
            return (-SOURCES.index(values[name]),)
        if name == "certainty":
            return (values[name] or 0,)
        return ()

    def prepare_row(
        self, db: sqlite3.Connection, kind: str, values: Values, old_row: Values | None
    ) -> None:
        if kind == "event" and values["action"] not in get_args(EventType):
            raise InvalidInputError("The event has an unknown action.")
        if kind == "dismissal" and (values["count"] or 0) < 1:
            raise InvalidInputError("A dismissal must have a count from 1.")
        if kind == "guard":
            check_pattern(values["pattern"], "pattern")
        if kind != "belief":
            return
        if not values["claim"]:
            raise InvalidInputError("The belief has a blank claim.")
        if values["superseded_by"] is not None and values["ended_at"] is None:
            raise InvalidInputError("The belief has a successor, but no end.")
        if not old_row or old_row["claim"] != values["claim"]:
            values["claim_key"] = claim_key(values["claim"])
        if old_row and old_row["scope"] != values["scope"]:
            # This makes the merge write `ended_at`, whose trigger queues a comparison.
            del old_row["ended_at"]

    def erase_records(self, db: sqlite3.Connection, kind: str, ids: list[int]) -> bool:
        if kind != "belief":
            return False
        now = clock.now()
        ids = _with_merged_duplicates(db, ids)
        for belief in get_beliefs(db, ids, now).values():
            withdraw_provenance(db, belief, now)
        erase_rows(db, ids)
        return True

    def may_share(self, entry: Entry) -> bool:
        values = entry.values
        if entry.layout.kind == "guard_consent":
            return False
        if entry.layout.kind == "tie":
            # We read the file that a tie names, so a teammate's tie must stay within the project.
            path = values["path"]
            return not _PATH_OUTSIDE_PROJECT.search(path) and not is_personal_file(path)
        if entry.layout.kind == "event" and values["action"] in PAIR_EVENTS:
            # Without its other half, it would only tell that there is such a belief.
            return values["other_id"] is not None
        return True

    def mask_for_team(self, entry: Entry) -> None:
        if entry.layout.kind == "belief":
            entry.convert_column("provenance", mask_home_folders)
            self._claims_by_uid[entry.uid] = entry.values["claim"]
        elif entry.layout.kind == "tie":
            # Marks are made from the claim. Without the words around it, a secret isn't recognised.
            claim = self._claims_by_uid[entry.values["belief_id"]]
            if mask_secrets(claim) != claim:
                entry.convert_column("marks", _mask_marks)

    def restore_invariants(self, batch: MergeBatch) -> None:
        for belief_id, conflict in batch.take_conflicts("belief", "provenance"):
            provenances = (side["provenance"] for side in (conflict.kept, *conflict.lost))
            update(batch.db, _BELIEFS, belief_id, provenance=join_provenances(provenances))
        _break_successor_cycles(batch)
        _merge_duplicates(batch)
        _mark_rival_successors(batch)


def _mask_marks(marks: str) -> str:
    if not marks:
        return marks
    return MASK


def _with_merged_duplicates(db: sqlite3.Connection, ids: list[int]) -> list[int]:
    """Add the predecessors with the same claim, which the erasing copy may not have known."""
    sql = f"""WITH RECURSIVE erased AS (
        SELECT id, claim_key, scope, private FROM {_BELIEFS} WHERE id {in_json_list()}
        UNION SELECT b.id, b.claim_key, b.scope, b.private FROM erased JOIN {_BELIEFS} b
            ON b.superseded_by = erased.id AND b.claim_key = erased.claim_key
                AND b.scope IS erased.scope AND b.private = erased.private
    ) SELECT id FROM erased"""
    return fetch_column(db, sql, (json_list(ids),))


def _break_successor_cycles(batch: MergeBatch) -> None:
    """Where each of two beliefs was forgotten for the other, the later forgetting is undone."""
    sql = f"SELECT superseded_by, ended_at FROM {_BELIEFS} WHERE id = ? AND superseded_by NOT NULL"
    visited: set[int] = set()
    for start_id in sorted(batch.changed_ids["belief"]):
        # The beliefs on the way from `start_id` through its successors, in order.
        end_times: dict[int, int] = {}
        belief_id = start_id
        while belief_id not in visited:
            link = fetch_row(batch.db, sql, (belief_id,))
            if not link:
                break
            visited.add(belief_id)
            end_times[belief_id] = link["ended_at"]
            belief_id = link["superseded_by"]
        if belief_id in end_times:
            chain = list(end_times)
            cycle = chain[chain.index(belief_id) :]
            _restore_last_ended(batch, cycle, end_times)


def _restore_last_ended(batch: MergeBatch, cycle: list[int], end_times: dict[int, int]) -> None:
    if batch.new_ids["belief"].issuperset(cycle):
        # The merge didn't cause this cycle: the other copy is damaged.
        raise ConstraintError(f"The successors of belief {cycle[0]} go round in a circle.")
    last_id = max(cycle, key=lambda member: (end_times[member], batch.uid_of("belief", member)))
    update(batch.db, _BELIEFS, last_id, ended_at=None, superseded_by=None)
    _log_once(batch, "restored", last_id, end_times[last_id])
    outcome = "It and another each gave way to the other. It stays."
    batch.report_clash("belief", last_id, "status", outcome)


def _merge_duplicates(batch: MergeBatch) -> None:
    """A claim that was remembered on both copies lives on in the earlier of the two beliefs.

    A private belief stays apart from a shared one. So do claims whose secrets may differ.
    """
    arrived = batch.new_ids["belief"]
    duplicates_sql = f"""SELECT a.id, b.id FROM {_BELIEFS} a CROSS JOIN {_BELIEFS} b
        WHERE a.id {in_json_list()} AND b.claim_key = a.claim_key AND b.scope IS a.scope
            AND b.private = a.private AND instr(a.claim, ?) = 0
            AND a.ended_at IS NULL AND b.ended_at IS NULL ORDER BY 1, 2"""
    active_sql = f"SELECT * FROM {_BELIEFS} WHERE id IN (?, ?) AND ended_at IS NULL"
    new_ids = arrived & batch.changed_ids["belief"]
    for new_id, other_id in fetch_rows(batch.db, duplicates_sql, (json_list(new_ids), MASK)):
        if other_id in arrived:
            continue
        # An earlier turn of this loop may have ended one of the two.
        pair = fetch_rows(batch.db, active_sql, (new_id, other_id))
        if len(pair) == 2:
            pair.sort(
                key=lambda belief: (belief["created_at"], batch.uid_of("belief", belief["id"]))
            )
            _merge_later_into_first(batch, *pair)


def _merge_later_into_first(batch: MergeBatch, first: sqlite3.Row, later: sqlite3.Row) -> None:
    db = batch.db
    first_id = first["id"]
    later_id = later["id"]
    update(
        db,
        _BELIEFS,
        first_id,
        provenance=join_provenances([first["provenance"], later["provenance"]]),
        source=min(first["source"], later["source"], key=SOURCES.index),
        pinned_at=first["pinned_at"] or later["pinned_at"],
        certainty=max(first["certainty"], later["certainty"]),
        verified_at=max(first["verified_at"], later["verified_at"]),
    )
    # Count only the later belief's own evidence. What it gained by merges, another copy may have
    # added to the first belief already.
    confirmations_sql = "SELECT id FROM codex_events WHERE belief_id = ? AND action = 'confirmed'"
    own_evidence = 1 + len(fetch_column(db, confirmations_sql, (later_id,)))
    later_uid = batch.uid_of("belief", later_id)
    batch.increment_once("belief", _BELIEFS, first_id, "evidence", own_evidence, later_uid)
    for table, columns, went_along in (
        ("codex_cues", "cue, terms", CUE_WENT_ALONG),
        ("codex_ties", "path, line, marks", TIE_WENT_ALONG),
    ):
        copy_sql = f"""INSERT OR IGNORE INTO {table} (belief_id, {columns})
            SELECT ?, {columns} FROM {table} WHERE belief_id = ? AND {went_along}"""
        execute(db, copy_sql, (first_id, later_id))
    add_guards(db, [(first_id, guard) for guard in inherit_guards(db, [first_id, later_id])])
    update(db, _BELIEFS, later_id, ended_at=later["created_at"], superseded_by=first_id)
    _log_once(batch, "merged", later_id, later["created_at"], first_id)
    outcome = f"Both remembered it. Belief {later_id} was merged into it."
    batch.report_clash("belief", first_id, "claim", outcome)


def _mark_rival_successors(batch: MergeBatch) -> None:
    """Report the beliefs that the copies ended differently, and dispute their successors."""
    active_sql = (
        f"SELECT id FROM {_BELIEFS} WHERE id {in_json_list()} AND ended_at IS NULL ORDER BY id"
    )
    for belief_id, conflict in batch.take_conflicts("belief", "ended_at"):
        if _was_ended_despite_pin(batch.db, belief_id, conflict):
            _restore_pinned(batch, belief_id, conflict.kept["ended_at"])
            continue
        sides = (conflict.kept, *conflict.lost)
        successor_ids = [side["superseded_by"] for side in sides if side["superseded_by"]]
        rival_ids = fetch_column(batch.db, active_sql, (json_list(successor_ids),))
        for pair in combinations(rival_ids, 2):
            execute(batch.db, "INSERT OR IGNORE INTO codex_disputes VALUES (?, ?)", pair)
        statuses = list(dict.fromkeys(_status(side) for side in sides))
        if len(rival_ids) > 1:
            rivals = " and ".join(map(str, rival_ids))
            outcome = f"It was corrected in two ways. Beliefs {rivals} are active, as a conflict."
            batch.report_clash("belief", belief_id, "claim", outcome)
        elif len(statuses) > 1:
            outcome = "A successor beats forgetting, and otherwise the later change holds."
            batch.report_clash(
                "belief", belief_id, "status", outcome, kept=statuses[0], lost=statuses[1]
            )


def _was_ended_despite_pin(db: sqlite3.Connection, belief_id: int, conflict: FieldConflict) -> bool:
    """Whether one copy pinned the belief, while another ended it without handing the pin on."""
    is_active_on_other_side = any(side["ended_at"] is None for side in conflict.lost)
    if conflict.kept["ended_at"] is None or not is_active_on_other_side:
        return False
    sql = f"SELECT id FROM {_BELIEFS} WHERE id IN (?, ?) AND pinned_at NOT NULL"
    return fetch_column(db, sql, (belief_id, conflict.kept["superseded_by"])) == [belief_id]


def _restore_pinned(batch: MergeBatch, belief_id: int, ended_at: int) -> None:
    update(batch.db, _BELIEFS, belief_id, ended_at=None, superseded_by=None)
    _log_once(batch, "restored", belief_id, ended_at)
    outcome = "One copy pinned it, and another corrected or forgot it. It stays."
    batch.report_clash("belief", belief_id, "status", outcome)


def _status(side: Values) -> str:
    if side["superseded_by"]:
        return "superseded"
    if side["ended_at"]:
        return "forgotten"
    return "active"


def _log_once(
    batch: MergeBatch, action: EventType, belief_id: int, time_ms: int, other_id: int | None = None
) -> None:
    """Log an event under a uid that every copy derives alike, so that sync doesn't double it."""
    uid = derive_uid(action, batch.uid_of("belief", belief_id), time_ms)
    event = {"action": action, "happened_at": time_ms, "belief_id": belief_id, "other_id": other_id}
    batch.insert_once("event", "codex_events", uid, **event)
