"""How two copies of the memory become one."""

import re
import sqlite3
from itertools import combinations
from typing import get_args

from ghostpaw_codex._changes.erasure import erase_rows, withdraw_provenance
from ghostpaw_codex._entities.beliefs.belief import SOURCES, claim_key
from ghostpaw_codex._entities.beliefs.log import EventType
from ghostpaw_codex._entities.beliefs.provenance import join_provenances
from ghostpaw_codex._entities.beliefs.queries import get_beliefs
from ghostpaw_core import clock
from ghostpaw_core.errors import ConstraintError, InvalidInputError
from ghostpaw_core.merge.entries import Entry, Values
from ghostpaw_core.merge.rules import MergeBatch, MergeRules
from ghostpaw_core.storage import among, column, execute, json_list, row, rows, update
from ghostpaw_core.storage.uids import uid_from

_BELIEFS = "codex_beliefs"


class CodexRules(MergeRules):
    def rank(self, kind: str, name: str, values: Values) -> tuple[float, ...]:
        if name == "ended_at":
            return (values["superseded_by"] is not None,)
        if name == "source":
            return (-SOURCES.index(values[name]) if values[name] in SOURCES else -len(SOURCES),)
        return (values[name] or 0,) if name == "certainty" else ()

    def mend(self, db: sqlite3.Connection, kind: str, values: Values, held: Values | None) -> None:
        if kind == "event" and values["action"] not in get_args(EventType):
            raise InvalidInputError("The event has an unknown action.")
        if kind == "dismissal" and (values["count"] or 0) < 1:
            raise InvalidInputError("A dismissal must have a count from 1.")
        if kind != "belief":
            return
        if not values["claim"]:
            raise InvalidInputError("The belief has a blank claim.")
        if values["superseded_by"] is not None and values["ended_at"] is None:
            raise InvalidInputError("The belief has a successor, but no end.")
        if not held or held["claim"] != values["claim"]:
            values["claim_key"] = claim_key(values["claim"])
        if held and held["scope"] != values["scope"]:
            # Setting its end has its conflicts worked out again.
            del held["ended_at"]

    def erase(self, db: sqlite3.Connection, kind: str, ids: list[int]) -> bool:
        if kind == "belief":
            now, ids = clock.now(), _with_twins(db, ids)
            for belief in get_beliefs(db, ids, now).values():
                withdraw_provenance(db, belief, now)
            erase_rows(db, ids)
        return kind == "belief"

    def may_share(self, entry: Entry) -> bool:
        """A tie has its file read, so a teammate's must stay within the project."""
        path = entry.values["path"] if entry.layout.kind == "tie" else ""
        return not re.search(r"^[/\\~]|^\w:|(^|[/\\])\.\.([/\\]|$)", path)

    def settle(self, batch: MergeBatch) -> None:
        for belief_id, contest in batch.take("belief", "provenance"):
            every = (side["provenance"] for side in (contest.kept, *contest.lost))
            update(batch.db, _BELIEFS, belief_id, provenance=join_provenances(every))
        _open_circles(batch)
        _join_twins(batch)
        _mark_rival_successors(batch)


def _with_twins(db: sqlite3.Connection, ids: list[int]) -> list[int]:
    """The erasing copy may not have known of beliefs that say the same and live on in these."""
    sql = f"""WITH RECURSIVE doomed AS (
        SELECT id, claim_key FROM {_BELIEFS} WHERE id {among()}
        UNION SELECT b.id, b.claim_key FROM doomed JOIN {_BELIEFS} b
            ON b.superseded_by = doomed.id AND b.claim_key = doomed.claim_key
    ) SELECT id FROM doomed"""
    return column(db, sql, (json_list(ids),))


def _open_circles(batch: MergeBatch) -> None:
    """Where each of two beliefs was forgotten for the other, the later forgetting is undone."""
    cleared: set[int] = set()
    sql = f"SELECT superseded_by, ended_at FROM {_BELIEFS} WHERE id = ? AND superseded_by NOT NULL"
    for start in sorted(batch.touched["belief"]):
        chain: dict[int, int] = {}
        at = start
        while at not in chain and at not in cleared and (link := row(batch.db, sql, (at,))):
            chain[at], at = link["ended_at"], link["superseded_by"]
        cleared |= chain.keys()
        if at not in chain:
            continue
        circle = list(chain)[list(chain).index(at) :]
        if batch.arrived["belief"].issuperset(circle):
            raise ConstraintError(f"The successors of belief {at} go round in a circle.")
        latest = max(circle, key=lambda each: (chain[each], batch.uid("belief", each)))
        update(batch.db, _BELIEFS, latest, ended_at=None, superseded_by=None)
        _log_once(batch, "restored", latest, chain[latest])
        batch.report(
            "belief", latest, "status", "It and another each gave way to the other. It stays."
        )


