"""What a change of identity rests on: the theme that it is about, among those that are open."""

import sqlite3
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ghostpaw_souls._evidence.meaning import (
    centre_of,
    gist_embedder,
    shard_vectors,
    text_vectors,
)
from ghostpaw_souls._evidence.readiness import Verdict
from ghostpaw_souls._evidence.sightings import Group, is_corroborated

# A change that is this much nearer to other shards than to any open theme is about those.
_CLEARLY_NEARER = 0.15
_MOST_SENTENCES = 20


class Grounds(NamedTuple):
    """`theme` is empty if none was found. `certain` is false where wording couldn't be compared."""

    theme: Group
    certain: bool


def find_theme(
    db: sqlite3.Connection, verdict: Verdict, wording: Sequence[str], trait_id: int | None
) -> Grounds:
    """The open theme that one of the sentences is about, or else the lapses from `trait_id`."""
    embedder = gist_embedder()
    nearness = _nearness(db, wording, [*verdict.open_themes, *verdict.groups])
    near, best = max(zip(nearness, verdict.open_themes, strict=False), key=lambda pair: pair[0])
    if near >= max(embedder.calibration.about, max(nearness) - _CLEARLY_NEARER):
        return Grounds(best, embedder.semantic)
    for theme in verdict.open_themes if trait_id else ():
        if all(shard.trait_id == trait_id for shard in theme):
            return Grounds(theme, embedder.semantic)
    return Grounds((), embedder.semantic)


def cited_theme(verdict: Verdict, shard_ids: Collection[int]) -> Group:
    """The unspent shards among those named, if they are of an open theme or would make one."""
    named = [s for group in verdict.groups for s in group if s.id in shard_ids and not s.spent]
    is_open = any(shard.id in shard_ids for theme in verdict.open_themes for shard in theme)
    is_new = not all(shard.weighed for shard in named)
    return named if is_open or (is_new and is_corroborated(named)) else ()


def seems_unrelated(db: sqlite3.Connection, wording: Sequence[str], theme: Group) -> bool:
    """Only a model can tell, as other words may say the same."""
    embedder = gist_embedder()
    return embedder.semantic and _nearness(db, wording, [theme])[0] < embedder.calibration.about


def unfounded_sentences(
    db: sqlite3.Connection, verdict: Verdict, added: Sequence[str], held: Sequence[str]
) -> list[str]:
    """Those of `added` that are about neither an open theme nor anything that is `held` already."""
    embedder = gist_embedder()
    added = added[:_MOST_SENTENCES]
    if not (embedder.semantic and added):
        return []
    to_held = text_vectors(embedder, tuple(added)) @ text_vectors(embedder, tuple(held)).T
    return [
        sentence
        for sentence, cosines in zip(added, to_held, strict=True)
        if max([*cosines, *_nearness(db, [sentence], verdict.open_themes)], default=0)
        < embedder.calibration.about
    ]


def _nearness(
    db: sqlite3.Connection, wording: Sequence[str], groups: Sequence[Group]
) -> list[float]:
    """For each group, the cosine between its centre and the nearest sentence."""
    embedder = gist_embedder()
    sentences = text_vectors(embedder, tuple(wording[:_MOST_SENTENCES]))
    ids = sorted({shard.id for group in groups for shard in group})
    vectors, row_of = shard_vectors(db, embedder, ids), {each: at for at, each in enumerate(ids)}
    centres = (centre_of(vectors[[row_of[shard.id] for shard in group]]) for group in groups)
    return [float((sentences @ centre).max()) for centre in centres]
