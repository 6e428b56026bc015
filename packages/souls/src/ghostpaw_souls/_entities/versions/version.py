"""Versions: a full, unchanging copy of a soul's identity after each change.

Prompts are rendered from these copies, the current one included, so a past prompt can't drift.
"""

import sqlite3
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from ghostpaw_core import limits, storage
from ghostpaw_core.errors import NotFoundError
from ghostpaw_core.records.paging import Page
from ghostpaw_souls._entities.rows import record_from_row
from ghostpaw_souls._entities.souls.soul_record import Soul, get_soul, short_name
from ghostpaw_souls._entities.traits.trait import TraitStatus

_TRAIT_COLUMNS = "principle, provenance, generation, status, merged_into"


@dataclass(frozen=True, slots=True)
class Version:
    """One entry of a soul's history. `forced` marks a change that went past a closed gate."""

    id: int
    soul_id: int
    number: int
    level: int
    reason: str
    forced: bool
    created_at: datetime


class TraitState(NamedTuple):
    id: int
    principle: str
    provenance: str
    generation: int
    status: TraitStatus
    merged_into: int | None


@dataclass(frozen=True, slots=True)
class Identity:
    """What a version holds. `traits` are in the prompt's order, and leave out reverted ones."""

    name: str
    description: str
    essence: str
    level: int
    level_id: int | None
    traits: tuple[TraitState, ...]

    @property
    def active_traits(self) -> list[TraitState]:
        return [trait for trait in self.traits if trait.status == "active"]


def list_versions(
    db: sqlite3.Connection,
    soul_id: int | str,
    *,
    newest_first: bool = False,
    limit: int | None = None,
    offset: int = 0,
) -> Page[Version]:
    """A soul's history, from version 1 on.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    page = storage.fetch_page(
        db,
        "id, soul_id, number, level, reason, forced, created_at",
        "souls_versions WHERE soul_id = :soul",
        {"soul": get_soul(db, soul_id).id},
        order_by="number DESC" if newest_first else "number",
        limit=limit,
        offset=offset,
    )
    return page.map(_version_from_row)


def load_identity(db: sqlite3.Connection, soul: Soul, number: int | None = None) -> Identity:
    """The identity in version `number`, by default the current one."""
    if number is None:
        number = soul.version
    else:
        limits.integer(number, "version")
    identity = _find_identity(db, soul.id, number)
    if identity is None:
        raise NotFoundError(
            f"{short_name(soul)} has no version {number}; its versions are 1 to {soul.version}.",
            recovery="Its history lists them.",
        )
    return identity


def identity_from_rows(db: sqlite3.Connection, soul: Soul) -> Identity:
    """The identity in the soul's and traits' own rows, most cited first. `level_id` is None."""
    traits = storage.fetch_rows(
        db,
        f"""SELECT id, {_TRAIT_COLUMNS} FROM souls_traits AS t
        WHERE soul_id = ? AND status != 'reverted'
        ORDER BY (SELECT -count(*) FROM souls_citations
                  WHERE trait_id = t.id AND t.status = 'active'), id""",
        (soul.id,),
    )
    states = tuple(TraitState(*trait) for trait in traits)
    return Identity(soul.name, soul.description, soul.essence, soul.level, None, states)


def record_version(
    db: sqlite3.Connection,
    soul_id: int,
    reason: str,
    now_ms: int,
    *,
    level_id: int | None = None,
    reranked_ids: Collection[int] = (),
) -> None:
    """Copy the soul and its traits, as they now stand, into a new version, if they differ.

    Only new traits and `reranked_ids`, whose citations changed, find a new place in the order.
    """
    soul = get_soul(db, soul_id)
    identity = replace(identity_from_rows(db, soul), level_id=level_id)
    latest = _find_identity(db, soul_id, soul.version)
    if latest:
        unmoved_ids = [trait.id for trait in latest.active_traits if trait.id not in reranked_ids]
        identity = replace(identity, traits=_keep_previous_order(identity, unmoved_ids))
        if level_id is None:
            identity = replace(identity, level_id=latest.level_id)
        if _is_same_identity(identity, latest):
            return
    append_version(db, soul_id, identity, reason, now_ms)


def append_version(
    db: sqlite3.Connection, soul_id: int, identity: Identity, reason: str, now_ms: int
) -> None:
    last_number_sql = "SELECT coalesce(max(number), 0) FROM souls_versions WHERE soul_id = ?"
    version_id = storage.insert(
        db,
        "souls_versions",
        soul_id=soul_id,
        number=storage.fetch_value(db, last_number_sql, (soul_id,)) + 1,
        reason=reason,
        created_at=now_ms,
        level=identity.level,
        level_id=identity.level_id,
        name=identity.name,
        description=identity.description,
        essence=identity.essence,
    )
    storage.execute_many(
        db,
        f"INSERT INTO souls_version_traits (version_id, position, trait_id, {_TRAIT_COLUMNS})"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [(version_id, position, *trait) for position, trait in enumerate(identity.traits)],
    )
    storage.update(db, "souls_souls", soul_id, updated_at=now_ms)


def mark_versions_forced(db: sqlite3.Connection, soul_id: int, *, after: int) -> None:
    sql = "UPDATE souls_versions SET forced = 1 WHERE soul_id = ? AND number > ?"
    storage.execute(db, sql, (soul_id, after))


def format_reason(change: str, reason: str | None) -> str:
    """A version's reason: what changed, then the caller's own words, if any."""
    reason = limits.optional_text(reason, "reason", limits.SENTENCE)
    if not reason:
        return change
    return f"{change}: {reason}"


def _keep_previous_order(identity: Identity, unmoved_ids: list[int]) -> tuple[TraitState, ...]:
    """The identity's traits, with those in `unmoved_ids` put back into that order.

    They swap places only among themselves. This matters only after a version was restored, when
    the prompt's order may not be the order by citations.
    """
    active_by_id = {trait.id: trait for trait in identity.active_traits}
    unmoved = [active_by_id[trait_id] for trait_id in unmoved_ids if trait_id in active_by_id]
    traits = list(identity.traits)
    positions = [position for position, trait in enumerate(traits) if trait in unmoved]
    for position, trait in zip(positions, unmoved, strict=True):
        traits[position] = trait
    return tuple(traits)


def _is_same_identity(first: Identity, second: Identity) -> bool:
    # Only the order of the active traits shows in a prompt.
    return (
        replace(first, traits=()) == replace(second, traits=())
        and set(first.traits) == set(second.traits)
        and first.active_traits == second.active_traits
    )


def _find_identity(db: sqlite3.Connection, soul_id: int, number: int) -> Identity | None:
    sql = "SELECT * FROM souls_versions WHERE soul_id = ? AND number = ?"
    row = storage.fetch_row(db, sql, (soul_id, number))
    if row is None:
        return None
    traits = storage.fetch_rows(
        db,
        f"SELECT trait_id, {_TRAIT_COLUMNS} FROM souls_version_traits"
        " WHERE version_id = ? ORDER BY position",
        (row["id"],),
    )
    states = tuple(TraitState(*trait) for trait in traits)
    return Identity(
        row["name"], row["description"], row["essence"], row["level"], row["level_id"], states
    )


def _version_from_row(row: sqlite3.Row) -> Version:
    return record_from_row(Version, row, forced=bool(row["forced"]))
