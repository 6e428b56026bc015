"""Storing the claims of an imported file."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from ghostpaw_codex._changes import drafts, sharing
from ghostpaw_codex._changes.drafts import BeliefDraft, PreparedRow
from ghostpaw_codex._entities.beliefs import lineage
from ghostpaw_codex._entities.guards.writing import without_consent
from ghostpaw_codex._entities.ties.new_ties import ProjectLookup
from ghostpaw_codex._entities.ties.project_files import stored_path
from ghostpaw_codex._entities.ties.tie import Tie, add_ties
from ghostpaw_codex._formats.pair_report import (
    report_new_pairs,
)
from ghostpaw_codex._formats.reimport import FileLine, Reimport
from ghostpaw_codex._formats.shorter_claims import find_shorter_claims
from ghostpaw_codex._schema.missing_headings import rewrite_claims
from ghostpaw_codex._schema.personal_files import is_personal_file
from ghostpaw_core import limits
from ghostpaw_core.storage import fetch_rows, in_json_list, json_list
from ghostpaw_core.storage.copies import scratch_copy
from ghostpaw_core.storage.transactions import after_commit
from ghostpaw_core.text import clip, format_count, one_line
from ghostpaw_core.transfer import ImportJob

# A claim's key and its scope.
_ScopedKey = tuple[str, str | None]

# By the state of the belief that has the claim: active, forgotten or superseded.
_SKIP_REASONS = (
    "Already held.",
    "Was held, and has been forgotten since.",
    "Was held, and has been superseded since.",
)
_ACTIVE = 0


class ImportedClaim(NamedTuple):
    """A belief read from a file. Its draft's scope isn't resolved yet.

    `marks` identify its lines, if the file is one that people go on editing.
    """

    line: int
    draft: BeliefDraft
    marks: str | None = None
    expired_at: datetime | None = None


class _ExistingBelief(NamedTuple):
    """`state` is a position in `_SKIP_REASONS`."""

    state: int
    id: int


def check_claim(job: ImportJob, line: int, text: object, **details: object) -> ImportedClaim:
    """Check a claim and the other arguments of `remember`."""
    with job.at_line(line):
        draft = drafts.check_fields({"claim": text, "scope": job.scope, **details})
    return ImportedClaim(line, draft._replace(guards=without_consent(draft.guards)))


def file_provenance(job: ImportJob, *places: str) -> str:
    """The file's name, and the place in it."""
    return clip(one_line(" > ".join((job.source.name, *places))), limits.SENTENCE)


def store_claims(
    job: ImportJob, claims: Sequence[ImportedClaim], *, follows_edits: bool = False
) -> None:
    """Add the claims that were never held, in one transaction. They are embedded after it.

    With `follows_edits`, the beliefs are tied to the file, and what has left it is reported.
    """
    if job.update and not job.source.path:
        raise limits.invalid_field(
            "update", "needs the file's path, by which its beliefs are known"
        )
    if is_personal_source(job):
        claims = [_private_unless_marked(claim) for claim in claims]
    job.queue_write(lambda: _store_checked_claims(job, claims, follows_edits))


def _store_checked_claims(
    job: ImportJob, claims: Sequence[ImportedClaim], follows_edits: bool
) -> None:
    with _copy_for_dry_run(job) as run:
        projects = ProjectLookup(run.db)
        scoped_drafts = [
            claim.draft._replace(scope=projects.stored_scope(claim.draft.scope)) for claim in claims
        ]
        prepared = [
            drafts.prepare_row(draft, job.now)
            for draft in job.with_progress("Checking", scoped_drafts)
        ]
        reimport = None
        whole_claims = {}
        if follows_edits:
            scope = projects.stored_scope(job.scope)
            path = None
            if job.source.path:
                path = stored_path(job.source.path, projects.folder(scope))
            file_lines = {
                row.claim_key: FileLine(claim.line, claim.draft.claim, claim.draft.provenance)
                for claim, row in zip(claims, prepared, strict=True)
            }
            texts = {key: line.claim for key, line in file_lines.items()}
            whole_claims = find_shorter_claims(run.db, scope, job.source.name, path, texts)
            if path:
                reimport = Reimport(run, scope, path, file_lines, whole_claims)
        with run.transaction():
            rewrite_claims(run.db, whole_claims)
            lines = _write_claims(run, claims, prepared, reimport)
            if run.dry_run:
                report_new_pairs(run, lines)
        if run.dry_run:
            return
        if run.shares_transaction:
            after_commit(run.db, lambda: report_new_pairs(run, lines))
        else:
            report_new_pairs(run, lines)


def is_personal_source(job: ImportJob) -> bool:
    file = job.source.path
    if not file:
        return False
    return is_personal_file(str(file.absolute())) or is_personal_file(str(file.resolve()))


def _private_unless_marked(claim: ImportedClaim) -> ImportedClaim:
    if claim.draft.private is not None:
        return claim
    return claim._replace(draft=claim.draft._replace(private=True))


@contextmanager
def _copy_for_dry_run(job: ImportJob) -> Iterator[ImportJob]:
    """A dry run embeds before it rolls back, so it works on a copy and locks no writer out."""
    if not job.dry_run or job.db.in_transaction:
        yield job
        return
    with scratch_copy(job.db) as copy:
        yield replace(job, db=copy)


