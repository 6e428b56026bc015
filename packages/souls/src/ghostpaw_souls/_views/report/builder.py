"""Building the report: the themes, and how each trait is holding up."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import combinations

from ghostpaw_core import clock, storage
from ghostpaw_core.projects import scope as scopes
from ghostpaw_souls._entities.levels.level import get_level_history
from ghostpaw_souls._entities.shards.shard import ShardFilter, Stance, build_shard_filter
from ghostpaw_souls._entities.souls.essence import nearest_sentences
from ghostpaw_souls._entities.souls.soul_record import get_soul
from ghostpaw_souls._entities.themes.clustering import average_linkage
from ghostpaw_souls._entities.themes.group_cache import cluster_without_cache
from ghostpaw_souls._entities.themes.pending_shards import PendingShard, ShardGroup
from ghostpaw_souls._entities.themes.readiness import assess_soul
from ghostpaw_souls._entities.themes.vectors import (
    SubjectEmbedder,
    get_subject_embedder,
    text_vectors,
)
from ghostpaw_souls._entities.traits.trait import Trait
from ghostpaw_souls._views.profile import SoulProfile, build_profile
from ghostpaw_souls._views.report.evidence_report import EvidenceReport
from ghostpaw_souls._views.report.findings import Lapses, Role, Theme, TraitSignal, Velocity
from ghostpaw_souls._views.report.lapses import count_lapses
from ghostpaw_souls._views.report.polarity import are_opposed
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
    groups = assessment.groups
    if is_narrowed:
        groups = _narrow_groups(db, groups, shard_filter)

    profile = build_profile(db, assessment.readiness, now)
    trait_index = TraitIndex(db, embedder, soul.id)
    parts = split_by_role(db, embedder, trait_index, groups)
    themes = summarize_themes(db, embedder, soul.id, parts, scope, now)
    lapses = {}
    if not is_narrowed:
        lapses = _count_lapses_by_trait(trait_index, parts, now)
    signals = _build_trait_signals(db, embedder, profile, parts, lapses, now)
    tensions = _find_tensions(embedder, profile.traits)
    return EvidenceReport(
        profile=profile,
        themes=tuple(themes),
        traits=tuple(signals),
        tensions=tuple(tensions),
        consolidations=tuple(_find_consolidations(embedder, profile.traits, tensions)),
        promotions=tuple(_find_promotions(embedder, signals, themes)),
        velocity=_measure_velocity(db, soul.id, now),
    )


def _narrow_groups(
    db: sqlite3.Connection, groups: Sequence[ShardGroup], shard_filter: ShardFilter
) -> Sequence[ShardGroup]:
    """Cluster again, with only the shards that pass the filter."""
    sql = f"SELECT id FROM souls_shards AS s WHERE {shard_filter.where}"
    wanted_ids = set(storage.fetch_column(db, sql, shard_filter.params))
    shards = [shard for group in groups for shard in group if shard.id in wanted_ids]
    return cluster_without_cache(db, sorted(shards))


def _count_lapses_by_trait(
    trait_index: TraitIndex, parts: Sequence[ThemePart], now: datetime
) -> dict[int, Lapses | None]:
    lapses = {}
    for trait_id, trait_in_force in trait_index.by_id.items():
        shards_by_role = defaultdict[Role | None, list[PendingShard]](list)
        for part in parts:
            if part.trait_link.trait_id == trait_id:
                shards_by_role[part.trait_link.role] += part.members
        lapses[trait_id] = count_lapses(trait_in_force, shards_by_role, clock.to_ms(now))
    return lapses


def _count_stances(parts: Sequence[ThemePart]) -> Counter[tuple[int | None, Stance | None]]:
    """Shards by trait id and stance. `contradicts` counts only where the shard is a lapse."""
    counts = Counter[tuple[int | None, Stance | None]]()
    for part in parts:
        role, trait_id = part.trait_link
        for shard in part.members:
            if role == "lapse" or shard.stance == "supports":
                counts[trait_id, shard.stance] += 1
    return counts


def _build_trait_signals(
    db: sqlite3.Connection,
    embedder: SubjectEmbedder,
    profile: SoulProfile,
    parts: Sequence[ThemePart],
    lapses: dict[int, Lapses | None],
    now: datetime,
) -> list[TraitSignal]:
    history = get_level_history(db, profile.soul.id)
    levels_survived = Counter(trait_id for level in history for trait_id in level.carried_trait_ids)
    stance_counts = _count_stances(parts)
    overlaps = _essence_overlaps(embedder, profile.soul.essence, _principles(profile.traits))
    signals = []
    for trait, overlap in zip(profile.traits, overlaps, strict=True):
        tenure_days = max(0.0, (now - trait.created_at) / timedelta(days=1))
        signals.append(
            TraitSignal(
                trait=trait,
                tenure_days=tenure_days,
                citations_per_day=trait.citations / max(1, tenure_days),
                stale=trait.id in profile.stale_trait_ids,
                essence_overlap=overlap,
                levels_survived=levels_survived[trait.id],
                supports=stance_counts[trait.id, "supports"],
                contradictions=stance_counts[trait.id, "contradicts"],
                lapses=lapses.get(trait.id),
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


def _find_tensions(embedder: SubjectEmbedder, traits: Sequence[Trait]) -> list[tuple[int, int]]:
    """The pairs of trait ids whose principles are on one matter, and point opposite ways."""
    vectors = text_vectors(embedder, _principles(traits))
    cosines = vectors @ vectors.T
    tensions = []
    for row, column in combinations(range(len(traits)), 2):
        first = traits[row]
        second = traits[column]
        is_same_matter = cosines[row, column] >= embedder.calibration.same_statement
        if is_same_matter and are_opposed(first.principle, second.principle):
            tensions.append((min(first.id, second.id), max(first.id, second.id)))
    return sorted(tensions)


def _find_consolidations(
    embedder: SubjectEmbedder, traits: Sequence[Trait], tensions: list[tuple[int, int]]
) -> list[tuple[int, ...]]:
    """The groups of trait ids that say the same, with no tension among them."""
    merges = []
    vectors = text_vectors(embedder, _principles(traits))
    for group in average_linkage(vectors @ vectors.T, embedder.calibration.same_statement):
        agreeing_ids: list[int] = []
        for trait_id in sorted(traits[position].id for position in group):
            if not any((kept_id, trait_id) in tensions for kept_id in agreeing_ids):
                agreeing_ids.append(trait_id)
        if len(agreeing_ids) > 1:
            merges.append(tuple(agreeing_ids))
    return sorted(merges)


def _find_promotions(
    embedder: SubjectEmbedder, signals: Sequence[TraitSignal], themes: Sequence[Theme]
) -> list[int]:
    """Traits without a lapse that are proven, or that the essence says already."""
    disputed_ids = {theme.trait_id for theme in themes if theme.relation == "contradicting"}
    trait_ids = []
    for signal in signals:
        if signal.stale or signal.contradictions or signal.trait.id in disputed_ids:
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
