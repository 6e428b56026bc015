"""Finding the active beliefs that are near given ones."""

import sqlite3
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.id_arrays import Mask, ids_where, parse_ids, top_positions
from ghostpaw_codex._entities.beliefs.thresholds import thresholds_of
from ghostpaw_codex._entities.beliefs.word_lookup import match_claims, terms_of
from ghostpaw_codex._entities.pairs.relations import Neighbour, Relation
from ghostpaw_codex._entities.pairs.wording.contexts import label_in_context, share_context
from ghostpaw_codex._entities.pairs.wording.parsing import parse_claim
from ghostpaw_codex._schema import VECTORS
from ghostpaw_codex._schema.claim_context import SplitClaim, split_claim
from ghostpaw_core import clock
from ghostpaw_core.embeddings import get_embedder
from ghostpaw_core.embeddings.index import VectorIndex
from ghostpaw_core.embeddings.interface import Floats
from ghostpaw_core.embeddings.packing import PackedEmbedding, unpack_vectors
from ghostpaw_core.storage import fetch_rows, in_json_list, json_list

# Up to this many beliefs are each looked at thoroughly. A larger batch must keep pace with the
# embedder, and looks only at each one's nearest few, unless it denies something.
_SMALL_BATCH = 50
_THOROUGH_CANDIDATES = 12
_QUICK_CANDIDATES = 3
_QUICK_LEAST_COSINE = 0.3
# A word is rare if at most this many other beliefs have it.
_RARE_WORD_HOLDERS = 3
_ROWS_AT_ONCE = 64
_RELATION_ORDER = {"possible_conflict": 0, "duplicate": 1, "related": 2}


class _Subject(NamedTuple):
    """A claim whose neighbours are sought. One that isn't stored has the id 0."""

    id: int
    scope: str | None
    embedding: PackedEmbedding
    claim: SplitClaim


def find_neighbours(
    db: sqlite3.Connection, beliefs: Sequence[Belief]
) -> dict[int, list[Neighbour]]:
    """By subject: possible conflicts, then duplicates, then related beliefs, each nearest first.

    Beliefs of two different projects are never neighbours.
    """
    embeddings = VECTORS.load(db, get_embedder(), (belief.id for belief in beliefs))
    subjects = [
        _Subject(
            belief.id,
            belief.scope,
            embeddings[belief.id],
            split_claim(belief.claim, belief.provenance),
        )
        for belief in beliefs
        if belief.id in embeddings
    ]
    return {belief.id: [] for belief in beliefs} | _search_neighbours(db, subjects)


def find_claim_neighbours(db: sqlite3.Connection, claim: str, scope: str | None) -> list[Neighbour]:
    """What `find_neighbours` would give for a claim, were it stored."""
    [embedding] = VECTORS.embed(get_embedder(), [claim])
    subject = _Subject(0, scope, embedding, SplitClaim((), claim))
    return _search_neighbours(db, [subject])[subject.id]


def _search_neighbours(
    db: sqlite3.Connection, subjects: Sequence[_Subject]
) -> dict[int, list[Neighbour]]:
    disputes = _load_disputes(db, subjects)
    candidates = _find_candidates(db, subjects, disputes)
    ids = {belief_id for cosines in candidates.values() for belief_id in cosines}
    sql = f"""SELECT id, claim, scope, source, pinned_at, private, provenance, created_at
        FROM codex_beliefs WHERE id {in_json_list()} AND ended_at IS NULL"""
    active_rows = {row["id"]: row for row in fetch_rows(db, sql, (json_list(ids),))}
    return {
        subject.id: _label_candidates(
            subject, candidates[subject.id], active_rows, disputes[subject.id]
        )
        for subject in subjects
    }


def _label_candidates(
    subject: _Subject,
    cosines: dict[int, float],
    active_rows: dict[int, sqlite3.Row],
    disputed_ids: list[int],
) -> list[Neighbour]:
    """The candidates that relate to the subject, in the order of `find_neighbours`."""
    similar_from = thresholds_of(get_embedder()).related
    neighbours = []
    for belief_id, cosine in cosines.items():
        if belief_id not in active_rows:
            continue
        row = active_rows[belief_id]
        other = split_claim(row["claim"], row["provenance"])
        # The vectors of two lines are near already for the headings that they share.
        are_under_one_heading = share_context(subject.claim, other)
        is_similar = cosine >= similar_from and not are_under_one_heading
        relation = label_in_context(subject.claim, other, is_similar=is_similar)
        similarity = cosine
        if relation and are_under_one_heading:
            similarity = _compare_lines(subject.claim.line, other.line)
        if belief_id in disputed_ids:
            relation = "possible_conflict"
        if relation:
            neighbours.append(_build_neighbour(row, relation, similarity))
    neighbours.sort(key=lambda near: (_RELATION_ORDER[near.relation], -near.similarity))
    return neighbours