def _join_twins(batch: MergeBatch) -> None:
    """A claim that was remembered on both copies lives on in the earlier of the two beliefs."""
    arrived = batch.arrived["belief"]
    twins = f"""SELECT a.id, b.id FROM {_BELIEFS} a CROSS JOIN {_BELIEFS} b
        WHERE a.id {among()} AND b.claim_key = a.claim_key AND b.scope IS a.scope
            AND a.ended_at IS NULL AND b.ended_at IS NULL ORDER BY 1, 2"""
    active = f"SELECT * FROM {_BELIEFS} WHERE id IN (?, ?) AND ended_at IS NULL"
    for new, held in rows(batch.db, twins, (json_list(arrived & batch.touched["belief"]),)):
        if held not in arrived and len(pair := rows(batch.db, active, (new, held))) == 2:
            pair.sort(key=lambda each: (each["created_at"], batch.uid("belief", each["id"])))
            _absorb(batch, *pair)


def _absorb(batch: MergeBatch, first: sqlite3.Row, later: sqlite3.Row) -> None:
    db, ids = batch.db, (first["id"], later["id"])
    update(
        db,
        _BELIEFS,
        first["id"],
        provenance=join_provenances([first["provenance"], later["provenance"]]),
        source=min(first["source"], later["source"], key=SOURCES.index),
        pinned_at=first["pinned_at"] or later["pinned_at"],
        **{name: max(first[name], later[name]) for name in ("certainty", "verified_at")},
    )
    # Only its own evidence: what it absorbed, another copy may have given to the first directly.
    confirmed = "SELECT id FROM codex_events WHERE belief_id = ? AND action = 'confirmed'"
    own = 1 + len(column(db, confirmed, ids[1:]))
    batch.count_once("belief", _BELIEFS, ids[0], "evidence", own, batch.uid("belief", ids[1]))
    for table, names in (("codex_cues", "cue, terms"), ("codex_ties", "path, line, marks")):
        copy = f"INSERT OR IGNORE INTO {table} (belief_id, {names}) SELECT ?, {names} FROM {table}"
        execute(db, f"{copy} WHERE belief_id = ?", ids)
    update(db, _BELIEFS, ids[1], ended_at=later["created_at"], superseded_by=ids[0])
    _log_once(batch, "merged", ids[1], later["created_at"], ids[0])
    batch.report(
        "belief", ids[0], "claim", f"Both remembered it. Belief {ids[1]} was merged into it."
    )


def _mark_rival_successors(batch: MergeBatch) -> None:
    active = f"SELECT id FROM {_BELIEFS} WHERE id {among()} AND ended_at IS NULL ORDER BY id"
    for belief_id, contest in batch.take("belief", "ended_at"):
        sides = (contest.kept, *contest.lost)
        named = filter(None, (side["superseded_by"] for side in sides))
        successors = column(batch.db, active, (json_list(named),))
        for pair in combinations(successors, 2):
            execute(batch.db, "INSERT OR IGNORE INTO codex_disputes VALUES (?, ?)", pair)
        if len(successors) > 1:
            both = " and ".join(map(str, successors))
            settled = f"It was corrected in two ways. Beliefs {both} are active, as a conflict."
            batch.report("belief", belief_id, "claim", settled)
        elif len(states := list(dict.fromkeys(map(_status, sides)))) > 1:
            settled = "A successor beats forgetting, and otherwise the later change holds."
            batch.report("belief", belief_id, "status", settled, kept=states[0], lost=states[1])


def _status(side: Values) -> str:
    return "superseded" if side["superseded_by"] else "forgotten" if side["ended_at"] else "active"


def _log_once(
    batch: MergeBatch, action: EventType, belief_id: int, at: int, other_id: int | None = None
) -> None:
    uid = uid_from(action, batch.uid("belief", belief_id), at)
    event = {"action": action, "happened_at": at, "belief_id": belief_id, "other_id": other_id}
    batch.add_once("event", "codex_events", uid, **event)
