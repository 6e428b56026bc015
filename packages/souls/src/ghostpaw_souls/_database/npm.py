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

# What a level-up did with each trait: one of `_FATES`.
_FateByTraitId = dict[int, str]

_FATES = ("consolidated", "promoted", "carried", "merged")
_OUR_TABLE_BY_NPM_TABLE = {
    "souls": "souls_souls",
    "soul_traits": "souls_traits",
    "soul_shards": "souls_shards",
    "soul_levels": "souls_levels",
}


def adopt(db: sqlite3.Connection) -> None:
    """Copy the npm package's rows into our tables, with their ids."""
    storage.execute(db, "PRAGMA defer_foreign_keys = ON")
    souls = read_npm_rows(db, "souls")
    for soul in souls:
        _adopt_soul(db, soul)
    soul_ids = {soul["id"] for soul in souls}
    soul_id_by_trait = _adopt_traits(db, soul_ids)
    _adopt_shards(db)
    _adopt_shard_links(db)
    _inherit_merged_citations(db)
    levels = defaultdict(list)
    for level in read_npm_rows(db, "soul_levels"):
        levels[level["soul_id"]].append(level)
    for soul in souls:
        _rebuild_history(db, soul, levels[soul["id"]], soul_id_by_trait)
    _reserve_ids(db)


def _adopt_soul(db: sqlite3.Connection, row: NpmRow) -> None:
    name = row["name"] or BLANK
    # To that package, "Poet" and "poet" are two names.
    if row["deleted_at"] is None:
        name = next_free_name(db, name)
    storage.insert(
        db,
        "souls_souls",
        id=row["id"],
        **soul_text_columns(name, row["description"] or "", row["essence"] or BLANK),
        slug=row["slug"] or make_slug(name),
        level=max(1, row["level"] or 1),
        created_at=row["created_at"],
        updated_at=row["updated_at"],
        last_attuned_at=row["last_attuned_at"],
        retired_at=row["deleted_at"],
    )


def _adopt_traits(db: sqlite3.Connection, soul_ids: set[int]) -> dict[int, int]:
    """Copy the traits of these souls. Returns the id of each trait's soul."""
    traits = [row for row in read_npm_rows(db, "soul_traits") if row["soul_id"] in soul_ids]
    soul_id_by_trait = {row["id"]: row["soul_id"] for row in traits}
    for row in traits:
        principle = row["principle"] or BLANK
        provenance = row["provenance"] or BLANK
        status = row["status"] or "active"
        if status not in get_args(TraitStatus):
            status = "reverted"
        merged_into = None
        if status == "consolidated" and soul_id_by_trait.get(row["merged_into"]) == row["soul_id"]:
            merged_into = row["merged_into"]
        storage.insert(
            db,
            "souls_traits",
            id=row["id"],
            soul_id=row["soul_id"],
            principle=principle,
            provenance=provenance,
            generation=max(1, row["generation"] or 1),
            status=status,
            merged_into=merged_into,
            created_at=row["created_at"],
            updated_at=row["updated_at"],
            terms=storage.extra_terms(principle, provenance),
        )
    return soul_id_by_trait


def _adopt_shards(db: sqlite3.Connection) -> None:
    for row in read_npm_rows(db, "soul_shards"):
        storage.insert(
            db,
            "souls_shards",
            id=row["id"],
            content=row["content"] or BLANK,
            source=fold_label(row["source"] or BLANK),
            sealed=bool(row["sealed"]),
            created_at=row["created_at"],
            faded_at=None if row["status"] in ("pending", None) else row["updated_at"],
            terms=storage.extra_terms(row["content"]),
        )


def _adopt_shard_links(db: sqlite3.Connection) -> None:
    """Copy the shards' souls, citations and tags. The SELECTs drop links to missing rows."""
    storage.execute_many(
        db,
        """INSERT OR IGNORE INTO souls_shard_souls (shard_id, soul_id)
        SELECT a.id, b.id FROM souls_shards AS a, souls_souls AS b WHERE a.id = ? AND b.id = ?""",
        [(row["shard_id"], row["soul_id"]) for row in read_npm_rows(db, "shard_souls")],
    )
    storage.execute_many(
        db,
        """INSERT OR IGNORE INTO souls_citations (shard_id, trait_id)
        SELECT a.id, b.id FROM souls_shards AS a, souls_traits AS b WHERE a.id = ? AND b.id = ?""",
        [(row["shard_id"], row["trait_id"]) for row in read_npm_rows(db, "shard_citations")],
    )
    storage.execute_many(
        db,
        "INSERT OR IGNORE INTO souls_shard_tags SELECT id, ? FROM souls_shards WHERE id = ?",
        [
            (fold_tag(row["tag"]), row["shard_id"])
            for row in read_npm_rows(db, "shard_tags")
            if row["tag"]
        ],
    )


def _inherit_merged_citations(db: sqlite3.Connection) -> None:
    """Let each merged trait cite what the traits that went into it cited."""
    sql = """SELECT merged_into, json_group_array(id) FROM souls_traits
        WHERE merged_into IS NOT NULL GROUP BY 1 ORDER BY 1"""
    for merged_id, source_ids in storage.fetch_rows(db, sql):
        inherit_citations(db, merged_id, json.loads(source_ids))


