"""Merging beliefs that say the same thing into one."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Unpack

from ghostpaw_codex._changes import drafts
from ghostpaw_codex._changes.correction import successor_draft
from ghostpaw_codex._changes.drafts import BeliefDraft, Details
from ghostpaw_codex._changes.write_result import Written, compare_after_write
from ghostpaw_codex._entities.beliefs import lineage, log
from ghostpaw_codex._entities.beliefs.belief import SOURCES, Belief, Category
from ghostpaw_codex._entities.beliefs.metrics import Source
from ghostpaw_codex._entities.beliefs.provenance import join_provenances
from ghostpaw_codex._entities.beliefs.queries import get_active_belief, get_belief
from ghostpaw_codex._entities.pairs import conflicts
from ghostpaw_codex._schema import VECTORS
from ghostpaw_core import clock, limits
from ghostpaw_core.embeddings import get_embedder
from ghostpaw_core.errors import ClarificationError
from ghostpaw_core.messages import FieldName, Message
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import atomic, update


def merge_beliefs(
    db: sqlite3.Connection,
    belief_ids: Iterable[int],
    claim: str | None = None,
    *,
    successor_id: int | None = None,
    source: Source | None = None,
    category: Category | None = None,
    certainty: float | None = None,
    provenance: str | None = None,
    scope: str | None = None,
    now: datetime | None = None,
) -> Belief:
    """Join beliefs into a new `claim`, or into the belief `successor_id`, and return the result.

    It has their summed evidence, and all their provenance, cues and files. Unless given others, it
    has their highest certainty and their most trusted source. A belief that contradicts the result
    adds no evidence, provenance or trust.

    Raises:
        NotFoundError: No belief has one of the ids.
        InvalidStateError: One of them was forgotten or superseded.
        ClarificationError: Neither `claim` nor `successor_id` is given, or a new claim would join
            beliefs of different scopes and `scope` isn't.
    """
    details = Details(source=source, category=category, certainty=certainty)
    details |= Details(provenance=provenance, scope=scope)
    return merge_and_compare(
        db, belief_ids, claim, successor_id=successor_id, now=now, **details
    ).belief


def merge_and_compare(
    db: sqlite3.Connection,
    belief_ids: Iterable[int],
    claim: str | None = None,
    *,
    successor_id: int | None = None,
    now: datetime | None = None,
    **given: Unpack[Details],
) -> Written:
    """Do what `merge_beliefs` does, and say what is near the result.

    Raises:
        NotFoundError: No belief has one of the ids.
        InvalidStateError: One of them was forgotten or superseded.
        ClarificationError: As for `merge_beliefs`.
    """
    now = clock.now(now)
    named = [] if successor_id is None else [successor_id]
    listed = named + limits.batch(belief_ids, "beliefIds")
    ids = list(dict.fromkeys(limits.integer(key, "beliefIds") for key in listed))
    if len(ids) < 2:
        raise limits.invalid("beliefIds", "must name at least two different beliefs")
    claim = limits.optional_text(claim, "claim", limits.SENTENCE)
    if claim and named:
        template = "can't go with {other}; give one or the other"
        problem = Message("claim_and_successor", template, other=FieldName("successorId"))
        raise limits.invalid("claim", problem)
    if not claim and not named:
        template = "Merge into a new claim, or into one of the beliefs as {field}?"
        question = Message("merge_target_missing", template, field=FieldName("successorId"))
        raise ClarificationError(question, missing=["claim", "successorId"], options=ids)
    embedder = get_embedder()
    vectors = VECTORS.embed(embedder, [claim] if claim else [])
    with atomic(db):
        members = [get_active_belief(db, key, now) for key in ids]
        agreeing = conflicts.agreeing_beliefs(db, members, claim, now)
        draft = _joined(db, members, agreeing, {**given, "claim": claim}, now)
        if claim:
            _check_one_scope(members, given)
            key = drafts.insert_belief(db, draft, now)
            VECTORS.save(db, embedder, {key: vectors[0]})
        else:
            key = _absorb(db, agreeing, draft, now)
        for member in members:
            if member.id != key:
                lineage.end_belief(db, member.id, "merged", now, key)
        merged = get_belief(db, key, now)
    return compare_after_write(db, [merged], now)[0]


def _joined(
    db: sqlite3.Connection,
    members: Sequence[Belief],
    agreeing: Sequence[Belief],
    given: Mapping[str, object],
    now: datetime,
) -> BeliefDraft:
    best: dict[str, object] = {
        "claim": members[0].claim,
        "source": min((each.source for each in agreeing or members), key=SOURCES.index),
        "certainty": max((each.certainty for each in agreeing), default=None),
    }
    draft = successor_draft(db, members, best | drafts.drop_none_values(given), now)
    provenances = [*(member.provenance for member in agreeing), draft.provenance]
    return draft._replace(
        evidence=sum(member.evidence for member in agreeing) or 1,
        provenance=join_provenances(provenances),
    )


def _check_one_scope(members: Sequence[Belief], given: Mapping[str, object]) -> None:
    names = sorted({member.scope or scopes.GLOBAL for member in members})
    if len(names) > 1 and given.get("scope") is None:
        question = "The beliefs have different scopes. Which should the merged one have?"
        raise ClarificationError(question, missing=["scope"], options=names)


def _absorb(
    db: sqlite3.Connection, members: Sequence[Belief], draft: BeliefDraft, now: datetime
) -> int:
    """Give the first member the joined values. A merge verifies nothing anew."""
    key = members[0].id
    verified_at = clock.to_ms(max(member.verified_at for member in members))
    names = ("source", "certainty", "evidence", "provenance", "scope")
    values = {name: getattr(draft, name) for name in names}
    values.update(draft.plain_values)
    if draft.pinned_at and not members[0].pinned:
        values["pinned_at"] = clock.to_ms(draft.pinned_at)
    drafts.add_cues_and_ties(db, [(key, draft)])
    # Setting `ended_at` has its conflicts worked out again, as its scope may have changed.
    update(db, "codex_beliefs", key, **values, verified_at=verified_at, ended_at=None)
    log.add_event(db, "absorbed", key, now)
    return key
