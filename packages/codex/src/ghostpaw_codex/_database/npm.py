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
from ghostpaw_codex._schema.private_beliefs import mark_private_rows
from ghostpaw_core import clock, limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.storage import (
    execute,
    execute_many,
    extra_terms,
    fetch_value,
    insert,
)

# A successor that was created this close to a belief's end was made for it.
_SAME_CALL_MS = 1_000
# Times stay this far inside the clock's range, so that they are valid in every zone.
_RANGE_MARGIN_MS = 3 * clock.DAY_MS


@dataclass
class _AdoptedBelief:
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
    beliefs = {old["id"]: _read_belief(old, now) for old in original_beliefs(db)}
    pairs = original_rows(
        db, "dismissals", ("belief_a", "belief_b", "dismiss_count", "resurface_after")
    )
    used_ids = [*beliefs, *(belief.superseded_by for belief in beliefs.values())]
    for pair in pairs:
        used_ids += [_read_integer(pair["belief_a"]), _read_integer(pair["belief_b"])]
    _infer_endings(beliefs)
    execute(db, "PRAGMA defer_foreign_keys = ON")
    for belief in beliefs.values():
        derived = {"claim_key": claim_key(belief.claim), "terms": extra_terms(belief.claim)}
        insert(db, "codex_beliefs", **asdict(belief), **derived)
    execute_many(
        db,
        """INSERT INTO codex_events (happened_at, action, belief_id, other_id, certainty, evidence)
        VALUES (?, ?, ?, ?, ?, ?)""",
        sorted(_infer_events(beliefs), key=lambda event: event[0]),
    )
    execute_many(
        db,
        "INSERT OR REPLACE INTO codex_dismissals VALUES (?, ?, ?, ?)",
        _dismissal_rows(pairs, beliefs),
    )
    mark_private_rows(db)
    # An id that the package used must not be given out again, even if its belief is gone.
    used_ids.append(fetch_value(db, "SELECT seq FROM sqlite_sequence WHERE name = 'beliefs'"))
    highest_id = max((used_id for used_id in used_ids if used_id), default=0)
    execute(db, "DELETE FROM sqlite_sequence WHERE name = 'codex_beliefs'")
    insert(db, "sqlite_sequence", name="codex_beliefs", seq=highest_id)


def _read_belief(old: sqlite3.Row, now: int) -> _AdoptedBelief:
    source = next((name for name in SOURCES if name == decode_text(old["source"])), SOURCES[-1])
    category = decode_text(old["category"])
    certainty = old["certainty"]
    if not isinstance(certainty, int | float):
        certainty = metrics.INITIAL_CERTAINTY[source]
    stored_times = [_read_time(old["created_at"]), _read_time(old["verified_at"])]
    times = [time for time in stored_times if time is not None]
    if not times:
        times = [now]
    return _AdoptedBelief(
        id=old["id"],
        claim=original_claim(old),
        source=source,
        category=category if category in CATEGORIES else "custom",
        provenance=decode_text(old["provenance"]),
        certainty=min(1.0, max(0.0, certainty)),
        evidence=max(1, _read_integer(old["evidence"]) or 1),
        created_at=times[0],
        verified_at=times[-1],
        deferred_until=_read_time(old["deferred_until"]),
        superseded_by=_read_integer(old["superseded_by"]),
    )


def _infer_endings(beliefs: Mapping[int, _AdoptedBelief]) -> None:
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


def _infer_events(
    beliefs: Mapping[int, _AdoptedBelief],
) -> Iterator[tuple[int, str, int, *tuple[Any, ...]]]:
    """What is known to have happened. Of several confirmations, only the last has a time."""
    for belief in beliefs.values():
        state = (belief.certainty, belief.evidence)
        was_ended_or_deferred = belief.ended_at is not None or belief.deferred_until is not None
        if (
            belief.evidence > 1
            and belief.verified_at > belief.created_at
            and not was_ended_or_deferred
        ):
            first_certainty = min(belief.certainty, metrics.INITIAL_CERTAINTY[belief.source])
            yield belief.created_at, "created", belief.id, None, first_certainty, 1
            yield belief.verified_at, "confirmed", belief.id, None, *state
        else:
            yield belief.created_at, "created", belief.id, None, *state
        if belief.deferred_until is not None and belief.ended_at is None:
            yield max(belief.created_at, belief.verified_at), "deferred", belief.id, None, *state
    ending_counts = Counter((belief.superseded_by, belief.ended_at) for belief in beliefs.values())
    for belief in beliefs.values():
        if belief.ended_at is None:
            continue
        if belief.superseded_by is None:
            action = "forgotten"
        elif ending_counts[belief.superseded_by, belief.ended_at] > 1:
            action = "merged"
        else:
            made_for_it = beliefs[belief.superseded_by].created_at == belief.ended_at
            action = "corrected" if made_for_it else "forgotten"
        yield (
            belief.ended_at,
            action,
            belief.id,
            belief.superseded_by,
            belief.certainty,
            belief.evidence,
        )


def _dismissal_rows(
    pairs: list[sqlite3.Row], beliefs: Mapping[int, _AdoptedBelief]
) -> Iterator[tuple[int, ...]]:
    for id_a, id_b, stored_count, stored_until in pairs:
        if id_a != id_b and id_a in beliefs and id_b in beliefs:
            count = max(1, _read_integer(stored_count) or 1)
            hidden_until = _read_time(stored_until) or 0
            yield min(id_a, id_b), max(id_a, id_b), count, hidden_until


def _read_integer(stored: object) -> int | None:
    if not isinstance(stored, int | float):
        return None
    return int(min(limits.MAX_INTEGER, max(-limits.MAX_INTEGER, stored)))


def _read_time(stored: object) -> int | None:
    if isinstance(stored, str):
        with suppress(InvalidInputError):
            return clock.to_ms(clock.start_of(clock.parse(stored, "time", UTC), UTC))
    ms = _read_integer(stored)
    if ms is None:
        return None
    earliest, latest = clock.MS_RANGE
    return min(latest - _RANGE_MARGIN_MS, max(earliest + _RANGE_MARGIN_MS, ms))
