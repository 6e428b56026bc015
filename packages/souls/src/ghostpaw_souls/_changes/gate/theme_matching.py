"""What a change of identity rests on: the theme that it is about, among those that are open."""

import sqlite3
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ghostpaw_souls._entities.themes.pending_shards import ShardGroup, is_corroborated
from ghostpaw_souls._entities.themes.readiness import Assessment
from ghostpaw_souls._entities.themes.vectors import (
    centroid,
    get_subject_embedder,
    shard_vectors,
    text_vectors,
)

# A change that is this much nearer to other shards than to any open theme is about those.
_CLEARLY_NEARER = 0.15
_MOST_SENTENCES = 20


class ThemeMatch(NamedTuple):
    """`theme` is empty if none was found. `is_certain` is false without the model."""

    theme: ShardGroup
    is_certain: bool


def find_theme(
    db: sqlite3.Connection, assessment: Assessment, wording: Sequence[str], trait_id: int | None
) -> ThemeMatch:
    """The open theme that one of the sentences is about, or else the lapses from `trait_id`."""
    embedder = get_subject_embedder()
    nearness = _nearness(db, wording, [*assessment.open_themes, *assessment.groups])
    near, best = max(zip(nearness, assessment.open_themes, strict=False), key=lambda pair: pair[0])
    if near >= max(embedder.calibration.change_to_theme, max(nearness) - _CLEARLY_NEARER):
        return ThemeMatch(best, embedder.semantic)
    for theme in assessment.open_themes if trait_id else ():
        if all(shard.trait_id == trait_id for shard in theme):
            return ThemeMatch(theme, embedder.semantic)
    return ThemeMatch((), embedder.semantic)


def cited_theme(assessment: Assessment, shard_ids: Collection[int]) -> ShardGroup:
    """The unspent shards among those named, if they are of an open theme or would make one."""
    named = [s for group in assessment.groups for s in group if s.id in shard_ids and not s.spent]
    is_open = any(shard.id in shard_ids for theme in assessment.open_themes for shard in theme)
    is_new = not all(shard.weighed for shard in named)
    return named if is_open or (is_new and is_corroborated(named)) else ()


def seems_unrelated(db: sqlite3.Connection, wording: Sequence[str], theme: ShardGroup) -> bool:
    """Only a model can tell, as other words may say the same."""
    embedder = get_subject_embedder()
    return (
        embedder.semantic
        and _nearness(db, wording, [theme])[0] < embedder.calibration.change_to_theme
    )


def unsupported_sentences(
    db: sqlite3.Connection, assessment: Assessment, added: Sequence[str], held: Sequence[str]
) -> list[str]:
    """Those of `added` that are about neither an open theme nor anything that is `held` already."""
    embedder = get_subject_embedder()
    added = added[:_MOST_SENTENCES]
    if not (embedder.semantic and added):
        return []
    to_held = text_vectors(embedder, tuple(added)) @ text_vectors(embedder, tuple(held)).T
    return [
        sentence
        for sentence, cosines in zip(added, to_held, strict=True)
        if max([*cosines, *_nearness(db, [sentence], assessment.open_themes)], default=0)
        < embedder.calibration.change_to_theme
    ]


def _nearness(
    db: sqlite3.Connection, wording: Sequence[str], groups: Sequence[ShardGroup]
) -> list[float]:
    """For each group, the cosine between its centre and the nearest sentence."""
    embedder = get_subject_embedder()
    sentences = text_vectors(embedder, tuple(wording[:_MOST_SENTENCES]))
    ids = sorted({shard.id for group in groups for shard in group})
    vectors, row_of = shard_vectors(db, embedder, ids), {each: at for at, each in enumerate(ids)}
    centres = (centroid(vectors[[row_of[shard.id] for shard in group]]) for group in groups)
    return [float((sentences @ centre).max()) for centre in centres]
