"""Replacing a belief by a successor."""

import sqlite3
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Unpack

from ghostpaw_codex._changes import drafts, revision, sharing
from ghostpaw_codex._changes.details import edit_details, edit_guards
from ghostpaw_codex._changes.drafts import BeliefDraft, Details
from ghostpaw_codex._changes.write_result import Written, add_missing_files, compare_after_write
from ghostpaw_codex._entities.beliefs.belief import Belief, Category, plain_values_of
from ghostpaw_codex._entities.beliefs.cues import inherit_cues
from ghostpaw_codex._entities.beliefs.lineage import end_belief
from ghostpaw_codex._entities.beliefs.metrics import Source
from ghostpaw_codex._entities.beliefs.queries import (
    find_id_by_claim,
    get_active_belief,
    get_belief,
    latest_version_ids,
)
from ghostpaw_codex._entities.branches import find_working_branch, record_branch
from ghostpaw_codex._entities.guards.writing import draft_guards, inherit_guards
from ghostpaw_codex._entities.statements.file_patterns import LABEL_START, find_label
from ghostpaw_codex._entities.ties.new_ties import ProjectLookup, inherit_ties
from ghostpaw_codex._schema import VECTORS
from ghostpaw_codex._schema.claim_context import BEFORE_LINE
from ghostpaw_codex._schema.personal_files import names_personal_file
from ghostpaw_core import clock, limits
from ghostpaw_core.embeddings import get_embedder
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import atomic


def correct_belief(
    db: sqlite3.Connection,
    belief_id: int,
    claim: str | None = None,
    *,
    source: Source | None = None,
    category: Category | None = None,
    certainty: float | None = None,
    provenance: str | None = None,
    scope: str | None = None,
    cues: Sequence[str] | None = None,
    files: Sequence[str] | None = None,
    before: str | Sequence[str] | None = None,
    strict: bool | None = None,
    private: bool | None = None,
    now: datetime | None = None,
) -> Belief:
    """Replace a belief by a successor, which is returned.

    The successor keeps the source, category, scope, cues and files unless given others, and the
    pin. Its certainty, evidence and provenance are its own. Unless `private` is given, it is
    private if the belief was, or if it turns into a preference.

    It keeps the guards too, unless `before` names others. An empty list removes them.

    Without a claim, or with the same one, the belief itself gets the details, and is returned.
    That doesn't verify it, and counts as no mistake.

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
        before=before,
        strict=strict,
        private=private,
    )
    return correct_and_compare(db, belief_id, claim, now=now, **details).belief


def correct_and_compare(
    db: sqlite3.Connection,
    belief_id: int,
    claim: str | None = None,
    *,
    now: datetime | None = None,
    **details: Unpack[Details],
) -> Written:
    """Do what `correct_belief` does, and say what is near the result.

    The result isn't `new` if nothing has changed.

    Raises:
        NotFoundError: No belief has that id.
        InvalidStateError: It was forgotten or superseded.
    """
    now = clock.now(now)
    old = get_belief(db, belief_id, now)
    is_same_claim = claim is None or claim == old.current_claim
    is_about_guards = drafts.drop_none_values(details).keys() <= {"before", "strict"}
    if old.replaced_on_branch and is_same_claim and is_about_guards:
        return Written(old, new=edit_guards(db, old.id, details, now))
    if claim is None:
        claim = old.current_claim
    elif details.get("files") is None:
        claim = _keep_file_patterns(old, limits.text(claim, "claim", limits.SENTENCE))
    return replace_claim(db, belief_id, {**details, "claim": claim}, now)


def _keep_file_patterns(old: Belief, claim: str) -> str:
    """A rule for some files mustn't turn into one for all by being reworded."""
    label = find_label(old.current_claim, old.provenance)
    if not label or claim.startswith(LABEL_START):
        return claim
    return label + BEFORE_LINE + claim


