"""Choosing the beliefs that a search returns, and their order."""

import sqlite3
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from ghostpaw_codex._entities.beliefs import log, metrics
from ghostpaw_codex._entities.beliefs.filters import filters_sql
from ghostpaw_codex._entities.beliefs.id_arrays import Ids, Mask, ids_where
from ghostpaw_codex._entities.beliefs.queries import latest_version_ids
from ghostpaw_codex._entities.ties.live_lines import read_lines_in_scope, read_live_lines
from ghostpaw_codex._views.recall.numbers import NumberedBelief, is_number, select_mentioning_ids
from ghostpaw_codex._views.recall.ranking import Ranking
from ghostpaw_core import clock
from ghostpaw_core.embeddings import get_embedder
from ghostpaw_core.embeddings.interface import Floats
from ghostpaw_core.projects import scope
from ghostpaw_core.records.paging import Page, page_of
from ghostpaw_core.storage import fetch_rows, in_json_list, json_list

_SHORTLIST = 45
_SUPERSEDED_SHORTLIST = 9
# A match through an earlier version ranks behind an equal match of a current claim.
_SUCCESSOR_DISCOUNT = 0.8
# The most that the recall weight can move a score by.
_WEIGHT_SHARE = 0.05
# A result this far below the best is noise beside it.
_SHARE_OF_BEST = 0.3
# Fewer matches than this are filled up with the next nearest beliefs, as `maybe`.
_FILLED_UP_TO = 5
# Without any match, the question must have this `domain_margin` to get a `maybe`.
_MAYBE_FROM_MARGIN = -0.01


class SearchHit(NamedTuple):
    id: int
    score: float
    relevance: float
    coverage: float
    similarity: float
    via: int | None


class SearchRequest(NamedTuple):
    query: str
    numbered: NumberedBelief | None
    filters: Mapping[str, Any]
    as_of: int | None
    include_history: bool
    min_score: float
    now: datetime


class _Scores(NamedTuple):
    """Arrays in the order of the ranking's ids.

    `nearness` is the ranking's relevance. `relevance` and `final` are 0 where a belief is no match.
    `via` leads from a belief's position to that of the earlier version which matched.
    """

    nearness: Floats
    relevance: Floats
    final: Floats
    via: dict[int, int]


def select_hits(
    db: sqlite3.Connection, request: SearchRequest, limit: int | None, offset: int
) -> tuple[Page[SearchHit], list[SearchHit]]:
    """One window of the matches, best first; and if they are few, the next nearest beliefs."""
    if not is_number(request.query):
        return _select_matches(db, request, limit, offset)
    matches, _ = _select_matches(db, request, None, 0)
    # By meaning, one number is near any other.
    worded_ids = [hit.via or hit.id for hit in matches if hit.coverage]
    mentioning_ids = select_mentioning_ids(db, worded_ids, request.query, request.now)
    hits = [hit for hit in matches if (hit.via or hit.id) in mentioning_ids]
    if named := request.numbered:
        first = SearchHit(named.id, score=1, relevance=1, coverage=1, similarity=0, via=named.via)
        hits = [first, *(hit for hit in hits if hit.id != first.id)]
    return page_of(hits, limit, offset), []


def _select_matches(
    db: sqlite3.Connection, request: SearchRequest, limit: int | None, offset: int
) -> tuple[Page[SearchHit], list[SearchHit]]:
    new_wordings = {}
    if request.as_of is None:
        new_wordings = read_lines_in_scope(db, request.filters["scope"]).new_wordings
    ranking = Ranking(db, get_embedder(), request.query, new_wordings)
    eligible, superseded = _eligible_masks(db, ranking, request)
    shortlist = ranking.shortlist(eligible, _SHORTLIST)
    superseded_shortlist = ranking.shortlist(superseded, _SUPERSEDED_SHORTLIST)
    ranking.refine_scores(np.union1d(shortlist, superseded_shortlist))

    margin = ranking.domain_margin(eligible)
    nearness = ranking.relevance
    on_topic = nearness * ranking.on_topic_mask(is_in_domain=margin >= 0)
    relevance, via = _credit_successors(db, ranking.ids, on_topic, eligible, superseded_shortlist)
    weighted = np.array(sorted({*shortlist.tolist(), *via}), np.int64)
    weights = _load_recall_weights(db, ranking.ids[weighted], request.now)
    final = relevance * (1 - _WEIGHT_SHARE)
    final[weighted] += _WEIGHT_SHARE * relevance[weighted] * weights
    scores = _Scores(nearness, relevance, final, via)

    least_score = max(request.min_score, _SHARE_OF_BEST * float(final.max(initial=0)))
    matches = np.flatnonzero((final > 0) & (final >= least_score))
    end = len(matches)
    room = _FILLED_UP_TO - len(matches)
    if limit is not None:
        end = offset + limit
        room = min(room, limit - len(matches))
    window = _best_first(matches, final, ranking.ids, end)[offset:]
    hits = [_make_hit(ranking, scores, position) for position in window]

    maybe = []
    if room > 0 and not offset:
        is_promising = bool(matches.size) or margin >= _MAYBE_FROM_MARGIN
        candidates = _maybe_candidates(ranking, request, shortlist, is_promising)
        for position in _best_first(np.setdiff1d(candidates, matches), nearness, ranking.ids, room):
            hit = _make_hit(ranking, scores, position)
            if hit.score >= request.min_score:
                maybe.append(hit)
    return Page(hits, len(matches), offset), maybe


