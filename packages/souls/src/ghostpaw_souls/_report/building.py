"""Building the report: the themes, and how each trait is holding up."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import combinations

from ghostpaw_core import clock, storage
from ghostpaw_core.embeddings.spelling import content_words
from ghostpaw_souls._evidence.clustering import link
from ghostpaw_souls._evidence.meaning import (
    GistEmbedder,
    cluster_shards,
    gist_embedder,
    text_vectors,
)
from ghostpaw_souls._evidence.profile import SoulProfile, profile_with
from ghostpaw_souls._evidence.readiness import assess
from ghostpaw_souls._evidence.shards import Sighting, select, sightings
from ghostpaw_souls._identity.levels import get_level_history
from ghostpaw_souls._identity.roster import get_soul
from ghostpaw_souls._identity.traits import Trait
from ghostpaw_souls._report.evidence_report import EvidenceReport
from ghostpaw_souls._report.polarity import opposed
from ghostpaw_souls._report.records import Theme, TraitSignal, Velocity
from ghostpaw_souls._report.themes import themes_of

CITATIONS_TO_PROMOTE = 3
LEVELS_TO_PROMOTE = 2

_VELOCITY_MS = 14 * clock.DAY_MS
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\n。]+")
_ESSENCE_SENTENCES = 40


def build_report(
    db: sqlite3.Connection,
    soul_id: int | str,
    tags: Iterable[str] | None,
    query: str | None,
    now: datetime,
) -> EvidenceReport:
    soul, embedder = get_soul(db, soul_id), gist_embedder()
    everything = select(db, soul.id, now)
    narrowed = select(db, soul.id, now, tags=tags, query=query)
    shards = sightings(db, narrowed)
    clusters = cluster_shards(db, embedder, shards)
    if narrowed == everything:
        readiness = assess(db, soul, shards, clusters.members)
    else:
        readiness = assess(db, soul, sightings(db, everything))
    profile = profile_with(db, readiness, now)
    themes = themes_of(db, embedder, profile, clusters, now)
    signals = _signals(db, embedder, profile, shards, now)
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


def _signals(
    db: sqlite3.Connection,
    embedder: GistEmbedder,
    profile: SoulProfile,
    shards: Sequence[Sighting],
    now: datetime,
) -> list[TraitSignal]:
    history = get_level_history(db, profile.soul.id)
    survived = Counter(trait_id for level in history for trait_id in level.carried_trait_ids)
    stances = Counter((shard.trait_id, shard.stance) for shard in shards if shard.stance)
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
            )
        )
    return signals


@lru_cache(maxsize=16)
def _overlaps(embedder: GistEmbedder, essence: str, principles: tuple[str, ...]) -> list[float]:
    """Each principle's cosine with the essence's nearest sentence."""
    if not principles:
        return []
    # Of a long essence, only the sentences that share most words with the traits are embedded.
    wanted = set(content_words(" ".join(principles)))
    sentences = list(dict.fromkeys(filter(str.strip, _SENTENCE_END.split(essence))))
    sentences.sort(key=lambda sentence: -len(wanted.intersection(content_words(sentence))))
    in_essence = text_vectors(embedder, tuple(sentences[:_ESSENCE_SENTENCES]))
    cosines = text_vectors(embedder, principles) @ in_essence.T
    return [min(1.0, float(best)) for best in cosines.max(axis=1, initial=0)]


def _tensions(embedder: GistEmbedder, traits: Sequence[Trait]) -> list[tuple[int, int]]:
    vectors = text_vectors(embedder, _principles(traits))
    cosines = vectors @ vectors.T
    return sorted(
        (min(one.id, other.id), max(one.id, other.id))
        for (i, one), (j, other) in combinations(enumerate(traits), 2)
        if cosines[i, j] >= embedder.calibration.alike and opposed(one.principle, other.principle)
    )


def _consolidations(
    embedder: GistEmbedder, traits: Sequence[Trait], tensions: list[tuple[int, int]]
) -> list[tuple[int, ...]]:
    merges = []
    for group in link(text_vectors(embedder, _principles(traits)), embedder.calibration.alike):
        agreeing: list[int] = []
        for trait_id in sorted(traits[at].id for at in group):
            if not any((kept, trait_id) in tensions for kept in agreeing):
                agreeing.append(trait_id)
        if len(agreeing) > 1:
            merges.append(tuple(agreeing))
    return sorted(merges)


def _promotions(
    embedder: GistEmbedder, signals: Sequence[TraitSignal], themes: Sequence[Theme]
) -> list[int]:
    """Undisputed traits that are proven, or that the essence says already."""
    disputed = {theme.trait_id for theme in themes if theme.relation == "contradicting"}
    return [
        signal.trait.id
        for signal in signals
        if not (signal.stale or signal.contradictions or signal.trait.id in disputed)
        and (
            signal.trait.citations >= CITATIONS_TO_PROMOTE
            or signal.levels_survived >= LEVELS_TO_PROMOTE
            or signal.essence_overlap >= embedder.calibration.alike
        )
    ]


def _velocity(db: sqlite3.Connection, soul_id: int, now: datetime) -> Velocity:
    where, params = select(db, soul_id, now, include_spent=True)
    sql = f"""SELECT count(*) FILTER (WHERE created_at > :now - {_VELOCITY_MS}), count(*)
        FROM souls_shards AS s WHERE {where} AND created_at > :now - {2 * _VELOCITY_MS}"""
    recent, both = storage.rows(db, sql, params)[0]
    return Velocity(recent, both - recent)


def _principles(traits: Sequence[Trait]) -> tuple[str, ...]:
    return tuple(trait.principle for trait in traits)
