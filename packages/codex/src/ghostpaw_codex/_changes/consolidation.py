"""Merging beliefs that say the same thing into one."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Unpack

from ghostpaw_codex._changes import drafts, sharing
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
    private: bool | None = None,
    now: datetime | None = None,
) -> Belief:
    """Join beliefs into a new `claim`, or into the belief `successor_id`, and return the result.

    It has their summed evidence, and all their provenance, cues and files. Unless given others, it
    has their highest certainty and their most trusted source. A belief that contradicts the result
    adds no evidence, provenance or trust. It is private if one of them is, unless `private` says
    otherwise.

    Raises:
        NotFoundError: No belief has one of the ids.
        InvalidStateError: One of them was forgotten or superseded.
        ClarificationError: Neither `claim` nor `successor_id` is given, or a new claim would join
            beliefs of different scopes and `scope` isn't.
    """
    details = Details(
        source=source,
        category=category,
        certainty=certainty,
        provenance=provenance,
        scope=scope,
        private=private,
    )
    written = merge_and_compare(
        db, belief_ids, claim, successor_id=successor_id, now=now, **details
    )
    return written.belief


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
    ids = _check_member_ids(belief_ids, successor_id)
    claim = limits.optional_text(claim, "claim", limits.SENTENCE)
    if claim and successor_id is not None:
        template = "can't go with {other}; give one or the other"
        problem = Message("claim_and_successor", template, other=FieldName("successorId"))
        raise limits.invalid_field("claim", problem)
    if not claim and successor_id is None:
        template = "Merge into a new claim, or into one of the beliefs as {field}?"
        question = Message("merge_target_missing", template, field=FieldName("successorId"))
        raise ClarificationError(question, missing=["claim", "successorId"], options=ids)
    embedder = get_embedder()
    vectors = VECTORS.embed(embedder, [claim] if claim else [])
    with atomic(db):
        members = [get_active_belief(db, belief_id, now) for belief_id in ids]
        agreeing = conflicts.select_agreeing_beliefs(db, members, claim, now)
        draft = _merged_draft(db, members, agreeing, {**given, "claim": claim}, now)
        if claim:
            _check_one_scope(members, given)
            merged_id = drafts.insert_belief(db, draft, now)
            VECTORS.save(db, embedder, {merged_id: vectors[0]})
        else:
            merged_id = _merge_into_first(db, agreeing, draft, now)
        merged = get_belief(db, merged_id, now)
        for member in members:
            if member.id != merged_id:
                lineage.end_belief(db, member.id, "merged", now, merged_id)
                sharing.withhold_predecessor(db, member, merged)
    return compare_after_write(db, [merged], now)[0]


def _check_member_ids(belief_ids: Iterable[int], successor_id: int | None) -> list[int]:
    """The distinct ids of the beliefs to merge, the successor's first."""
    listed_ids = limits.batch(belief_ids, "beliefIds")
    if successor_id is not None:
        listed_ids = [successor_id, *listed_ids]
    checked_ids = [limits.integer(belief_id, "beliefIds") for belief_id in listed_ids]
    ids = list(dict.fromkeys(checked_ids))
    if len(ids) < 2:
        raise limits.invalid_field("beliefIds", "must name at least two different beliefs")
    return ids


def _merged_draft(
    db: sqlite3.Connection,
    members: Sequence[Belief],
    agreeing: Sequence[Belief],
    fields: Mapping[str, object],
    now: datetime,
) -> BeliefDraft:
    """The merged belief. Only the members that agree with it add trust, evidence and provenance."""
    sources = [member.source for member in agreeing or members]
    defaults: dict[str, object] = {
        "claim": members[0].claim,
        "source": min(sources, key=SOURCES.index),
        "certainty": max((member.certainty for member in agreeing), default=None),
    }
    draft = successor_draft(db, members, defaults | drafts.drop_none_values(fields), now)
    provenances = [member.provenance for member in agreeing]
    return draft._replace(
        evidence=sum(member.evidence for member in agreeing) or 1,
        provenance=join_provenances([*provenances, draft.provenance]),
    )


def _check_one_scope(members: Sequence[Belief], fields: Mapping[str, object]) -> None:
    names = sorted({member.scope or scopes.GLOBAL for member in members})
    if len(names) > 1 and fields.get("scope") is None:
        question = "The beliefs have different scopes. Which should the merged one have?"
        raise ClarificationError(question, missing=["scope"], options=names)


def _merge_into_first(
    db: sqlite3.Connection, members: Sequence[Belief], draft: BeliefDraft, now: datetime
) -> int:
    """Give the first member the merged values, and return its id. This verifies nothing."""
    merged_id = members[0].id
    verified_at = clock.to_ms(max(member.verified_at for member in members))
    names = ("source", "certainty", "evidence", "provenance", "scope")
    values = {name: getattr(draft, name) for name in names}
    values.update(draft.plain_values, private=draft.is_private)
    if draft.pinned_at and not members[0].pinned:
        values["pinned_at"] = clock.to_ms(draft.pinned_at)
    drafts.add_links(db, [(merged_id, draft)], now)
    # The scope may have changed. Writing `ended_at` fires the trigger that queues a comparison.
    update(db, "codex_beliefs", merged_id, **values, verified_at=verified_at, ended_at=None)
    if (draft.scope, draft.is_private) != (members[0].scope, members[0].private):
        earlier_ids = lineage.lineage_ids_up_to(db, merged_id)[:-1]
        sharing.make_private(db, earlier_ids)
        sharing.drop_rival_values(db, [merged_id])
    log.add_event(db, "absorbed", merged_id, now)
    return merged_id
