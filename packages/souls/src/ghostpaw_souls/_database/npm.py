"""Opening a file of the npm package, whose tables stay in it beside ours.

That package keeps no versions. Its level-ups say which essence and traits stood before and after
each, so those two versions are rebuilt for every level, and the soul can be rolled back.
"""

import json
import sqlite3
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import get_args

from ghostpaw_core import storage
from ghostpaw_core.storage.queries import columns_of
from ghostpaw_souls._entities.labels import fold_label, fold_tag
from ghostpaw_souls._entities.souls.soul_fields import make_slug, soul_text_columns
from ghostpaw_souls._entities.souls.soul_record import DEFAULT_TRAIT_LIMIT, get_soul, next_free_name
from ghostpaw_souls._entities.traits.citations import inherit_citations
from ghostpaw_souls._entities.traits.trait import TraitStatus
from ghostpaw_souls._entities.versions.version import (
    Identity,
    TraitState,
    append_version,
    identity_from_rows,
    record_version,
)
from ghostpaw_souls._schema.npm_tables import BLANK, NpmRow, read_npm_rows

Fates = dict[int, str]

_FATES = ("consolidated", "promoted", "carried", "merged")
_OUR_TABLES = {
    "souls": "souls_souls",
    "soul_traits": "souls_traits",
    "soul_shards": "souls_shards",
    "soul_levels": "souls_levels",
}


def adopt(db: sqlite3.Connection) -> None:
    storage.execute(db, "PRAGMA defer_foreign_keys = ON")
    souls = read_npm_rows(db, "souls")
    for soul in souls:
        _adopt_soul(db, soul)
    soul_ids = {soul["id"] for soul in souls}
    owners = _adopt_traits(db, soul_ids)
    _adopt_shards(db)
    levels = defaultdict(list)
    for level in read_npm_rows(db, "soul_levels"):
        levels[level["soul_id"]].append(level)
    for soul in souls:
        _rebuild_history(db, soul, levels[soul["id"]], owners)
    _reserve_ids(db)


def _adopt_soul(db: sqlite3.Connection, old: NpmRow) -> None:
    name = old["name"] or BLANK
    # To that package, "Poet" and "poet" are two names.
    unique = next_free_name(db, name) if old["deleted_at"] is None else name
    storage.insert(
        db,
        "souls_souls",
        id=old["id"],
        **soul_text_columns(unique, old["description"] or "", old["essence"] or BLANK),
        slug=old["slug"] or make_slug(unique),
        level=max(1, old["level"] or 1),
        created_at=old["created_at"],
        updated_at=old["updated_at"],
        last_attuned_at=old["last_attuned_at"],
        retired_at=old["deleted_at"],
    )


def _adopt_traits(db: sqlite3.Connection, soul_ids: set[int]) -> dict[int, int]:
    """Returns each trait's soul."""
    traits = [old for old in read_npm_rows(db, "soul_traits") if old["soul_id"] in soul_ids]
    owners = {old["id"]: old["soul_id"] for old in traits}
    for old in traits:
        principle, provenance = old["principle"] or BLANK, old["provenance"] or BLANK
        status = old["status"] or "active"
        is_merged = status == "consolidated" and owners.get(old["merged_into"]) == old["soul_id"]
        storage.insert(
            db,
            "souls_traits",
            id=old["id"],
            soul_id=old["soul_id"],
            principle=principle,
            provenance=provenance,
            generation=max(1, old["generation"] or 1),
            status=status if status in get_args(TraitStatus) else "reverted",
            merged_into=old["merged_into"] if is_merged else None,
            created_at=old["created_at"],
            updated_at=old["updated_at"],
            terms=storage.extra_terms(principle, provenance),
        )
    return owners


def _adopt_shards(db: sqlite3.Connection) -> None:
    for old in read_npm_rows(db, "soul_shards"):
        storage.insert(
            db,
            "souls_shards",
            id=old["id"],
            content=old["content"] or BLANK,
            source=fold_label(old["source"] or BLANK),
            sealed=bool(old["sealed"]),
            created_at=old["created_at"],
            faded_at=None if old["status"] in ("pending", None) else old["updated_at"],
            terms=storage.extra_terms(old["content"]),
        )
    # These selects leave out the links that lead nowhere.
    storage.execute_many(
        db,
        """INSERT OR IGNORE INTO souls_shard_souls (shard_id, soul_id)
        SELECT a.id, b.id FROM souls_shards AS a, souls_souls AS b WHERE a.id = ? AND b.id = ?""",
        [(old["shard_id"], old["soul_id"]) for old in read_npm_rows(db, "shard_souls")],
    )
    storage.execute_many(
        db,
        """INSERT OR IGNORE INTO souls_citations (shard_id, trait_id)
        SELECT a.id, b.id FROM souls_shards AS a, souls_traits AS b WHERE a.id = ? AND b.id = ?""",
        [(old["shard_id"], old["trait_id"]) for old in read_npm_rows(db, "shard_citations")],
    )
    storage.execute_many(
        db,
        "INSERT OR IGNORE INTO souls_shard_tags SELECT id, ? FROM souls_shards WHERE id = ?",
        [
            (fold_tag(old["tag"]), old["shard_id"])
            for old in read_npm_rows(db, "shard_tags")
            if old["tag"]
        ],
    )
    merged = """SELECT merged_into, json_group_array(id) FROM souls_traits
        WHERE merged_into IS NOT NULL GROUP BY 1 ORDER BY 1"""
    for merged_id, source_ids in storage.rows(db, merged):
        inherit_citations(db, merged_id, json.loads(source_ids))