def _build_neighbour(row: sqlite3.Row, relation: Relation, similarity: float) -> Neighbour:
    return Neighbour(
        id=row["id"],
        claim=row["claim"],
        scope=row["scope"],
        source=row["source"],
        relation=relation,
        similarity=similarity,
        pinned=row["pinned_at"] is not None,
        private=bool(row["private"]),
        created_at=clock.from_ms(row["created_at"]),
    )


def _compare_lines(first: str, second: str) -> float:
    name = get_embedder().name
    return float(np.dot(_embed_line(first, name), _embed_line(second, name)))


@lru_cache(maxsize=2_000)
def _embed_line(line: str, embedder_name: str) -> Floats:
    """`embedder_name` is only a part of the cache's key."""
    return get_embedder().embed([line])[0].vector


def _load_disputes(db: sqlite3.Connection, subjects: Sequence[_Subject]) -> dict[int, list[int]]:
    """For each subject, the beliefs that someone has marked as in conflict with it."""
    sql = f"""SELECT belief_a, belief_b FROM codex_disputes WHERE belief_a {in_json_list(":ids")}
        UNION SELECT belief_b, belief_a FROM codex_disputes WHERE belief_b {in_json_list(":ids")}"""
    disputes: dict[int, list[int]] = {subject.id: [] for subject in subjects}
    for subject_id, rival_id in fetch_rows(db, sql, {"ids": json_list(disputes)}):
        disputes[subject_id].append(rival_id)
    return disputes


def _find_candidates(
    db: sqlite3.Connection, subjects: Sequence[_Subject], disputes: dict[int, list[int]]
) -> dict[int, dict[int, float]]:
    """For each subject, the ids of the beliefs that are worth labelling, with their cosines."""
    embedder = get_embedder()
    packed_vectors = [subject.embedding.vector for subject in subjects]
    vectors = unpack_vectors(packed_vectors, embedder.dimensions)
    index = VECTORS.index(db, embedder)
    scopes = {subject.scope for subject in subjects}
    eligible = {scope: _eligible_mask(db, index, scope) for scope in scopes}
    is_small_batch = len(subjects) <= _SMALL_BATCH

    candidates = {}
    for subject, cosines in zip(subjects, _cosine_rows(index, vectors), strict=True):
        others = eligible[subject.scope] & (index.ids != subject.id)
        if is_small_batch or parse_claim(subject.embedding.text).denied_clauses:
            nearest = top_positions(cosines, others, _THOROUGH_CANDIDATES)
            with_rare_word = np.flatnonzero(others & _rare_word_mask(db, index, subject))
            positions = np.union1d(nearest, with_rare_word)
        else:
            near_enough = others & (cosines >= _QUICK_LEAST_COSINE)
            positions = top_positions(cosines, near_enough, _QUICK_CANDIDATES)
        if disputes[subject.id]:
            disputed = others & index.mask(np.array(disputes[subject.id]))
            positions = np.union1d(positions, np.flatnonzero(disputed))
        ids = index.ids[positions].tolist()
        candidates[subject.id] = dict(zip(ids, cosines[positions].tolist(), strict=True))
    return candidates


def _cosine_rows(index: VectorIndex, vectors: Floats) -> Iterator[Floats]:
    """For each vector, its cosines with all beliefs."""
    if len(vectors) <= _SMALL_BATCH:
        yield from map(index.similarities, vectors)
    else:
        for start in range(0, len(vectors), _ROWS_AT_ONCE):
            yield from vectors[start : start + _ROWS_AT_ONCE] @ index.matrix.T


def _eligible_mask(db: sqlite3.Connection, index: VectorIndex, scope: str | None) -> Mask:
    """The active beliefs, less those of other projects."""
    left_out = [ids_where(db, "ended_at IS NOT NULL", {})]
    if scope is not None:
        left_out.append(ids_where(db, "ended_at IS NULL AND scope != :scope", {"scope": scope}))
    return ~index.mask(np.concatenate(left_out))


def _rare_word_mask(db: sqlite3.Connection, index: VectorIndex, subject: _Subject) -> Mask:
    """The beliefs that share a rare word with the subject.

    This lets "REST was retired" meet the one claim that names REST, however unlike the two are.
    """
    holders = [np.empty(0, np.int64)]
    for term in terms_of(subject.embedding.text):
        if not term.topic_weight:
            continue
        # Two more than the limit: the subject itself, and one to show that the word isn't rare.
        ids = parse_ids(match_claims(db, term.fts_query, _RARE_WORD_HOLDERS + 2))
        if np.count_nonzero(ids != subject.id) <= _RARE_WORD_HOLDERS:
            holders.append(ids)
    return index.mask(np.concatenate(holders))
