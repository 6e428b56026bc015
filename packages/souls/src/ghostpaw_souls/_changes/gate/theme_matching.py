"""What a change of identity rests on: the theme that it is about, among those that are open."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from ghostpaw_souls._entities.themes.grouping import group_by_theme
from ghostpaw_souls._entities.themes.pending_shards import ShardGroup
from ghostpaw_souls._entities.themes.quoting import list_quotable_shards
from ghostpaw_souls._entities.themes.readiness import NEEDS_VERDICT, Assessment, missing_for_change
from ghostpaw_souls._entities.themes.vectors import (
    centroid,
    get_subject_embedder,
    shard_vectors,
    text_vectors,
)

# A change that is this much nearer to other shards than to any open theme is about those.
_CLEARLY_NEARER = 0.15
_MAX_SENTENCES = 20


class ThemeMatch(NamedTuple):
    """`theme` is empty if none was found. `is_certain` is false without the model."""

    theme: ShardGroup
    is_certain: bool


def find_theme(
    db: sqlite3.Connection, assessment: Assessment, sentences: Sequence[str], trait_id: int | None
) -> ThemeMatch:
    """The open theme that one of the sentences is about, or else the lapses from `trait_id`."""
    embedder = get_subject_embedder()
    open_themes = assessment.open_themes
    cosines = _group_cosines(db, sentences, [*open_themes, *group_by_theme(db, assessment)])
    best_open_cosine = max(cosines[: len(open_themes)])
    threshold = max(embedder.calibration.change_to_theme, max(cosines) - _CLEARLY_NEARER)
    if best_open_cosine >= threshold:
        return ThemeMatch(open_themes[cosines.index(best_open_cosine)], embedder.semantic)
    if trait_id:
        for theme in open_themes:
            if all(shard.trait_id == trait_id for shard in theme):
                return ThemeMatch(theme, embedder.semantic)
    return ThemeMatch((), embedder.semantic)


def missing_for_named_shards(
    db: sqlite3.Connection, assessment: Assessment, named: ShardGroup
) -> list[str]:
    """What the shards that a change names still lack. Naming them confirms a suggested theme."""
    missing = missing_for_change(assessment, named)
    if missing:
        return missing
    named_ids = {shard.id for shard in named}
    for group in group_by_theme(db, assessment):
        members = [shard for shard in group if shard.id in named_ids]
        if members and not missing_for_change(assessment, members):
            return []
    return [NEEDS_VERDICT]


def list_suggested_themes(db: sqlite3.Connection, assessment: Assessment) -> list[ShardGroup]:
    """The groups that lack only somebody's word that they are one theme, largest first.

    They have only shards that the caller may read, since it must judge them.
    """
    quotable_ids = {shard.id for shard in list_quotable_shards(db, assessment.pending)}
    unspent_groups = [
        [shard for shard in group if shard.id in quotable_ids and not shard.is_spent]
        for group in group_by_theme(db, assessment)
    ]
    unspent_groups.sort(key=len, reverse=True)
    return [group for group in unspent_groups if not missing_for_change(assessment, group)]


def seems_unrelated(db: sqlite3.Connection, sentences: Sequence[str], theme: ShardGroup) -> bool:
    """Whether no sentence is about the theme. False without a model: other words may mean it."""
    embedder = get_subject_embedder()
    if not embedder.semantic:
        return False
    return _group_cosines(db, sentences, [theme])[0] < embedder.calibration.change_to_theme


def unsupported_sentences(
    db: sqlite3.Connection, assessment: Assessment, added: Sequence[str], existing: Sequence[str]
) -> list[str]:
    """The `added` sentences that are about neither an open theme nor an `existing` text."""
    embedder = get_subject_embedder()
    added = added[:_MAX_SENTENCES]
    if not embedder.semantic or not added:
        return []
    cosines = text_vectors(embedder, tuple(added)) @ text_vectors(embedder, tuple(existing)).T
    unsupported = []
    for sentence, text_cosines in zip(added, cosines, strict=True):
        theme_cosines = _group_cosines(db, [sentence], assessment.open_themes)
        best_cosine = max([*text_cosines, *theme_cosines], default=0)
        if best_cosine < embedder.calibration.change_to_theme:
            unsupported.append(sentence)
    return unsupported


def _group_cosines(
    db: sqlite3.Connection, sentences: Sequence[str], groups: Sequence[ShardGroup]
) -> list[float]:
    """For each group, the cosine between its centre and the nearest sentence."""
    embedder = get_subject_embedder()
    sentence_vectors = text_vectors(embedder, tuple(sentences[:_MAX_SENTENCES]))
    shard_ids = sorted({shard.id for group in groups for shard in group})
    vectors = shard_vectors(db, embedder, shard_ids)
    row_of = {shard_id: row for row, shard_id in enumerate(shard_ids)}
    cosines = []
    for group in groups:
        rows = [row_of[shard.id] for shard in group]
        centre = centroid(vectors[rows])
        cosines.append(float((sentence_vectors @ centre).max()))
    return cosines
