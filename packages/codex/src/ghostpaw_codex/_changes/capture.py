"""Remembering new beliefs."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Unpack

from ghostpaw_codex._changes import drafts, sharing
from ghostpaw_codex._changes.correction import replace_claim
from ghostpaw_codex._changes.drafts import BeliefDraft, Details, NewBelief, PreparedRow
from ghostpaw_codex._changes.write_result import Written, add_missing_files, compare_after_write
from ghostpaw_codex._entities.beliefs.belief import Belief, Category
from ghostpaw_codex._entities.beliefs.metrics import Source
from ghostpaw_codex._entities.beliefs.queries import (
    find_held_id_by_claim,
    find_id_by_claim,
    get_belief,
    get_beliefs,
)
from ghostpaw_codex._entities.ties.file_checks import release_outdated_lines
from ghostpaw_codex._entities.ties.new_ties import ProjectLookup
from ghostpaw_codex._schema import VECTORS
from ghostpaw_core import clock, limits
from ghostpaw_core.embeddings import get_embedder
from ghostpaw_core.messages import FieldName, Message
from ghostpaw_core.storage import atomic


def remember(
    db: sqlite3.Connection,
    claim: str,
    *,
    source: Source = "explicit",
    category: Category | None = None,
    certainty: float | None = None,
    provenance: str | None = None,
    scope: str | None = None,
    cues: Sequence[str] | None = None,
    files: Sequence[str] | None = None,
    before: str | Sequence[str] | None = None,
    strict: bool | None = None,
    private: bool | None = None,
    replaces: int | None = None,
    now: datetime | None = None,
) -> Belief:
    """Store a belief, even if the same claim is held. Without a certainty, it has its source's.

    `cues` are up to 8 phrases for when it matters, such as "adding a dependency", and are searched
    with the claim. `files` are up to 20 paths in its project that it is about; a file that the
    provenance names counts too. The belief is flagged when one of them changes.

    `before` makes it a guard for one or several shell commands, such as "npm install". It stops
    each once in a conversation, or if it is `strict`, asks the person each time.

    A `private` belief reaches no team. Unless that is given, a preference is private, and so is a
    belief whose provenance names a `*.local.md` file or a client's own memory.

    It succeeds the belief that it `replaces`, as with `correct_belief`: what isn't given, apart
    from the source, is taken from that one. If another belief has the claim, that is the successor.
    Otherwise the category is "fact" unless given.

    Raises:
        InvalidInputError: A path leads out of the project.
        NotFoundError: No belief has the id `replaces`.
        InvalidStateError: That belief was forgotten or superseded.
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
    fields = drafts.drop_none_values(details) | {"claim": claim}
    if replaces is not None:
        return _replace(db, replaces, fields, clock.now(now)).belief
    draft = drafts.check_draft(ProjectLookup(db), fields)
    return _store(db, [draft], clock.now(now))[0].belief


def remember_many(
    db: sqlite3.Connection,
    beliefs: Iterable[NewBelief],
    *,
    scope: str | None = None,
    now: datetime | None = None,
) -> list[Belief]:
    """Store up to 1,000 beliefs, all or none. `scope` is for the entries that name none.

    Raises:
        InvalidInputError: An entry is invalid. The message gives its position.
    """
    checked = drafts.check_batch(db, beliefs, {"scope": scope})
    return [written.belief for written in _store(db, checked, clock.now(now))]


def remember_and_compare(
    db: sqlite3.Connection,
    beliefs: str | Iterable[NewBelief],
    *,
    replaces: int | None = None,
    now: datetime | None = None,
    **defaults: Unpack[Details],
) -> list[Written]:
    """Store one claim or up to 1,000 entries, as `remember_belief` does, and say what is near each.

    A claim that is held already isn't stored again; its belief only gains cues, files and guards.
    That belief is never shared by this, and it is made private if the caller asks for that.
    One claim may name the belief that it `replaces`, as in `remember`.

    Raises:
        InvalidInputError: An entry is invalid. The message gives its position.
        NotFoundError: No belief has the id `replaces`.
        InvalidStateError: That belief was forgotten or superseded.
    """
    if isinstance(beliefs, str):
        fields = drafts.drop_none_values(defaults) | {"claim": beliefs}
        if replaces is not None:
            return [_replace(db, replaces, fields, clock.now(now))]
        checked = [drafts.check_draft(ProjectLookup(db), fields)]
    elif replaces is not None:
        template = "can't go with {other}; give one claim"
        problem = Message("replaces_and_batch", template, other=FieldName("beliefs"))
        raise limits.invalid_field("replaces", problem)
    else:
        checked = drafts.check_batch(db, beliefs, defaults)
    written = _store(db, checked, clock.now(now), skip_existing=True)
    return [
        add_missing_files(result, draft) for result, draft in zip(written, checked, strict=True)
    ]


