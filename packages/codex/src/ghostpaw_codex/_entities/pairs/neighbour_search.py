"""Finding the active beliefs that are near given ones."""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.id_arrays import Mask, ids_where, parse_ids, top_positions
from ghostpaw_codex._entities.beliefs.thresholds import thresholds_of
from ghostpaw_codex._entities.beliefs.word_lookup import match_claims, terms_of
from ghostpaw_codex._entities.pairs.relations import Neighbour
from ghostpaw_codex._entities.pairs.wording.labels import label_relation
from ghostpaw_codex._entities.pairs.wording.parsing import parse_claim
from ghostpaw_codex._schema import VECTORS
from ghostpaw_core.embeddings import get_embedder
from ghostpaw_core.embeddings.index import VectorIndex
from ghostpaw_core.embeddings.interface import Floats
from ghostpaw_core.embeddings.packing import PackedEmbedding, unpack_vectors
from ghostpaw_core.storage import among, json_list, rows

# Up to this many beliefs are each looked at thoroughly. A larger batch must keep pace with the
# embedder, and looks only at each one's nearest few, unless it denies something.
_SMALL_BATCH = 50
_THOROUGH, _QUICK = 12, 3
_QUICK_FROM = 0.3
_RARE_WORD_HOLDERS = 3
_ROWS_AT_ONCE = 64
_URGENCY = {"possible_conflict": 0, "duplicate": 1, "related": 2}


class _Subject(NamedTuple):
    id: int
    scope: str | None
    packed: PackedEmbedding


def find_neighbours(
    db: sqlite3.Connection, beliefs: Sequence[Belief]
) -> dict[int, list[Neighbour]]:
    """By subject: possible conflicts, then duplicates, then related beliefs, each nearest first.

    Beliefs of two different projects are never neighbours.
    """
    stored = VECTORS.load(db, get_embedder(), (belief.id for belief in beliefs))
    subjects = [_Subject(b.id, b.scope, stored[b.id]) for b in beliefs if b.id in stored]
    return {belief.id: [] for belief in beliefs} | _near(db, subjects)


def find_claim_neighbours(db: sqlite3.Connection, claim: str, scope: str | None) -> list[Neighbour]:
    """What `find_neighbours` would give for a claim, were it stored."""
    [packed] = VECTORS.embed(get_embedder(), [claim])
    return _near(db, [_Subject(0, scope, packed)])[0]


def _near(db: sqlite3.Connection, subjects: Sequence[_Subject]) -> dict[int, list[Neighbour]]:
    disputed = _disputed(db, subjects)
    candidates = dict(_candidates(db, subjects, disputed))
    ids = json_list({key for found in candidates.values() for key in found})
    sql = f"""SELECT id, claim, scope, source FROM codex_beliefs
        WHERE id {among()} AND ended_at IS NULL"""
    held = {each[0]: each for each in rows(db, sql, (ids,))}
    similar_from = thresholds_of(get_embedder()).related

    def labelled(subject: _Subject) -> Iterator[Neighbour]:
        for key, similarity in candidates.get(subject.id, {}).items():
            if key in held:
                _, claim, scope, source = held[key]
                relation = label_relation(
                    subject.packed.text, claim, is_similar=similarity >= similar_from
                )
                if relation := "possible_conflict" if key in disputed[subject.id] else relation:
                    yield Neighbour(key, claim, scope, source, relation, similarity)

    return {
        subject.id: sorted(labelled(subject), key=lambda n: (_URGENCY[n.relation], -n.similarity))
        for subject in subjects
    }


def _disputed(db: sqlite3.Connection, subjects: Sequence[_Subject]) -> dict[int, list[int]]:
    sql = f"""SELECT belief_a, belief_b FROM codex_disputes WHERE belief_a {among(":ids")}
        UNION SELECT belief_b, belief_a FROM codex_disputes WHERE belief_b {among(":ids")}"""
    found: dict[int, list[int]] = {subject.id: [] for subject in subjects}
    for own, other in rows(db, sql, {"ids": json_list(found)}):
        found[own].append(other)
    return found


def _candidates(
    db: sqlite3.Connection, subjects: Sequence[_Subject], disputed: dict[int, list[int]]
) -> Iterator[tuple[int, dict[int, float]]]:
    embedder = get_embedder()
    vectors = unpack_vectors([each.packed.vector for each in subjects], embedder.dimensions)
    index = VECTORS.index(db, embedder)
    eligible = {scope: _eligible(db, index, scope) for scope in {each.scope for each in subjects}}
    thorough = len(subjects) <= _SMALL_BATCH
    for subject, cosines in zip(subjects, _cosines(index, vectors, thorough), strict=True):
        others = eligible[subject.scope] & (index.ids != subject.id)
        if thorough or parse_claim(subject.packed.text).denied_clauses:
            sharing = np.flatnonzero(others & _share_a_rare_word(db, index, subject))
            chosen = np.union1d(top_positions(cosines, others, _THOROUGH), sharing)
        else:
            chosen = top_positions(cosines, others & (cosines >= _QUICK_FROM), _QUICK)
        if rivals := disputed[subject.id]:
            chosen = np.union1d(chosen, np.flatnonzero(others & index.mask(np.array(rivals))))
        found = zip(index.ids[chosen].tolist(), cosines[chosen].tolist(), strict=True)
        yield subject.id, dict(found)


def _cosines(index: VectorIndex, vectors: Floats, few: bool) -> Iterator[Floats]:
    if few:
        yield from map(index.similarities, vectors)
    else:
        for start in range(0, len(vectors), _ROWS_AT_ONCE):
            yield from vectors[start : start + _ROWS_AT_ONCE] @ index.matrix.T


def _eligible(db: sqlite3.Connection, index: VectorIndex, scope: str | None) -> Mask:
    left_out = [ids_where(db, "ended_at IS NOT NULL", {})]
    if scope is not None:
        left_out.append(ids_where(db, "ended_at IS NULL AND scope != :scope", {"scope": scope}))
    return ~index.mask(np.concatenate(left_out))


def _share_a_rare_word(db: sqlite3.Connection, index: VectorIndex, subject: _Subject) -> Mask:
    """Lets "REST was retired" meet the one claim that names REST, however unlike the two are."""
    terms = (term for term in terms_of(subject.packed.text) if term.topic_weight)
    found = (parse_ids(match_claims(db, term.fts_query, _RARE_WORD_HOLDERS + 2)) for term in terms)
    rare = [ids for ids in found if np.count_nonzero(ids != subject.id) <= _RARE_WORD_HOLDERS]
    return index.mask(np.concatenate([index.ids[:0], *rare]))
