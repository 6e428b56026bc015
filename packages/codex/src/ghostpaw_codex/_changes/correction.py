"""Replacing a belief by a successor."""

import sqlite3
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Unpack

from ghostpaw_codex._changes import drafts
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
    now: datetime | None = None,
) -> Belief:
    """Replace a belief by a successor, which is returned.

    The successor keeps the source, category, scope, cues and files unless given others, and the
    pin. Its certainty, evidence and provenance are its own.

    Raises:
        NotFoundError: No belief has that id.
        InvalidStateError: It was forgotten or superseded.
    """
    given: dict[str, object] = {"claim": claim, "source": source, "category": category}
    given |= {"certainty": certainty, "provenance": provenance, "scope": scope}
    given |= {"cues": cues, "files": files}
    return _correct(db, belief_id, given, clock.now(now), may_keep=False).belief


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
    return _correct(db, belief_id, {**details, "claim": claim}, clock.now(now), may_keep=True)


def _correct(
    db: sqlite3.Connection,
    belief_id: int,
    given: Mapping[str, object],
    now: datetime,
    *,
    may_keep: bool,
) -> Written:
    claim, embedder = limits.text(given["claim"], "claim", limits.SENTENCE), get_embedder()
    [vector] = VECTORS.embed(embedder, [claim])
    with atomic(db):
        old = get_active_belief(db, belief_id, now)
        draft = successor_draft(db, [old], given, now)
        # A form sends its line ends as CR LF.
        if is_same := may_keep and claim.split() == old.claim.split():
            draft = _with_the_record_of(old, draft, given)
            if _changes_nothing(db, old, draft):
                return Written(old, new=False)
        key = drafts.insert_belief(db, draft, now)
        VECTORS.save(db, embedder, {key: vector})
        if is_same and (draft.source, draft.scope) == (old.source, old.scope):
            transfer_imported_lines(db, old.id, key)
        end_belief(db, old.id, "corrected", now, key)
        if is_same:
            decisions.copy_decisions(db, old.id, key)
        successor = get_belief(db, key, now)
    [written] = compare_after_write(db, [successor], now)
    return add_missing_files(written, draft) if given.get("files") else written


def _with_the_record_of(
    old: Belief, draft: BeliefDraft, given: Mapping[str, object]
) -> BeliefDraft:
    has_own_certainty = given.get("certainty") is not None or draft.source != old.source
    return draft._replace(
        certainty=draft.certainty if has_own_certainty else old.certainty,
        evidence=old.evidence,
        provenance=draft.provenance or old.provenance,
    )


def _changes_nothing(db: sqlite3.Connection, old: Belief, draft: BeliefDraft) -> bool:
    return (
        (draft.source, draft.provenance, draft.scope) == (old.source, old.provenance, old.scope)
        and draft.plain_values == plain_values_of(old)
        # Replies give three digits.
        and round(draft.certainty, 3) == round(old.certainty, 3)
        and {*draft.cues} == {*cues_of(db, [old.id])}
        and {tie.path for tie in draft.ties} == {tie.path for tie in ties_of(db, [old.id])}
    )


def successor_draft(
    db: sqlite3.Connection, earlier: Sequence[Belief], given: Mapping[str, object], now: datetime
) -> BeliefDraft:
    """What is given; else the first's source, scope and plain fields, and all cues and files."""
    first = earlier[0]
    ids = [belief.id for belief in earlier]
    own = drafts.drop_none_values(given)
    kept = {"source": first.source, "scope": first.scope or scopes.GLOBAL, **plain_values_of(first)}
    draft = drafts.check_draft(ProjectLookup(db), kept | own)
    inherited = () if "files" in own else inherit_ties(db, ids, draft.claim, draft.scope)
    return draft._replace(
        cues=draft.cues if "cues" in own else cues_of(db, ids),
        ties=draft.ties + inherited,
        pinned_at=now if any(each.pinned for each in earlier) else None,
    )