def _write_claims(
    job: ImportJob,
    claims: Sequence[ImportedClaim],
    prepared: Sequence[PreparedRow],
    reimport: Reimport | None,
) -> dict[int, int]:
    """Write the file's claims, and return the line of each new active belief by its id."""
    outdated_keys = reimport.outdated_keys if reimport else set()
    new_claims, matched = _match_existing_beliefs(job, claims, prepared, outdated_keys)
    ids = drafts.insert_beliefs(job.db, [row for _, row in new_claims])
    added = {}
    for belief_id, (claim, _) in zip(ids, new_claims, strict=True):
        added[belief_id] = claim
        job.add(claim.line, "belief", belief_id)
        if claim.expired_at:
            lineage.end_belief(job.db, belief_id, "forgotten", claim.expired_at, None)
    job.progress("Writing", len(claims), len(claims))
    if reimport:
        _follow_edits(job, reimport, added, matched)
    _report_private_claims(job, new_claims)
    return {belief_id: claim.line for belief_id, claim in added.items() if not claim.expired_at}


def _report_private_claims(
    job: ImportJob, new_claims: Sequence[tuple[ImportedClaim, PreparedRow]]
) -> None:
    """Say how many of the new beliefs their project's team won't get."""
    scopes_with_team = sharing.scopes_with_team(job.db)
    lines = [
        claim.line
        for claim, row in new_claims
        if row.draft.scope in scopes_with_team and row.draft.is_private
    ]
    if lines:
        count = format_count(len(lines), "belief")
        job.warn(lines[0], "private", f"Private, and kept from the team until shared: {count}.")


def _match_existing_beliefs(
    job: ImportJob,
    claims: Sequence[ImportedClaim],
    prepared: Sequence[PreparedRow],
    outdated_keys: set[str],
) -> tuple[list[tuple[ImportedClaim, PreparedRow]], dict[int, ImportedClaim]]:
    """Skip the claims that are held or repeated, and forget the held ones that have expired.

    Returns the new claims, and by belief id those that an active belief already has.
    """
    existing = _find_existing_beliefs(job.db, prepared)
    new_claims: dict[_ScopedKey, tuple[ImportedClaim, PreparedRow]] = {}
    matched: dict[int, ImportedClaim] = {}
    for claim, row in zip(claims, prepared, strict=True):
        own_key = (row.claim_key, row.draft.scope)
        global_key = (row.claim_key, None)
        earlier_entry = new_claims.get(own_key) or new_claims.get(global_key)
        if earlier_entry:
            earlier_claim, _ = earlier_entry
            job.skip(claim.line, f"A duplicate of line {earlier_claim.line}.")
            continue
        candidates = [existing[key] for key in (own_key, global_key) if key in existing]
        if not candidates and row.claim_key in outdated_keys:
            job.skip(claim.line, "The main branch or a newer checkout has dropped this line.")
            continue
        if not candidates:
            new_claims[own_key] = (claim, row)
            continue
        belief = min(candidates)
        job.skip(claim.line, _SKIP_REASONS[belief.state])
        if belief.state != _ACTIVE:
            continue
        if claim.expired_at:
            lineage.end_belief(job.db, belief.id, "forgotten", job.now, None)
            job.updated["forgotten"] += 1
        else:
            matched.setdefault(belief.id, claim)
    return list(new_claims.values()), matched


def _follow_edits(
    job: ImportJob,
    reimport: Reimport,
    added: dict[int, ImportedClaim],
    matched: dict[int, ImportedClaim],
) -> None:
    """Tie the beliefs to their lines, and deal with those whose lines have left the file."""
    ties = []
    for belief_id, claim in (added | matched).items():
        if claim.marks and (belief_id in added or reimport.may_tie(belief_id)):
            ties.append((belief_id, Tie(reimport.path, claim.line, claim.marks)))
    add_ties(job.db, ties, renew=True)

    lines = {}
    categories = {}
    for belief_id, claim in (matched | added).items():
        lines[belief_id] = claim.line
        categories[belief_id] = claim.draft.plain_values["category"]
    reimport.apply(lines, categories)


def _find_existing_beliefs(
    db: sqlite3.Connection, prepared: Sequence[PreparedRow]
) -> dict[_ScopedKey, _ExistingBelief]:
    """The beliefs that have these claims, preferring an active one to an ended one.

    A belief that ended because its line left a file is ignored, so that the line can come back.
    """
    sql = f"""SELECT claim_key, scope, (ended_at IS NOT NULL) + (superseded_by IS NOT NULL), id
        FROM codex_beliefs b WHERE claim_key {in_json_list()} AND (ended_at IS NULL OR NOT EXISTS (
            SELECT 1 FROM codex_ties WHERE belief_id = b.id AND line IS NOT NULL AND marks IS NULL))
        ORDER BY 3 DESC, id DESC"""
    claim_keys = json_list(row.claim_key for row in prepared)
    existing = {}
    # The preferred belief comes last, and overwrites the others.
    for claim_key, scope, state, belief_id in fetch_rows(db, sql, (claim_keys,)):
        existing[claim_key, scope] = _ExistingBelief(state, belief_id)
    return existing
