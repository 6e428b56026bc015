"""Opening a file of the npm package, whose tables stay in it beside ours.

That package keeps no log, and stamps `verified_at` on a belief when it ends or is deferred. A
forgotten belief is superseded by itself. The log and the ending times are worked out from that.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC
from typing import Any

from ghostpaw_codex._entities.beliefs import metrics
from ghostpaw_codex._entities.beliefs.belief import CATEGORIES, SOURCES, claim_key
from ghostpaw_codex._entities.beliefs.metrics import Source
from ghostpaw_codex._schema.npm_tables import (
    decode_text,
    original_beliefs,
    original_claim,
    original_rows,
)
from ghostpaw_core import clock, limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.storage import (
    execute,
    execute_many,
    extra_terms,
    insert,
    scalar,
)

# A successor that was created this close to a belief's end was made for it.
_SAME_CALL_MS = 1_000


@dataclass
class _Belief:
    id: int
    claim: str
    source: Source
    category: str
    provenance: str | None
    certainty: float
    evidence: int
    created_at: int
    verified_at: int
    deferred_until: int | None
    superseded_by: int | None
    ended_at: int | None = None


def adopt_npm_tables(db: sqlite3.Connection) -> None:
    now = clock.to_ms(clock.now())
    beliefs = {old["id"]: _belief(old, now) for old in original_beliefs(db)}
    pairs = original_rows(
        db, "dismissals", ("belief_a", "belief_b", "dismiss_count", "resurface_after")
    )
    used = [*beliefs, *(belief.superseded_by for belief in beliefs.values())]
    used += (_whole(pair[side]) for pair in pairs for side in ("belief_a", "belief_b"))
    _settle_endings(beliefs)
    execute(db, "PRAGMA defer_foreign_keys = ON")
    for belief in beliefs.values():
        derived = {"claim_key": claim_key(belief.claim), "terms": extra_terms(belief.claim)}
        insert(db, "codex_beliefs", **asdict(belief), **derived)
    execute_many(
        db,
        """INSERT INTO codex_events (happened_at, action, belief_id, other_id, certainty, evidence)
        VALUES (?, ?, ?, ?, ?, ?)""",
        sorted(_events(beliefs), key=lambda event: event[0]),
    )
    execute_many(
        db, "INSERT OR REPLACE INTO codex_dismissals VALUES (?, ?, ?, ?)", _pairs(pairs, beliefs)
    )
    used.append(scalar(db, "SELECT seq FROM sqlite_sequence WHERE name = 'beliefs'"))
    execute(db, "DELETE FROM sqlite_sequence WHERE name = 'codex_beliefs'")
    insert(db, "sqlite_sequence", name="codex_beliefs", seq=max(filter(None, used), default=0))


def _belief(old: sqlite3.Row, now: int) -> _Belief:
    source = next((name for name in SOURCES if name == decode_text(old["source"])), SOURCES[-1])
    category, certainty = decode_text(old["category"]), old["certainty"]
    if not isinstance(certainty, int | float):
        certainty = metrics.INITIAL_CERTAINTY[source]
    times = [ms for name in ("created_at", "verified_at") if (ms := _time(old[name])) is not None]
    return _Belief(
        id=old["id"],
        claim=original_claim(old),
        source=source,
        category=category if category in CATEGORIES else "custom",
        provenance=decode_text(old["provenance"]),
        certainty=min(1.0, max(0.0, certainty)),
        evidence=max(1, _whole(old["evidence"]) or 1),
        created_at=times[0] if times else now,
        verified_at=times[-1] if times else now,
        deferred_until=_time(old["deferred_until"]),
        superseded_by=_whole(old["superseded_by"]),
    )


def _settle_endings(beliefs: Mapping[int, _Belief]) -> None:
    """Date each ending. A belief is forgotten if its successor is gone, or leads back to it."""
    reached_from: dict[int, int] = {}
    for belief in beliefs.values():
        if belief.superseded_by is not None:
            belief.ended_at = max(belief.created_at, belief.verified_at)
    for start, belief in beliefs.items():
        while belief.superseded_by is not None and belief.id not in reached_from:
            reached_from[belief.id] = start
            successor = beliefs.get(belief.superseded_by)
            if successor is None or reached_from.get(successor.id) == start:
                belief.superseded_by = None
                break
            if (belief.ended_at or 0) < successor.created_at + _SAME_CALL_MS:
                belief.ended_at = max(belief.created_at, successor.created_at)
            belief = successor


def _events(beliefs: Mapping[int, _Belief]) -> Iterator[tuple[int, str, int, *tuple[Any, ...]]]:
    """What is known to have happened. Of several confirmations, only the last has a time."""
    for each in beliefs.values():
        state = (each.certainty, each.evidence)
        stamped_otherwise = each.ended_at is not None or each.deferred_until is not None
        if each.evidence > 1 and each.verified_at > each.created_at and not stamped_otherwise:
            first = min(each.certainty, metrics.INITIAL_CERTAINTY[each.source])
            yield each.created_at, "created", each.id, None, first, 1
            yield each.verified_at, "confirmed", each.id, None, *state
        else:
            yield each.created_at, "created", each.id, None, *state
        if each.deferred_until is not None and each.ended_at is None:
            yield max(each.created_at, each.verified_at), "deferred", each.id, None, *state
    together = Counter((each.superseded_by, each.ended_at) for each in beliefs.values())
    for each in beliefs.values():
        if each.ended_at is None:
            continue
        if each.superseded_by is None:
            how = "forgotten"
        elif together[each.superseded_by, each.ended_at] > 1:
            how = "merged"
        else:
            made_for_it = beliefs[each.superseded_by].created_at == each.ended_at
            how = "corrected" if made_for_it else "forgotten"
        yield each.ended_at, how, each.id, each.superseded_by, each.certainty, each.evidence


def _pairs(pairs: list[sqlite3.Row], beliefs: Mapping[int, _Belief]) -> Iterator[tuple[int, ...]]:
    for a, b, count, until in pairs:
        if a != b and a in beliefs and b in beliefs:
            yield min(a, b), max(a, b), max(1, _whole(count) or 1), _time(until) or 0


def _whole(stored: object) -> int | None:
    if not isinstance(stored, int | float):
        return None
    return int(min(limits.MAX_INTEGER, max(-limits.MAX_INTEGER, stored)))


def _time(stored: object) -> int | None:
    if isinstance(stored, str):
        with suppress(InvalidInputError):
            return clock.to_ms(clock.start_of(clock.parse(stored, "time", UTC), UTC))
    ms, (first, last) = _whole(stored), clock.MS_RANGE
    # A few days inside the range, so that the time is a valid one in every zone.
    return None if ms is None else min(last - 3 * clock.DAY_MS, max(first + 3 * clock.DAY_MS, ms))