def _rebuild_history(
    db: sqlite3.Connection, soul: NpmRow, levels: list[NpmRow], owners: dict[int, int]
) -> None:
    soul_id = soul["id"]
    standing = identity_from_rows(db, get_soul(db, soul_id))
    sql = f"SELECT {', '.join(TraitState._fields)} FROM souls_traits WHERE soul_id = ?"
    traits = {row[0]: TraitState(*row) for row in storage.rows(db, sql, (soul_id,))}
    reached: dict[int, Identity] = {}
    made: list[Identity] = []
    for old in levels:
        level = max(2, old["level"] or 2)
        fates = {each: fate for each, fate in _fates(old).items() if owners.get(each) == soul_id}
        base = reached.get(level - 1) or replace(standing, traits=())
        before = replace(
            base,
            essence=old["essence_before"] or BLANK,
            level=level - 1,
            traits=_in_prompt_order(db, base, _traits_before(traits, fates, level)),
        )
        after = reached[level] = replace(
            before,
            essence=old["essence_after"] or BLANK,
            level=level,
            level_id=old["id"],
            traits=_in_prompt_order(db, base, _traits_after(traits, fates, level)),
        )
        _insert_level(db, old, before, after, fates)
        if made[-1:] != [before]:
            reason = f"Rebuilt from the npm package's file, as it was before level {level}"
            append_version(db, soul_id, before, reason, old["created_at"])
        append_version(db, soul_id, after, f"Levelled up to {level}", old["created_at"])
        made += [before, after]
    # Only the level-up that made the soul's present level is in force.
    level_id = reached[standing.level].level_id if standing.level in reached else None
    reason = "Adopted from the npm package's file"
    if level_id is None:
        append_version(db, soul_id, standing, reason, soul["updated_at"])
    else:
        record_version(db, soul_id, reason, soul["updated_at"], level_id=level_id)
    # That package could pass its own limit, and no version may be too large to restore.
    limit = max(DEFAULT_TRAIT_LIMIT, *(len(each.active_traits) for each in (standing, *made)))
    storage.update(db, "souls_souls", soul_id, trait_limit=limit, updated_at=soul["updated_at"])


def _fates(level: NpmRow) -> Fates:
    fates: Fates = {}
    for fate in _FATES:
        with suppress(ValueError, TypeError):
            fates |= {int(each): fate for each in json.loads(level[f"traits_{fate}"])}
    return fates


def _traits_before(traits: dict[int, TraitState], fates: Fates, level: int) -> list[TraitState]:
    return [
        traits[each]._replace(
            status="active", merged_into=None, generation=min(traits[each].generation, level - 1)
        )
        for each, fate in fates.items()
        if fate != "merged"
    ]


def _traits_after(traits: dict[int, TraitState], fates: Fates, level: int) -> list[TraitState]:
    def after(trait: TraitState, fate: str) -> TraitState:
        if fate == "consolidated":
            return trait._replace(status="consolidated")
        if fate == "promoted":
            return trait._replace(status="promoted", merged_into=None)
        return trait._replace(status="active", merged_into=None, generation=level)

    return [after(traits[each], fate) for each, fate in fates.items()]


def _in_prompt_order(
    db: sqlite3.Connection, base: Identity, traits: list[TraitState]
) -> tuple[TraitState, ...]:
    """`traits` and those that earlier level-ups used up, in the order of a prompt."""

    def position(trait: TraitState) -> tuple[int, int]:
        sql = "SELECT -count(*) FROM souls_citations WHERE trait_id = ?"
        return storage.scalar(db, sql, (trait.id,)) if trait.status == "active" else 0, trait.id

    spent = [trait for trait in base.traits if trait.status != "active"]
    return tuple(sorted({trait.id: trait for trait in spent + traits}.values(), key=position))


def _insert_level(
    db: sqlite3.Connection, old: NpmRow, before: Identity, after: Identity, fates: Fates
) -> None:
    storage.insert(
        db,
        "souls_levels",
        id=old["id"],
        soul_id=old["soul_id"],
        previous_id=before.level_id,
        level=after.level,
        essence_before=before.essence,
        essence_after=after.essence,
        created_at=old["created_at"],
    )
    for trait_id, fate in fates.items():
        storage.insert(db, "souls_level_traits", level_id=old["id"], trait_id=trait_id, fate=fate)


def _reserve_ids(db: sqlite3.Connection) -> None:
    """No id that the package gave out is used again."""
    for theirs, ours in _OUR_TABLES.items():
        if columns_of(db, theirs):
            last = storage.scalar(
                db,
                f"""SELECT max(id) FROM (SELECT max(id) AS id FROM {theirs}
                UNION SELECT seq FROM sqlite_sequence WHERE name = ?)""",
                (theirs,),
            )
            storage.execute(db, "DELETE FROM sqlite_sequence WHERE name = ?", (ours,))
            if last:
                storage.insert(db, "sqlite_sequence", name=ours, seq=last)
