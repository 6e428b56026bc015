"""Building the report: the themes, and how each trait is holding up."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import combinations

from ghostpaw_core import clock, storage
from ghostpaw_souls._entities.levels.level import get_level_history
from ghostpaw_souls._entities.shards.shard import ShardFilter, build_shard_filter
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
_VELOCITY_MS = 14 * clock.DAY_MS


def build_report(
    db: sqlite3.Connection,
    soul_id: int | str,
    tags: Iterable[str] | None,
    query: str | None,
    now: datetime,
) -> EvidenceReport:
    soul, embedder = get_soul(db, soul_id), get_subject_embedder()
    wanted = build_shard_filter(db, soul.id, now, tags=tags, query=query)
    is_whole = wanted == build_shard_filter(db, soul.id, now)
    verdict = assess_soul(db, soul, now)
    groups = verdict.groups if is_whole else _narrow_groups(db, verdict.groups, wanted)
    profile, rules = build_profile(db, verdict.readiness, now), TraitIndex(db, embedder, soul.id)
    parts = split_by_role(db, embedder, rules, groups)
    themes = summarize_themes(db, embedder, soul.id, parts, now)
    lapses = _lapses(rules, parts, now) if is_whole else {}
    signals = _signals(db, embedder, profile, parts, lapses, now)
    tensions = _tensions(embedder, profile.traits)
    return EvidenceReport(
        profile=profile,
        themes=tuple(themes),
        traits=tuple(signals),
        tensions=tuple(tensions),
        consolidations=tuple(_consolidations(embedder, profile.traits, tensions)),
        promotions=tuple(_promotions(embedder, signals, themes)),
        velocity=_velocity(db, soul.id, now),
    )


def _narrow_groups(
    db: sqlite3.Connection, groups: Sequence[ShardGroup], wanted: ShardFilter
) -> Sequence[ShardGroup]:
    sql = f"SELECT id FROM souls_shards AS s WHERE {wanted.where}"
    ids = set(storage.column(db, sql, wanted.params))
    return cluster_without_cache(db, sorted(s for group in groups for s in group if s.id in ids))


def _lapses(
    rules: TraitIndex, parts: Sequence[ThemePart], now: datetime
) -> dict[int, Lapses | None]:
    shards: dict[int | None, dict[Role | None, list[PendingShard]]]
    shards = defaultdict(lambda: defaultdict(list))
    for (role, trait_id), members, _ in parts:
        shards[trait_id][role] += members
    return {
        trait_id: count_lapses(rule, shards[trait_id], clock.to_ms(now))
        for trait_id, rule in rules.by_id.items()
    }


def _signals(
    db: sqlite3.Connection,
    embedder: SubjectEmbedder,
    profile: SoulProfile,
    parts: Sequence[ThemePart],
    lapses: dict[int, Lapses | None],
    now: datetime,
) -> list[TraitSignal]:
    history = get_level_history(db, profile.soul.id)
    survived = Counter(trait_id for level in history for trait_id in level.carried_trait_ids)
    stances = Counter(
        (trait_id, shard.stance)
        for (role, trait_id), members, _ in parts
        for shard in members
        if role == "lapse" or shard.stance == "supports"
    )
    overlaps = _overlaps(embedder, profile.soul.essence, _principles(profile.traits))
    signals = []
    for trait, overlap in zip(profile.traits, overlaps, strict=True):
        tenure = max(0.0, (now - trait.created_at) / timedelta(days=1))
        signals.append(
            TraitSignal(
                trait=trait,
                tenure_days=tenure,
                citations_per_day=trait.citations / max(1, tenure),
                stale=trait.id in profile.stale_trait_ids,
                essence_overlap=overlap,
                levels_survived=survived[trait.id],
                supports=stances[trait.id, "supports"],
                contradictions=stances[trait.id, "contradicts"],
                lapses=lapses.get(trait.id),
            )
        )
    return signals


@lru_cache(maxsize=16)
def _overlaps(embedder: SubjectEmbedder, essence: str, principles: tuple[str, ...]) -> list[float]:
    """Each principle's cosine with the essence's nearest sentence."""
    if not principles:
        return []
    in_essence = text_vectors(embedder, tuple(nearest_sentences(essence, principles)))
    cosines = text_vectors(embedder, principles) @ in_essence.T
    return [min(1.0, float(best)) for best in cosines.max(axis=1, initial=0)]


def _tensions(embedder: SubjectEmbedder, traits: Sequence[Trait]) -> list[tuple[int, int]]:
    vectors = text_vectors(embedder, _principles(traits))
    cosines = vectors @ vectors.T
    return sorted(
        (min(one.id, other.id), max(one.id, other.id))
        for (i, one), (j, other) in combinations(enumerate(traits), 2)
        if cosines[i, j] >= embedder.calibration.same_statement
        and are_opposed(one.principle, other.principle)
    )


def _consolidations(
    embedder: SubjectEmbedder, traits: Sequence[Trait], tensions: list[tuple[int, int]]
) -> list[tuple[int, ...]]:
    merges = []
    vectors = text_vectors(embedder, _principles(traits))
    for group in average_linkage(vectors @ vectors.T, embedder.calibration.same_statement):
        agreeing: list[int] = []
        for trait_id in sorted(traits[at].id for at in group):
            if not any((kept, trait_id) in tensions for kept in agreeing):
                agreeing.append(trait_id)
        if len(agreeing) > 1:
            merges.append(tuple(agreeing))
    return sorted(merges)


def _promotions(
    embedder: SubjectEmbedder, signals: Sequence[TraitSignal], themes: Sequence[Theme]
) -> list[int]:
    """Traits without a lapse that are proven, or that the essence says already."""
    disputed = {theme.trait_id for theme in themes if theme.relation == "contradicting"}
    return [
        signal.trait.id
        for signal in signals
        if not (signal.stale or signal.contradictions or signal.trait.id in disputed)
        and (
            signal.trait.citations >= CITATIONS_TO_PROMOTE
            or signal.levels_survived >= LEVELS_TO_PROMOTE
            or signal.essence_overlap >= embedder.calibration.same_statement
        )
    ]


def _velocity(db: sqlite3.Connection, soul_id: int, now: datetime) -> Velocity:
    where, params = build_shard_filter(db, soul_id, now, include_spent=True)
    sql = f"""SELECT count(*) FILTER (WHERE created_at > :now - {_VELOCITY_MS}), count(*)
        FROM souls_shards AS s WHERE {where} AND created_at > :now - {2 * _VELOCITY_MS}"""
    recent, both = storage.rows(db, sql, params)[0]
    return Velocity(recent, both - recent)


def _principles(traits: Sequence[Trait]) -> tuple[str, ...]:
    return tuple(trait.principle for trait in traits)
