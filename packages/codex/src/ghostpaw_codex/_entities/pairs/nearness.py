"""Which related beliefs are so near that somebody should judge them.

This only measures a distance. Whether one replaces the other is for the agent or person to say.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ghostpaw_codex._entities.pairs.relations import NearRow, Neighbour
from ghostpaw_codex._entities.pairs.wording.contexts import label_in_context
from ghostpaw_codex._entities.pairs.wording.parsing import parse_claim
from ghostpaw_codex._schema.claim_context import SplitClaim, split_claim
from ghostpaw_core.storage import fetch_rows, in_json_list, json_list

# Counted in the topic words that only one of the two has. `benchmarks/conflicts.py` measures it.
_MOST_DIFFERING_WORDS = 4
_EARLIER_HOLDERS_TRIED = 3


class _Claim(NamedTuple):
    text: SplitClaim
    topic: frozenset[str]
    scope: str | None


def find_near_rows(
    db: sqlite3.Connection, neighbours_by_id: Mapping[int, Sequence[Neighbour]], similar_from: float
) -> set[NearRow]:
    """The very near ones among the neighbours that are only `related`."""
    ids = set(neighbours_by_id)
    for neighbours in neighbours_by_id.values():
        ids.update(neighbour.id for neighbour in neighbours)
    claims = _load_claims(db, ids)
    rows = set()
    for belief_id, neighbours in neighbours_by_id.items():
        for other in neighbours:
            if other.relation != "related" or belief_id not in claims or other.id not in claims:
                continue
            first = claims[belief_id].topic
            second = claims[other.id].topic
            if _is_very_near(first, second, is_similar=other.similarity >= similar_from):
                older_id, newer_id = sorted((belief_id, other.id))
                rows.add(NearRow(older_id, newer_id, len(first ^ second)))
    return rows


def find_swap_rows(db: sqlite3.Connection, ids: Iterable[int]) -> Iterator[NearRow]:
    """Those very near pairs among the beliefs that can be found without a model."""
    claims = _load_claims(db, ids)
    for older_id, newer_id in _pairs_with_one_word_apart(claims):
        older = claims[older_id]
        newer = claims[newer_id]
        if older.scope and newer.scope and older.scope != newer.scope:
            continue
        if label_in_context(newer.text, older.text, is_similar=False) == "related":
            yield NearRow(older_id, newer_id, len(older.topic ^ newer.topic))


def _is_very_near(first: frozenset[str], second: frozenset[str], *, is_similar: bool) -> bool:
    if is_similar:
        return len(first ^ second) <= _MOST_DIFFERING_WORDS
    # One swapped word suffices, as a model may not know that two names are of one kind.
    return bool(first & second) and len(first - second) <= 1 and len(second - first) <= 1


def _pairs_with_one_word_apart(claims: Mapping[int, _Claim]) -> set[tuple[int, int]]:
    """Two topics are at most a swap apart if they are the same once each has lost up to a word."""
    holders: dict[frozenset[str], list[int]] = defaultdict(list)
    pairs: set[tuple[int, int]] = set()
    for belief_id, claim in claims.items():
        remainders = [claim.topic, *(claim.topic - {word} for word in claim.topic)]
        for remainder in filter(None, remainders):
            earlier_ids = holders[remainder][-_EARLIER_HOLDERS_TRIED:]
            pairs.update((earlier_id, belief_id) for earlier_id in earlier_ids)
            holders[remainder].append(belief_id)
    return pairs


def _load_claims(db: sqlite3.Connection, ids: Iterable[int]) -> dict[int, _Claim]:
    """An imported line's headings don't count toward a distance."""
    sql = f"""SELECT id, claim, provenance, scope FROM codex_beliefs
        WHERE id {in_json_list()} ORDER BY id"""
    claims = {}
    for belief_id, claim, provenance, scope in fetch_rows(db, sql, (json_list(ids),)):
        text = split_claim(claim, provenance)
        claims[belief_id] = _Claim(text, parse_claim(text.line).topic, scope)
    return claims