def _replace(
    db: sqlite3.Connection, old_id: int, fields: Mapping[str, object], now: datetime
) -> Written:
    limits.integer(old_id, "replaces")
    return replace_claim(db, old_id, {"source": "explicit", **fields}, now, reuse_held=True)


def _store(
    db: sqlite3.Connection,
    batch: Sequence[BeliefDraft],
    now: datetime,
    *,
    skip_existing: bool = False,
) -> list[Written]:
    """Store the drafts in one transaction, and then find what is near each."""
    embedder = get_embedder()
    vectors = VECTORS.embed(embedder, [draft.claim for draft in batch])
    prepared = [drafts.prepare_row(draft, now) for draft in batch]
    with atomic(db):
        new_indexes = list(range(len(batch)))
        if skip_existing:
            new_indexes = _indexes_of_new_claims(db, prepared)
        new_ids = drafts.insert_beliefs(db, [prepared[index] for index in new_indexes])
        id_by_index = dict(zip(new_indexes, new_ids, strict=True))
        VECTORS.save(db, embedder, {id_by_index[index]: vectors[index] for index in new_indexes})
        drafts.record_branches(db, ((id_by_index[new], batch[new]) for new in new_indexes), now)

        repeats = []
        for index, draft in enumerate(batch):
            if index not in id_by_index:
                id_by_index[index] = _find_repeated_id(db, draft) or 0
                repeats.append((id_by_index[index], draft))
        _add_to_existing_beliefs(db, repeats, now)
        beliefs = get_beliefs(db, id_by_index.values(), now)

    results = [Written(beliefs[id_by_index[index]], new=False) for index in range(len(batch))]
    compared = compare_after_write(db, [beliefs[belief_id] for belief_id in new_ids], now)
    for index, written in zip(new_indexes, compared, strict=True):
        results[index] = written
    return results


def _find_repeated_id(db: sqlite3.Connection, draft: BeliefDraft) -> int | None:
    belief_id = find_id_by_claim(db, draft.claim, draft.scope)
    # The user's word holds on every branch, which a belief that one has replaced doesn't.
    if belief_id or draft.source == "explicit":
        return belief_id
    return find_held_id_by_claim(db, draft.claim, draft.scope)


def _add_to_existing_beliefs(
    db: sqlite3.Connection, repeats: Sequence[tuple[int, BeliefDraft]], now: datetime
) -> None:
    """Give each belief the links of the draft that repeats its claim, and its branch."""
    for belief_id, draft in repeats:
        belief = get_belief(db, belief_id, now)
        if belief.reads_now or belief.has_left_file:
            release_outdated_lines(db, belief_id, belief.claim, belief.scope)
        if draft.is_private and _must_become_private(belief, draft):
            sharing.unshare_belief(db, belief_id, now=now)
        drafts.record_repeat(db, belief, draft, now)
    drafts.add_links(db, repeats, now)


def _must_become_private(belief: Belief, private_draft: BeliefDraft) -> bool:
    """Whether the writer asked for that, or else the belief would publish what the draft adds."""
    if private_draft.private:
        return True
    # A preference that isn't private was shared on purpose.
    adds_something = bool(private_draft.cues or private_draft.ties or private_draft.guards)
    return adds_something and belief.category != "preference"


def _indexes_of_new_claims(db: sqlite3.Connection, prepared: Sequence[PreparedRow]) -> list[int]:
    """The positions of the claims that neither the file nor an earlier entry holds."""
    first_index: dict[tuple[str, str | None], int] = {}
    for index, (draft, claim_key, _) in enumerate(prepared):
        repeats_global_entry = (claim_key, None) in first_index
        if not repeats_global_entry and not _find_repeated_id(db, draft):
            first_index.setdefault((claim_key, draft.scope), index)
    return list(first_index.values())
