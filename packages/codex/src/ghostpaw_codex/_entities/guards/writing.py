"""Giving a belief guards, and recording the user's consent to them."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from ghostpaw_codex._entities.beliefs.queries import get_active_belief, get_belief
from ghostpaw_codex._entities.guards.guard import Guard, guards_of
from ghostpaw_codex._entities.guards.patterns import check_patterns
from ghostpaw_core import clock, limits
from ghostpaw_core.errors import InvalidStateError
from ghostpaw_core.messages import FieldName, Message
from ghostpaw_core.storage import atomic, execute, execute_many


class GuardDraft(NamedTuple):
    pattern: str
    # None if the writer didn't say. A guard that exists then stays as it is.
    is_strict: bool | None
    is_accepted: bool


def draft_guards(
    fields: Mapping[str, object], prefix: str = "", inherited: Sequence[GuardDraft] = ()
) -> tuple[GuardDraft, ...]:
    """The guards that a caller's `before` and `strict` ask for, in place of the `inherited` ones.

    Naming a command is consent to its guard. Only making it strict, or not, isn't.
    """
    is_strict = fields.get("strict")
    if not isinstance(is_strict, bool | None):
        raise limits.invalid_field(f"{prefix}strict", "must be true or false")
    drafts = tuple(inherited)
    if fields.get("before") is not None:
        patterns = check_patterns(fields["before"], f"{prefix}before")
        drafts = tuple(_draft_named_guard(pattern, inherited) for pattern in patterns)
    if is_strict is None:
        return drafts
    if is_strict and not drafts:
        template = "needs a command to ask about; give {other}"
        problem = Message("strict_without_before", template, other=FieldName("before"))
        raise limits.invalid_field(f"{prefix}strict", problem)
    return tuple(draft._replace(is_strict=is_strict) for draft in drafts)


def inherit_guards(db: sqlite3.Connection, belief_ids: Iterable[int]) -> tuple[GuardDraft, ...]:
    """Of two with one pattern, an accepted one wins, and then a strict one."""
    drafts = {}
    guards = guards_of(db, belief_ids)
    for guard in sorted(guards, key=lambda guard: (guard.is_accepted, guard.is_strict)):
        drafts[guard.pattern] = GuardDraft(guard.pattern, guard.is_strict, guard.is_accepted)
    return tuple(drafts.values())


def without_consent(drafts: Iterable[GuardDraft]) -> tuple[GuardDraft, ...]:
    """For guards that come from a file."""
    return tuple(draft._replace(is_accepted=False) for draft in drafts)


def add_guards(
    db: sqlite3.Connection, guards: Sequence[tuple[int, GuardDraft]], now: datetime | None = None
) -> None:
    """Give each belief its guard. Without `now`, consent dates from the belief's creation."""
    sql = """INSERT INTO codex_guards VALUES (:id, :pattern, coalesce(:strict, 0))
        ON CONFLICT (belief_id, pattern) DO UPDATE SET strict = :strict WHERE strict != :strict"""
    for belief_id, draft in guards:
        execute(db, sql, {"id": belief_id, "pattern": draft.pattern, "strict": draft.is_strict})
        if draft.is_accepted:
            _record_consent(db, belief_id, draft.pattern, now)


def remove_other_guards(db: sqlite3.Connection, belief_id: int, kept: Iterable[GuardDraft]) -> None:
    patterns = {guard.pattern for guard in guards_of(db, [belief_id])}
    patterns -= {draft.pattern for draft in kept}
    for table in ("codex_guards", "codex_guard_consents"):
        sql = f"DELETE FROM {table} WHERE belief_id = ? AND pattern = ?"
        execute_many(db, sql, ((belief_id, pattern) for pattern in patterns))


def accept_guards(
    db: sqlite3.Connection, belief_id: int, *, now: datetime | None = None
) -> list[Guard]:
    """Let a belief's guards act as they are now, and return them.

    One waits again if someone else changes its pattern, its strictness or the claim.

    Raises:
        NotFoundError: No belief has that id.
        InvalidStateError: It was forgotten or superseded, or it has no guard.
    """
    now = clock.now(now)
    with atomic(db):
        belief = get_belief(db, belief_id, now)
        if not belief.replaced_on_branch:
            belief = get_active_belief(db, belief_id, now)
        guards = guards_of(db, [belief.id])
        if not guards:
            raise InvalidStateError(
                f"Belief {belief.id} has no guard.",
                recovery="`ghostpaw-codex guards` lists those that wait.",
            )
        for guard in guards:
            _record_consent(db, belief.id, guard.pattern, now)
        return guards_of(db, [belief.id])


def _draft_named_guard(pattern: str, inherited: Sequence[GuardDraft]) -> GuardDraft:
    """A command that is new to the belief is strict if one of its others is."""
    if not inherited:
        return GuardDraft(pattern, None, is_accepted=True)
    models = [draft for draft in inherited if draft.pattern == pattern] or inherited
    return GuardDraft(pattern, any(draft.is_strict for draft in models), is_accepted=True)


def _record_consent(
    db: sqlite3.Connection, belief_id: int, pattern: str, now: datetime | None
) -> None:
    sql = """INSERT INTO codex_guard_consents
        SELECT belief_id, pattern, strict, claim, coalesce(?, created_at) FROM codex_guards
        JOIN codex_beliefs ON id = belief_id WHERE belief_id = ? AND pattern = ?
        ON CONFLICT (belief_id, pattern) DO UPDATE
        SET strict = excluded.strict, claim = excluded.claim
        WHERE strict != excluded.strict OR claim != excluded.claim"""
    execute(db, sql, (clock.to_ms(now), belief_id, pattern))
