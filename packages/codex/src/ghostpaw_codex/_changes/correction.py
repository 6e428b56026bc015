"""Replacing a belief by a successor."""

import sqlite3
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Unpack

from ghostpaw_codex._changes import drafts, sharing
from ghostpaw_codex._changes.drafts import BeliefDraft, Details
from ghostpaw_codex._changes.write_result import Written, add_missing_files, compare_after_write
from ghostpaw_codex._entities.beliefs.belief import Belief, Category, plain_values_of
from ghostpaw_codex._entities.beliefs.cues import cues_of
from ghostpaw_codex._entities.beliefs.lineage import end_belief
from ghostpaw_codex._entities.beliefs.metrics import Source
from ghostpaw_codex._entities.beliefs.queries import (
    get_active_belief,
    get_belief,
)
from ghostpaw_codex._entities.pairs import decisions
from ghostpaw_codex._entities.ties.file_checks import transfer_imported_lines
from ghostpaw_codex._entities.ties.new_ties import ProjectLookup, inherit_ties
from ghostpaw_codex._entities.ties.tie import ties_of
from ghostpaw_codex._schema import VECTORS
from ghostpaw_codex._schema.personal_files import names_personal_file
from ghostpaw_core import clock, limits
from ghostpaw_core.embeddings import get_embedder
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import atomic


def correct_belief(
    db: sqlite3.Connection,
    belief_id: int,
    claim: str,
    *,
    source: Source | None = None,
    category: Category | None = None,
    certainty: float | None = None,
    provenance: str | None = None,
    scope: str | None = None,
    cues: Sequence[str] | None = None,
    files: Sequence[str] | None = None,
    private: bool | None = None,
    now: datetime | None = None,
) -> Belief:
    """Replace a belief by a successor, which is returned.

    The successor keeps the source, category, scope, cues and files unless given others, and the
    pin. Its certainty, evidence and provenance are its own. Unless `private` is given, it is
    private if the belief was, or if it turns into a preference.

    Raises:
        NotFoundError: No belief has that id.
        InvalidStateError: It was forgotten or superseded.
    """
    details = Details(
        source=source,
        category=category,
        certainty=certainty,
        provenance=provenance,
        scope=scope,
        cues=cues,
        files=files,
        private=private,
    )
    fields = {"claim": claim, **details}
    return _correct(db, belief_id, fields, clock.now(now), detect_same_claim=False).belief


def correct_and_compare(
    db: sqlite3.Connection,
    belief_id: int,
    claim: str,
    *,
    now: datetime | None = None,
    **details: Unpack[Details],
) -> Written:
    """Correct a belief as `revise_belief` does, and say what is near its successor.

    Unlike `correct_belief`, this makes no successor if nothing would change. If only details do,
    the successor keeps the certainty, the evidence, the provenance and the verdicts on its pairs.

    Raises:
        NotFoundError: No belief has that id.
        InvalidStateError: It was forgotten or superseded.
    """
    fields = {**details, "claim": claim}
    return _correct(db, belief_id, fields, clock.now(now), detect_same_claim=True)


def _correct(
    db: sqlite3.Connection,
    belief_id: int,
    fields: Mapping[str, object],
    now: datetime,
    *,
    detect_same_claim: bool,
) -> Written:
    claim = limits.text(fields["claim"], "claim", limits.SENTENCE)
    embedder = get_embedder()
    [vector] = VECTORS.embed(embedder, [claim])
    with atomic(db):
        old = get_active_belief(db, belief_id, now)
        draft = successor_draft(db, [old], fields, now)
        # Whitespace doesn't count, because a form sends its line ends as CR LF.
        is_same_claim = detect_same_claim and claim.split() == old.claim.split()
        if is_same_claim:
            draft = _inherit_evidence(old, draft, fields)
            if _changes_nothing(db, old, draft):
                return Written(old, new=False)
        successor_id = drafts.insert_belief(db, draft, now)
        VECTORS.save(db, embedder, {successor_id: vector})
        if is_same_claim and draft.source == old.source and draft.scope == old.scope:
            transfer_imported_lines(db, old.id, successor_id)
        end_belief(db, old.id, "corrected", now, successor_id)
        if is_same_claim:
            decisions.copy_decisions(db, old.id, successor_id)
        successor = get_belief(db, successor_id, now)
        sharing.withhold_predecessor(db, old, successor)
    [written] = compare_after_write(db, [successor], now)
    if fields.get("files"):
        return add_missing_files(written, draft)
    return written


def _inherit_evidence(old: Belief, draft: BeliefDraft, fields: Mapping[str, object]) -> BeliefDraft:
    """Keep the old evidence, and the certainty and provenance unless the caller changed them."""
    if fields.get("certainty") is None and draft.source == old.source:
        draft = draft._replace(certainty=old.certainty)
    return draft._replace(evidence=old.evidence, provenance=draft.provenance or old.provenance)


def _changes_nothing(db: sqlite3.Connection, old: Belief, draft: BeliefDraft) -> bool:
    return (
        (draft.source, draft.provenance, draft.scope) == (old.source, old.provenance, old.scope)
        and draft.is_private == old.private
        and draft.plain_values == plain_values_of(old)
        # Replies round to three digits, and a caller may send that value back.
        and round(draft.certainty, 3) == round(old.certainty, 3)
        and set(draft.cues) == set(cues_of(db, [old.id]))
        and {tie.path for tie in draft.ties} == {tie.path for tie in ties_of(db, [old.id])}
    )


def successor_draft(
    db: sqlite3.Connection,
    predecessors: Sequence[Belief],
    fields: Mapping[str, object],
    now: datetime,
) -> BeliefDraft:
    """A draft of `fields` that inherits what they leave out.

    It takes the first predecessor's source, scope and plain fields, and the cues and files of all.
    """
    first = predecessors[0]
    ids = [belief.id for belief in predecessors]
    overrides = drafts.drop_none_values(fields)
    inherited = {
        "source": first.source,
        "scope": first.scope or scopes.GLOBAL,
        **plain_values_of(first),
    }
    draft = drafts.check_draft(ProjectLookup(db), inherited | overrides)
    if "files" not in overrides:
        draft = draft._replace(ties=draft.ties + inherit_ties(db, ids, draft.claim, draft.scope))
    if "cues" not in overrides:
        draft = draft._replace(cues=cues_of(db, ids))
    if any(belief.pinned for belief in predecessors):
        draft = draft._replace(pinned_at=now)
    if draft.private is None:
        draft = draft._replace(private=_is_successor_private(predecessors, draft))
    return draft


def _is_successor_private(predecessors: Sequence[Belief], draft: BeliefDraft) -> bool:
    """What was shared stays so, unless the successor gives a new reason to be private."""
    if any(belief.private for belief in predecessors):
        return True
    was_preference = any(belief.category == "preference" for belief in predecessors)
    if draft.plain_values["category"] == "preference" and not was_preference:
        return True
    is_new_provenance = draft.provenance != predecessors[0].provenance
    return is_new_provenance and names_personal_file(draft.provenance)