def _maybe_candidates(
    ranking: Ranking, request: SearchRequest, shortlist: Ids, is_promising: bool
) -> Ids:
    # "What did we decide" is near no claim, and yet a period says which are meant.
    has_period = request.filters["since"] is not None or request.filters["until"] is not None
    if has_period and not ranking.is_gibberish():
        return shortlist
    if not is_promising:
        return np.empty(0, np.int64)
    return shortlist[ranking.plausible_mask()[shortlist]]


def _make_hit(ranking: Ranking, scores: _Scores, position: int) -> SearchHit:
    matched = position
    via_id = None
    if position in scores.via:
        matched = scores.via[position]
        via_id = int(ranking.ids[matched])
    # A belief that is only a `maybe` has no score of its own, and shows its nearness.
    nearness = scores.nearness[position]
    return SearchHit(
        id=int(ranking.ids[position]),
        score=float(scores.final[position] or nearness * (1 - _WEIGHT_SHARE)),
        relevance=float(scores.relevance[position] or nearness),
        coverage=float(ranking.coverage[matched]),
        similarity=float(ranking.cosine[matched]),
        via=via_id,
    )


def _best_first(positions: Ids, scores: Floats, ids: Ids, count: int) -> list[int]:
    """The first `count` by score, and of equals the newest. Only those are sorted."""
    if 0 < count < len(positions):
        candidate_scores = scores[positions]
        cutoff = np.partition(candidate_scores, -count)[-count]
        positions = positions[candidate_scores >= cutoff]
    order = np.lexsort((-ids[positions], -scores[positions]))
    return list(positions[order[:count]].tolist())


def _eligible_masks(
    db: sqlite3.Connection, ranking: Ranking, request: SearchRequest
) -> tuple[Mask, Mask]:
    """Which beliefs may be results, and which may lead to their successors."""
    params: dict[str, Any] = {**request.filters, "as_of": request.as_of}

    def mask_where(condition: str) -> Mask:
        return ranking.mask(ids_where(db, condition, params))

    passes_filters = filters_sql(request.filters)
    if request.as_of is not None:
        in_time = log.held_as_of_sql(request.include_history)
        return mask_where(f"{passes_filters} AND {in_time}"), np.zeros(len(ranking.ids), bool)

    # Listing the few that are left out is quicker than listing the many that pass.
    has_ended = "ended_at IS NOT NULL"
    if request.include_history:
        left_out = mask_where(f"{has_ended} AND NOT ({passes_filters})")
    else:
        left_out = mask_where(has_ended)
    if any(value is not None for value in request.filters.values()):
        left_out |= mask_where(f"ended_at IS NULL AND NOT ({passes_filters})")
    superseded = mask_where(f"{has_ended} AND superseded_by IS NOT NULL AND {scope.visible_sql()}")
    return ~left_out, superseded


def _credit_successors(
    db: sqlite3.Connection, ids: Ids, on_topic: Floats, eligible: Mask, superseded: Ids
) -> tuple[Floats, dict[int, int]]:
    """The eligible beliefs' relevance, raised by their earlier versions' matches; and `via`."""
    relevance = on_topic * eligible
    via = {}
    for old, new in _pair_with_successors(db, ids, superseded[on_topic[superseded] > 0]):
        inherited = _SUCCESSOR_DISCOUNT * on_topic[old]
        if eligible[new] and inherited > relevance[new]:
            relevance[new] = inherited
            via[new] = old
    return relevance, via


def _pair_with_successors(
    db: sqlite3.Connection, ids: Ids, positions: Ids
) -> list[tuple[int, int]]:
    """Pair each position with that of the belief's latest version."""
    if not positions.size:
        return []
    latest_ids = latest_version_ids(db, ids[positions].tolist())
    pairs: list[tuple[int, int]] = []
    for old in positions.tolist():
        latest_id = latest_ids.get(int(ids[old]), 0)
        pairs.extend((old, new) for new in np.flatnonzero(ids == latest_id).tolist())
    return pairs


def _load_recall_weights(db: sqlite3.Connection, ids: Ids, now: datetime) -> Floats:
    metrics.ensure_sql_math(db)
    sql = f"""SELECT id, {metrics.LIVE_WEIGHT_SQL} AS weight FROM codex_beliefs
        WHERE id {in_json_list(":ids")}"""
    params = {"ids": json_list(ids.tolist()), "now": clock.to_ms(now)}
    params["in_files"] = json_list(read_live_lines(db, ids.tolist()).ids_in_files)
    weights = {row["id"]: row["weight"] for row in fetch_rows(db, sql, params)}
    return np.array([weights.get(belief_id, 0) for belief_id in ids.tolist()], np.float32)
