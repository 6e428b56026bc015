"""Choosing the beliefs that a search returns, and their order."""

import sqlite3
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from ghostpaw_codex._entities.beliefs import log, metrics
from ghostpaw_codex._entities.beliefs.id_arrays import Ids, Mask, ids_where
from ghostpaw_codex._entities.beliefs.queries import FILTERS_SQL, PERIOD_SQL, latest_version_ids
from ghostpaw_codex._views.recall.ranking import Ranking
from ghostpaw_core import clock
from ghostpaw_core.embeddings import get_embedder
from ghostpaw_core.embeddings.interface import Floats
from ghostpaw_core.projects import scope
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import among, json_list, rows

_SHORTLIST = 45
_SUPERSEDED_SHORTLIST = 9
# A match through an earlier version ranks behind an equal match of a current claim.
_SUCCESSOR_DISCOUNT = 0.8
# The most that the recall weight can move a score by.
_WEIGHT_SHARE = 0.05
# A result this far below the best is noise beside it.
_SHARE_OF_BEST = 0.3
_FILLED_UP_TO = 5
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
    filters: Mapping[str, object]
    as_of: int | None
    include_history: bool
    min_score: float
    now: datetime


def select_hits(
    db: sqlite3.Connection, request: SearchRequest, limit: int | None, offset: int
) -> tuple[Page[SearchHit], list[SearchHit]]:
    """One window of the matches, best first; and if they are few, the next nearest beliefs."""
    ranking = Ranking(db, get_embedder(), request.query)
    wanted, superseded = _eligible(db, ranking, request)
    current = ranking.shortlist(wanted, _SHORTLIST)
    earlier = ranking.shortlist(superseded, _SUPERSEDED_SHORTLIST)
    ranking.refine_scores(np.union1d(current, earlier))

    margin, nearness = ranking.domain_margin(wanted), ranking.relevance
    matching = nearness * ranking.on_topic_mask(is_in_domain=margin >= 0)
    relevance = matching * wanted
    via: dict[int, int] = {}
    for old, new in _successors(db, ranking.ids, earlier[matching[earlier] > 0]):
        if wanted[new] and _SUCCESSOR_DISCOUNT * matching[old] > relevance[new]:
            relevance[new], via[new] = _SUCCESSOR_DISCOUNT * matching[old], old

    scores = relevance * (1 - _WEIGHT_SHARE)
    close = np.array(sorted({*current.tolist(), *via}), np.int64)
    scores[close] += _WEIGHT_SHARE * relevance[close] * _weights(db, ranking.ids[close], request)
    floor = max(request.min_score, _SHARE_OF_BEST * float(scores.max(initial=0)))
    kept = np.flatnonzero((scores > 0) & (scores >= floor))

    def hit(at: int) -> SearchHit:
        matched = via.get(at, at)
        return SearchHit(
            int(ranking.ids[at]),
            float(scores[at] or nearness[at] * (1 - _WEIGHT_SHARE)),
            float(relevance[at] or nearness[at]),
            float(ranking.coverage[matched]),
            float(ranking.cosine[matched]),
            int(ranking.ids[matched]) if at in via else None,
        )

    room = min(_FILLED_UP_TO, _FILLED_UP_TO if limit is None else limit) - len(kept)
    # "What did we decide" is near no claim, and yet a period says which are meant.
    has_period = request.filters["since"] is not None or request.filters["until"] is not None
    is_vague = has_period and not ranking.is_gibberish()
    maybe: list[SearchHit] = []
    if room > 0 and not offset and (kept.size or margin >= _MAYBE_FROM_MARGIN or is_vague):
        rest = np.setdiff1d(
            current if is_vague else current[ranking.plausible_mask()[current]], kept
        )
        nearest = map(hit, _best_first(rest, nearness, ranking.ids, room))
        maybe = [each for each in nearest if each.score >= request.min_score]
    end = len(kept) if limit is None else offset + limit
    window = _best_first(kept, scores, ranking.ids, end)[offset:]
    return Page(map(hit, window), len(kept), offset), maybe


def _best_first(positions: Ids, scores: Floats, ids: Ids, count: int) -> list[int]:
    """The first `count` by score, and of equals the newest. Only those are sorted."""
    if 0 < count < len(positions):
        own = scores[positions]
        positions = positions[own >= np.partition(own, -count)[-count]]
    order = np.lexsort((-ids[positions], -scores[positions]))
    return list(positions[order[:count]].tolist())


def _eligible(
    db: sqlite3.Connection, ranking: Ranking, request: SearchRequest
) -> tuple[Mask, Mask]:
    """Which beliefs may be results, and which may lead to their successors."""
    params: dict[str, Any] = {**request.filters, "as_of": request.as_of}

    def where(condition: str) -> Mask:
        return ranking.mask(ids_where(db, condition, params))

    passes = f"{scope.visible_sql()} AND {FILTERS_SQL} AND {PERIOD_SQL}"
    if request.as_of is not None:
        held = "created_at <= :as_of" if request.include_history else log.ACTIVE_AS_OF_SQL
        return where(f"{passes} AND {held}"), np.zeros(len(ranking.ids), bool)
    ended = "ended_at IS NOT NULL"
    # Listing the few that are left out is quicker than listing the many that pass.
    wanted = ~where(f"{ended} AND NOT ({passes})" if request.include_history else ended)
    if any(value is not None for value in request.filters.values()):
        wanted &= ~where(f"ended_at IS NULL AND NOT ({passes})")
    return wanted, where(f"{ended} AND superseded_by IS NOT NULL AND {scope.visible_sql()}")


def _successors(db: sqlite3.Connection, ids: Ids, positions: Ids) -> list[tuple[int, int]]:
    """Pair each position with that of the belief's latest version."""
    if not positions.size:
        return []
    latest = latest_version_ids(db, ids[positions].tolist())
    return [
        (old, new)
        for old in positions.tolist()
        for new in np.flatnonzero(ids == latest.get(int(ids[old]), 0)).tolist()
    ]


def _weights(db: sqlite3.Connection, ids: Ids, request: SearchRequest) -> Floats:
    metrics.ensure_sql_math(db)
    sql = f"SELECT id, {metrics.WEIGHT_SQL} FROM codex_beliefs WHERE id {among(':ids')}"
    params = {"ids": json_list(ids.tolist()), "now": clock.to_ms(request.now)}
    weights = {found[0]: found[1] for found in rows(db, sql, params)}
    return np.array([weights.get(key, 0) for key in ids.tolist()], np.float32)
