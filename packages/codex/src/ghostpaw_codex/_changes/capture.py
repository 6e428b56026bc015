"""Remembering new beliefs."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple, NotRequired, TypedDict

from ghostpaw_codex._beliefs import log, metrics
from ghostpaw_codex._beliefs.metrics import Source
from ghostpaw_codex._beliefs.records import (
    CATEGORIES,
    SOURCES,
    Belief,
    Category,
    claim_key,
    find_held,
    get_beliefs,
)
from ghostpaw_codex._compare import conflicts, proximity
from ghostpaw_codex._schema import VECTORS
from ghostpaw_core import clock, limits
from ghostpaw_core import scope as scopes
from ghostpaw_core.embeddings import get_embedder
from ghostpaw_core.storage import atomic, extra_terms, insert

if TYPE_CHECKING:
    from ghostpaw_codex._compare.candidates import Neighbour


class NewBelief(TypedDict):
    """One entry of `remember_many`, with the arguments of `remember`."""

    claim: str
    source: NotRequired[Source]
    category: NotRequired[Category]
    certainty: NotRequired[float | None]
    provenance: NotRequired[str | None]
    scope: NotRequired[str | None]


class Draft(NamedTuple):
    """A belief's checked values, before it has an id."""

    claim: str
    source: Source
    category: Category
    certainty: float
    provenance: str | None
    scope: str | None
    evidence: int = 1


class Written(NamedTuple):
    """A belief with its neighbours. It isn't `new` if the claim was held already."""

    belief: Belief
    near: Sequence[Neighbour]
    new: bool = True


def remember(
    db: sqlite3.Connection,
    claim: str,
    *,
    source: Source = "explicit",
    category: Category = "fact",
    certainty: float | None = None,
    provenance: str | None = None,
    scope: str | None = None,
    now: datetime | None = None,
) -> Belief:
    """Store a belief, even if the same claim is held. Without a certainty, it has its source's."""
    given = NewBelief(
        claim=claim,
        source=source,
        category=category,
        certainty=certainty,
        provenance=provenance,
        scope=scope,
    )
    return store(db, [checked(db, given)], clock.now(now))[0].belief


def remember_many(
    db: sqlite3.Connection,
    beliefs: Iterable[NewBelief],
    *,
    scope: str | None = None,
    now: datetime | None = None,
) -> list[Belief]:
    """Store up to 1,000 beliefs, all or none. `scope` is for the entries that name none."""
    drafts = checked_batch(db, beliefs, {"scope": scope})
    return [written.belief for written in store(db, drafts, clock.now(now))]


def checked_batch(
    db: sqlite3.Connection, entries: Iterable[Mapping[str, object]], defaults: Mapping[str, object]
) -> list[Draft]:
    drafts = []
    for at, entry in enumerate(limits.batch(entries, "beliefs")):
        if not isinstance(entry, Mapping):
            raise limits.invalid(f"beliefs[{at}]", "must be a mapping with a claim")
        own = {name: value for name, value in entry.items() if value is not None}
        drafts.append(checked(db, {**defaults, **own}, f"beliefs[{at}]."))
    return drafts


def checked(db: sqlite3.Connection, given: Mapping[str, object], prefix: str = "") -> Draft:
    for name in given.keys() - NewBelief.__annotations__.keys():
        raise limits.unknown("field", name, NewBelief.__annotations__)
    source = limits.choice(given.get("source", "explicit"), f"{prefix}source", SOURCES)
    certainty, scope = given.get("certainty"), given.get("scope")
    return Draft(
        limits.text(given.get("claim"), f"{prefix}claim", limits.SENTENCE),
        source,
        limits.choice(given.get("category", "fact"), f"{prefix}category", CATEGORIES),
        metrics.INITIAL_CERTAINTY[source]
        if certainty is None
        else metrics.bounded(certainty, f"{prefix}certainty"),
        limits.optional_text(given.get("provenance"), f"{prefix}provenance", limits.SENTENCE),
        scopes.for_writing(db, limits.optional_text(scope, f"{prefix}scope", limits.SENTENCE)),
    )


def store(
    db: sqlite3.Connection, drafts: Sequence[Draft], now: datetime, *, unless_held: bool = False
) -> list[Written]:
    """Store the drafts in one transaction, and then find what is near each."""
    embedder = get_embedder()
    vectors = VECTORS.embed(embedder, [draft.claim for draft in drafts])
    ids, added = [], {}
    with atomic(db):
        for draft, vector in zip(drafts, vectors, strict=True):
            key = find_held(db, draft.claim, draft.scope) if unless_held else None
            if key is None:
                key = add(db, draft, now)
                added[key] = vector
            ids.append(key)
        VECTORS.save(db, embedder, added)
        records = get_beliefs(db, ids, now)
    new = {each.belief.id: each for each in with_neighbours(db, [records[k] for k in added], now)}
    return [new.pop(key, Written(records[key], (), new=False)) for key in ids]


def add(db: sqlite3.Connection, draft: Draft, now: datetime) -> int:
    """Insert a belief and log it, within the caller's transaction."""
    now_ms = clock.to_ms(now)
    key = insert(
        db,
        "codex_beliefs",
        **draft._asdict(),
        claim_key=claim_key(draft.claim),
        terms=extra_terms(draft.claim),
        created_at=now_ms,
        verified_at=now_ms,
    )
    log.record(db, "created", key, now)
    return key


def with_neighbours(
    db: sqlite3.Connection, written: Sequence[Belief], now: datetime
) -> list[Written]:
    """Check the proximity of beliefs whose write has ended."""
    if not written:
        return []
    near = proximity.shown(db, written, conflicts.compare(db, written), now)
    return [Written(belief, near[belief.id]) for belief in written]