def _rebuild_history(
    db: sqlite3.Connection, soul: NpmRow, levels: list[NpmRow], soul_id_by_trait: dict[int, int]
) -> None:
    """Write the versions before and after each level-up, and then one for the soul as it is."""
    soul_id = soul["id"]
    current = identity_from_rows(db, get_soul(db, soul_id))
    sql = f"SELECT {', '.join(TraitState._fields)} FROM souls_traits WHERE soul_id = ?"
    traits = {row["id"]: TraitState(*row) for row in storage.fetch_rows(db, sql, (soul_id,))}
    identity_by_level: dict[int, Identity] = {}
    history: list[Identity] = []
    for row in levels:
        level = max(2, row["level"] or 2)
        fates = {
            trait_id: fate
            for trait_id, fate in _read_fates(row).items()
            if soul_id_by_trait.get(trait_id) == soul_id
        }
        base = identity_by_level.get(level - 1) or replace(current, traits=())
        before = replace(
            base,
            essence=row["essence_before"] or BLANK,
            level=level - 1,
            traits=_in_prompt_order(db, base, _traits_before(traits, fates, level)),
        )
        after = replace(
            before,
            essence=row["essence_after"] or BLANK,
            level=level,
            level_id=row["id"],
            traits=_in_prompt_order(db, base, _traits_after(traits, fates, level)),
        )
        identity_by_level[level] = after
        _insert_level(db, row, before, after, fates)
        if not history or history[-1] != before:
            reason = f"Rebuilt from the npm package's file, as it was before level {level}"
            append_version(db, soul_id, before, reason, row["created_at"])
        append_version(db, soul_id, after, f"Levelled up to {level}", row["created_at"])
        history += [before, after]

    # Only the level-up that made the soul's present level is in force.
    after_last_level_up = identity_by_level.get(current.level)
    reason = "Adopted from the npm package's file"
    if after_last_level_up is None or after_last_level_up.level_id is None:
        append_version(db, soul_id, current, reason, soul["updated_at"])
    else:
        level_id = after_last_level_up.level_id
        record_version(db, soul_id, reason, soul["updated_at"], level_id=level_id)

    # That package could pass its own limit, and no version may be too large to restore.
    most_traits = max(len(identity.active_traits) for identity in (current, *history))
    limit = max(DEFAULT_TRAIT_LIMIT, most_traits)
    storage.update(db, "souls_souls", soul_id, trait_limit=limit, updated_at=soul["updated_at"])


def _read_fates(level: NpmRow) -> _FateByTraitId:
    """A level-up has a JSON list of trait ids for each fate. A malformed list is ignored."""
    fates: _FateByTraitId = {}
    for fate in _FATES:
        with suppress(ValueError, TypeError):
            trait_ids = json.loads(level[f"traits_{fate}"])
            fates |= {int(trait_id): fate for trait_id in trait_ids}
    return fates


def _traits_before(
    traits: dict[int, TraitState], fates: _FateByTraitId, level: int
) -> list[TraitState]:
    """The traits that went into the level-up to `level`, as they were then."""
    states = []
    for trait_id, fate in fates.items():
        # A merged trait was made by the level-up.
        if fate != "merged":
            trait = traits[trait_id]
            generation = min(trait.generation, level - 1)
            states.append(trait._replace(status="active", merged_into=None, generation=generation))
    return states


def _traits_after(
    traits: dict[int, TraitState], fates: _FateByTraitId, level: int
) -> list[TraitState]:
    """The traits as the level-up to `level` left them."""
    states = []
    for trait_id, fate in fates.items():
        trait = traits[trait_id]
        if fate == "consolidated":
            states.append(trait._replace(status="consolidated"))
        elif fate == "promoted":
            states.append(trait._replace(status="promoted", merged_into=None))
        else:
            states.append(trait._replace(status="active", merged_into=None, generation=level))
    return states


def _in_prompt_order(
    db: sqlite3.Connection, base: Identity, traits: list[TraitState]
) -> tuple[TraitState, ...]:
    """`traits` and those that earlier level-ups used up, in the order of a prompt."""

    def most_cited_first(trait: TraitState) -> tuple[int, int]:
        if trait.status != "active":
            return 0, trait.id
        sql = "SELECT count(*) FROM souls_citations WHERE trait_id = ?"
        citation_count = storage.fetch_value(db, sql, (trait.id,))
        return -citation_count, trait.id

    used_up = [trait for trait in base.traits if trait.status != "active"]
    traits_by_id = {trait.id: trait for trait in used_up + traits}
    return tuple(sorted(traits_by_id.values(), key=most_cited_first))


def _insert_level(
    db: sqlite3.Connection, row: NpmRow, before: Identity, after: Identity, fates: _FateByTraitId
) -> None:
    storage.insert(
        db,
        "souls_levels",
        id=row["id"],
        soul_id=row["soul_id"],
        previous_id=before.level_id,
        level=after.level,
        essence_before=before.essence,
        essence_after=after.essence,
        created_at=row["created_at"],
    )
    for trait_id, fate in fates.items():
        storage.insert(db, "souls_level_traits", level_id=row["id"], trait_id=trait_id, fate=fate)


def _reserve_ids(db: sqlite3.Connection) -> None:
    """Start our ids after the last that the package gave out, even if its row is deleted."""
    for npm_table, our_table in _OUR_TABLE_BY_NPM_TABLE.items():
        if not columns_of(db, npm_table):
            continue
        sql = f"""SELECT max(id) FROM (SELECT max(id) AS id FROM {npm_table}
            UNION SELECT seq FROM sqlite_sequence WHERE name = ?)"""
        last_id = storage.fetch_value(db, sql, (npm_table,))
        storage.execute(db, "DELETE FROM sqlite_sequence WHERE name = ?", (our_table,))
        if last_id:
            storage.insert(db, "sqlite_sequence", name=our_table, seq=last_id)