def replace_claim(
    db: sqlite3.Connection,
    belief_id: int,
    fields: Mapping[str, object],
    now: datetime,
    *,
    reuse_held: bool = False,
) -> Written:
    """With `reuse_held`, another belief that has the new claim becomes the successor."""
    claim = limits.text(fields["claim"], "claim", limits.SENTENCE)
    embedder = get_embedder()
    [vector] = VECTORS.embed(embedder, [claim])
    with atomic(db):
        named = get_belief(db, belief_id, now)
        predecessors = _list_predecessors(db, named, claim, now)
        draft = successor_draft(db, predecessors, fields, now)
        old = _choose_ended_version(db, predecessors, draft)
        held_id = find_id_by_claim(db, claim, draft.scope) if reuse_held else None
        if held_id and held_id != old.id:
            result_id = held_id
            held = get_belief(db, held_id, now)
            draft = _prepare_held_successor(db, old, held, fields, now)
        # Whitespace doesn't count, because a form sends its line ends as CR LF.
        elif claim.split() == old.current_claim.split():
            result_id = old.id
            is_edited = edit_details(db, old, draft, fields, now)
            if old.id != named.id:
                # The other branch's version has been found to hold here too.
                record_branch(db, [old.id], old.scope, now)
            elif not is_edited:
                return Written(old, new=False)
        else:
            result_id = drafts.insert_belief(db, draft, now)
            VECTORS.save(db, embedder, {result_id: vector})
        result = get_belief(db, result_id, now)
        if result.id != old.id:
            end_belief(db, old.id, "corrected", now, result.id)
            sharing.withhold_predecessor(db, old, result)
    [written] = compare_after_write(db, [result], now)
    if fields.get("files"):
        return add_missing_files(written, draft)
    return written


def _list_predecessors(
    db: sqlite3.Connection, named: Belief, claim: str, now: datetime
) -> list[Belief]:
    """The named belief and, if another branch has replaced it, that branch's version."""
    if not named.replaced_on_branch or claim.split() == named.current_claim.split():
        return [get_active_belief(db, named.id, now)]
    latest_id = latest_version_ids(db, [named.id])[named.id]
    return [named, get_active_belief(db, latest_id, now)]


def _choose_ended_version(
    db: sqlite3.Connection, predecessors: Sequence[Belief], draft: BeliefDraft
) -> Belief:
    """The latest, as each branch finds its own version among a branch's belief's earlier ones.

    What is found on a main branch has no such versions, so the other branch's belief stays.
    """
    named, latest = predecessors[0], predecessors[-1]
    if named is latest or draft.source == "explicit" or draft.claim.split() == latest.claim.split():
        return latest
    if find_working_branch(db, draft.scope):
        return latest
    return named


def _prepare_held_successor(
    db: sqlite3.Connection, old: Belief, held: Belief, fields: Mapping[str, object], now: datetime
) -> BeliefDraft:
    """Give a held belief the pin, cues and files that a new successor would have had.

    This never shares it. It becomes private where the new successor would have been.
    """
    draft = successor_draft(db, [old], {**fields, "scope": held.scope or scopes.GLOBAL}, now)
    revision.pass_pin(db, old, held, now)
    if draft.is_private:
        sharing.unshare_belief(db, held.id, now=now)
    drafts.add_links(db, [(held.id, draft)], now)
    drafts.record_repeat(db, held, draft, now)
    return draft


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
    guards = draft_guards(overrides, inherited=inherit_guards(db, ids))
    # That may be meant for the inherited guards, which `check_draft` doesn't know.
    overrides.pop("strict", None)
    draft = drafts.check_draft(ProjectLookup(db), inherited | overrides)._replace(guards=guards)
    if "files" not in overrides:
        draft = draft._replace(ties=draft.ties + inherit_ties(db, ids, draft.claim, draft.scope))
    if "cues" not in overrides:
        draft = draft._replace(cues=inherit_cues(db, ids))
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
