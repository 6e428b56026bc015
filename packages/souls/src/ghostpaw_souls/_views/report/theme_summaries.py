"""Clusters of shards as themes: their weight, their links to traits, and who shares them."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from ghostpaw_core import clock, storage
from ghostpaw_core.embeddings.interface import Floats
from ghostpaw_core.projects import scope as scopes
from ghostpaw_souls._entities.shards.shard import build_shard_filter
from ghostpaw_souls._entities.themes.pending_shards import PendingShard, ShardGroup, is_corroborated
from ghostpaw_souls._entities.themes.readiness import Assessment, missing_for_change
from ghostpaw_souls._entities.themes.vectors import SubjectEmbedder, centroid, shard_vectors
from ghostpaw_souls._views.report.findings import OTHER_PROJECTS, Relation, Role, ShardOwner, Theme
from ghostpaw_souls._views.report.shard_roles import TraitIndex, TraitLink

HALF_LIFE_DAYS = 60
_MAX_EXAMPLES = 3
_STATED_ROLES = ("evidence", "lapse", "followed")
_MAX_OTHER_SOULS_SHARDS = 1_000


class ThemePart(NamedTuple):
    """Shards of one theme that bear on the traits in one way, the most typical first."""

    trait_link: TraitLink
    members: ShardGroup
    mean: Floats


def split_by_role(
    db: sqlite3.Connection,
    embedder: SubjectEmbedder,
    trait_index: TraitIndex,
    groups: Sequence[ShardGroup],
) -> list[ThemePart]:
    """Divide each group by what its shards are to the traits.

    A trait's evidence and the lapses from it read alike, and must not be reported as one theme.
    """
    shard_ids = [shard.id for group in groups for shard in group]
    vectors = shard_vectors(db, embedder, shard_ids)
    row_of = {shard_id: row for row, shard_id in enumerate(shard_ids)}

    def vectors_of(group: ShardGroup) -> Floats:
        return vectors[[row_of[shard.id] for shard in group]]

    members = defaultdict[tuple[int | None, TraitLink], list[PendingShard]](list)
    for group_index, group in enumerate(groups):
        trait_links = trait_index.links_for(group, centroid(vectors_of(group)))
        for shard, trait_link in zip(group, trait_links, strict=True):
            if trait_link.role in _STATED_ROLES:
                # These are one theme, whichever groups clustering put them in.
                members[None, trait_link].append(shard)
            else:
                members[group_index, trait_link].append(shard)

    parts = []
    for (_, trait_link), shards in members.items():
        member_vectors = vectors_of(shards)
        mean = member_vectors.mean(axis=0)
        typical_first = np.argsort(-np.vecdot(member_vectors, mean), kind="stable").tolist()
        parts.append(ThemePart(trait_link, [shards[index] for index in typical_first], mean))
    return parts


def summarize_themes(
    db: sqlite3.Connection,
    embedder: SubjectEmbedder,
    assessment: Assessment,
    parts: Sequence[ThemePart],
    scope: str | None,
    now: datetime,
) -> list[Theme]:
    """A theme for each part, heaviest first."""
    reader_scope = scopes.resolve_for_reading(db, scope)
    if not parts:
        return []
    sharing_souls = _find_sharing_souls(db, embedder, assessment.readiness.soul_id, parts, now)
    project_names = _name_visible_projects(db, reader_scope)
    themes = [
        _build_theme(part, assessment, soul_ids, project_names, clock.to_ms(now))
        for part, soul_ids in zip(parts, sharing_souls, strict=True)
    ]
    return sorted(themes, key=lambda theme: (-theme.weight, theme.shard_ids[0]))


def _name_visible_projects(
    db: sqlite3.Connection, reader_scope: str | None
) -> dict[str | None, str]:
    """By stored scope, the names of the projects whose shards may be quoted."""
    sql = f"SELECT DISTINCT scope FROM souls_shards WHERE {scopes.visible_sql()}"
    stored_scopes = storage.fetch_column(db, sql, {"scope": reader_scope})
    return {scope: scopes.display_name(db, scope) for scope in stored_scopes}


def _build_theme(
    part: ThemePart,
    assessment: Assessment,
    sharing_soul_ids: set[int],
    project_names: dict[str | None, str],
    now_ms: int,
) -> Theme:
    role, trait_id = part.trait_link
    members = part.members
    sources = tuple(sorted({shard.source for shard in members}))
    freshness = sum(_freshness(shard, now_ms) for shard in members) / len(members)
    owner_by_id = {}
    owner_by_text: dict[str, ShardOwner] = {}
    for shard in members:
        if shard.scope not in project_names:
            owner_by_id[shard.id] = OTHER_PROJECTS
            continue
        owner = ShardOwner(project_names[shard.scope], bool(shard.private))
        owner_by_id[shard.id] = owner
        owner_by_text.setdefault(shard.content, owner)
    shard_ids = tuple(sorted(owner_by_id))
    examples = tuple(owner_by_text)[:_MAX_EXAMPLES]
    return Theme(
        shard_ids=shard_ids,
        examples=examples,
        sources=sources,
        freshness=freshness,
        weight=len(members) * len(sources) * freshness,
        corroborated=is_corroborated(members),
        relation=_relation_of(role),
        trait_id=trait_id,
        stated=role in _STATED_ROLES and any(shard.stance for shard in members),
        shared_with_soul_ids=tuple(sorted(sharing_soul_ids)),
        role=role,
        uncited_shard_ids=tuple(sorted(shard.id for shard in members if not shard.cited_by)),
        owners=tuple(owner_by_id[shard_id] for shard_id in shard_ids),
        example_owners=tuple(owner_by_text[example] for example in examples),
        confirmed=role in _STATED_ROLES or assessment.is_stated_theme(shard_ids),
        missing=tuple(missing_for_change(assessment, members)),
        by_tag_alone=role not in _STATED_ROLES and assessment.is_open_by_tag_alone(members),
    )


def _relation_of(role: Role | None) -> Relation:
    if role is None:
        return "novel"
    if role == "lapse":
        return "contradicting"
    return "reinforcing"


def _freshness(shard: PendingShard, now_ms: int) -> float:
    age_days = max(0, now_ms - shard.created_at) / clock.DAY_MS
    return float(0.5 ** (age_days / HALF_LIFE_DAYS))


def _find_sharing_souls(
    db: sqlite3.Connection,
    embedder: SubjectEmbedder,
    soul_id: int,
    parts: Sequence[ThemePart],
    now: datetime,
) -> list[set[int]]:
    """For each part, the other active souls that have one of its shards, or a similar one."""
    part_of = {shard.id: index for index, part in enumerate(parts) for shard in part.members}
    where, params = build_shard_filter(db, None, now, scope=scopes.ALL)
    params |= {"soul": soul_id, "ours": storage.json_list(part_of)}
    links_sql = f"""SELECT s.id AS shard_id, other.id AS soul_id FROM souls_shards AS s
        CROSS JOIN souls_shard_souls AS link ON link.shard_id = s.id
        CROSS JOIN souls_souls AS other ON other.id = link.soul_id
        WHERE other.id != :soul AND retired_at IS NULL AND {where}"""
    among_ours = storage.in_json_list(":ours")

    soul_ids_by_part: list[set[int]] = [set() for _ in parts]
    for link in storage.fetch_rows(db, f"{links_sql} AND s.id {among_ours}", params):
        soul_ids_by_part[part_of[link["shard_id"]]].add(link["soul_id"])

    recent_links_sql = f"""{links_sql} AND s.id NOT {among_ours}
        ORDER BY s.id DESC LIMIT {_MAX_OTHER_SOULS_SHARDS}"""
    recent_links = storage.fetch_rows(db, recent_links_sql, params)
    if recent_links:
        means = np.stack([part.mean for part in parts])
        recent_vectors = shard_vectors(db, embedder, [link["shard_id"] for link in recent_links])
        is_similar = means @ recent_vectors.T >= embedder.calibration.same_subject
        for part_index, link_index in np.argwhere(is_similar).tolist():
            soul_ids_by_part[part_index].add(recent_links[link_index]["soul_id"])
    return soul_ids_by_part
