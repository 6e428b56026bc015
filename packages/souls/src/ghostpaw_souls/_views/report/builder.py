"""Building the report: the themes, and how each trait is holding up."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import lru_cache

from ghostpaw_core import clock, storage
from ghostpaw_core.projects import scope as scopes
from ghostpaw_souls._entities.levels.level import get_level_history
from ghostpaw_souls._entities.shards.shard import ShardFilter, build_shard_filter
from ghostpaw_souls._entities.souls.essence import nearest_sentences
from ghostpaw_souls._entities.souls.soul_record import get_soul
from ghostpaw_souls._entities.themes.clustering import average_linkage
from ghostpaw_souls._entities.themes.grouping import group_by_theme
from ghostpaw_souls._entities.themes.pending_shards import ShardGroup
from ghostpaw_souls._entities.themes.readiness import assess_soul
from ghostpaw_souls._entities.themes.vectors import (
    SubjectEmbedder,
    get_subject_embedder,
    text_vectors,
)
from ghostpaw_souls._entities.traits.trait import Trait
from ghostpaw_souls._views.profile import SoulProfile, build_profile
from ghostpaw_souls._views.report.evidence_report import EvidenceReport
from ghostpaw_souls._views.report.findings import Lapses, TraitSignal, Velocity
from ghostpaw_souls._views.report.lapses import count_lapses
from ghostpaw_souls._views.report.shard_roles import TraitIndex
from ghostpaw_souls._views.report.theme_summaries import ThemePart, split_by_role, summarize_themes

CITATIONS_TO_PROMOTE = 3
LEVELS_TO_PROMOTE = 2
_VELOCITY_WINDOW_MS = 14 * clock.DAY_MS


def build_report(
    db: sqlite3.Connection,
    soul_id: int | str,
    tags: Iterable[str] | None,
    query: str | None,
    scope: str | None,
    now: datetime,
) -> EvidenceReport:
    soul = get_soul(db, soul_id)
    embedder = get_subject_embedder()
    shard_filter = build_shard_filter(db, soul.id, now, scope=scopes.ALL, tags=tags, query=query)
    is_narrowed = shard_filter != build_shard_filter(db, soul.id, now, scope=scopes.ALL)
    assessment = assess_soul(db, soul, now)
    groups = group_by_theme(db, assessment)
    if is_narrowed:
        groups = _narrow_groups(db, groups, shard_filter)

    profile = build_profile(db, assessment.readiness, now)
    trait_index = TraitIndex(db, embedder, soul.id)
    parts = split_by_role(db, embedder, trait_index, groups)
    themes = summarize_themes(db, embedder, assessment, parts, scope, now)
    lapses = _count_lapses_by_trait(trait_index, parts, now)
    signals = _build_trait_signals(db, embedder, profile, lapses, now)
    return EvidenceReport(
        profile=profile,
        themes=tuple(themes),
        traits=tuple(signals),
        consolidations=tuple(_find_consolidations(embedder, profile.traits)),
        promotions=tuple(_find_promotions(embedder, signals)),
        velocity=_measure_velocity(db, soul.id, now),
    )


def _narrow_groups(
    db: sqlite3.Connection, groups: Sequence[ShardGroup], shard_filter: ShardFilter
) -> list[ShardGroup]:
    """The groups with only the shards that pass the filter."""
    sql = f"SELECT id FROM souls_shards AS s WHERE {shard_filter.where}"
    wanted_ids = set(storage.fetch_column(db, sql, shard_filter.params))
    narrowed = [[shard for shard in group if shard.id in wanted_ids] for group in groups]
    return [group for group in narrowed if group]


def _count_lapses_by_trait(
    trait_index: TraitIndex, parts: Sequence[ThemePart], now: datetime
) -> dict[int, Lapses | None]:
    unclear_counts = Counter[int | None]()
    for part in parts:
        if part.trait_link.role == "unclear":
            unclear_counts[part.trait_link.trait_id] += len(part.members)
    return {
        trait_id: count_lapses(trait, unclear_counts[trait_id], clock.to_ms(now))
        for trait_id, trait in trait_index.by_id.items()
    }


def _build_trait_signals(
    db: sqlite3.Connection,
    embedder: SubjectEmbedder,
    profile: SoulProfile,
    lapses: dict[int, Lapses | None],
    now: datetime,
) -> list[TraitSignal]:
    history = get_level_history(db, profile.soul.id)
    levels_survived = Counter(trait_id for level in history for trait_id in level.carried_trait_ids)
    overlaps = _essence_overlaps(embedder, profile.soul.essence, _principles(profile.traits))
    signals = []
    for trait, overlap in zip(profile.traits, overlaps, strict=True):
        tenure_days = max(0.0, (now - trait.created_at) / timedelta(days=1))
        stated = lapses.get(trait.id)
        signals.append(
            TraitSignal(
                trait=trait,
                tenure_days=tenure_days,
                citations_per_day=trait.citations / max(1, tenure_days),
                stale=trait.id in profile.stale_trait_ids,
                essence_overlap=overlap,
                levels_survived=levels_survived[trait.id],
                supports=stated.followed if stated else 0,
                contradictions=stated.since if stated else 0,
                lapses=stated,
            )
        )
    return signals


@lru_cache(maxsize=16)
def _essence_overlaps(
    embedder: SubjectEmbedder, essence: str, principles: tuple[str, ...]
) -> list[float]:
    """Each principle's cosine with the essence's nearest sentence."""
    if not principles:
        return []
    sentence_vectors = text_vectors(embedder, tuple(nearest_sentences(essence, principles)))
    cosines = text_vectors(embedder, principles) @ sentence_vectors.T
    return [min(1.0, float(best)) for best in cosines.max(axis=1, initial=0)]


def _find_consolidations(
    embedder: SubjectEmbedder, traits: Sequence[Trait]
) -> list[tuple[int, ...]]:
    """The groups of trait ids that are alike. Whether they agree is for the reader to judge."""
    merges = []
    vectors = text_vectors(embedder, _principles(traits))
    for group in average_linkage(vectors @ vectors.T, embedder.calibration.same_statement):
        if len(group) > 1:
            merges.append(tuple(sorted(traits[position].id for position in group)))
    return sorted(merges)


def _find_promotions(embedder: SubjectEmbedder, signals: Sequence[TraitSignal]) -> list[int]:
    """Traits without a lapse that are proven, or that the essence says already."""
    trait_ids = []
    for signal in signals:
        if signal.stale or signal.contradictions:
            continue
        is_proven = (
            signal.trait.citations >= CITATIONS_TO_PROMOTE
            or signal.levels_survived >= LEVELS_TO_PROMOTE
        )
        is_in_essence = signal.essence_overlap >= embedder.calibration.same_statement
        if is_proven or is_in_essence:
            trait_ids.append(signal.trait.id)
    return trait_ids


def _measure_velocity(db: sqlite3.Connection, soul_id: int, now: datetime) -> Velocity:
    where, params = build_shard_filter(db, soul_id, now, scope=scopes.ALL, include_spent=True)
    sql = f"""SELECT count(*) FILTER (WHERE created_at > :now - {_VELOCITY_WINDOW_MS}), count(*)
        FROM souls_shards AS s WHERE {where} AND created_at > :now - {2 * _VELOCITY_WINDOW_MS}"""
    recent, total = storage.fetch_rows(db, sql, params)[0]
    return Velocity(recent, total - recent)


def _principles(traits: Sequence[Trait]) -> tuple[str, ...]:
    return tuple(trait.principle for trait in traits)
