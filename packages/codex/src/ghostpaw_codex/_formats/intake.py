"""Storing the claims of an imported file."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from ghostpaw_codex._changes import drafts
from ghostpaw_codex._changes.drafts import BeliefDraft, PreparedRow
from ghostpaw_codex._entities.beliefs import lineage
from ghostpaw_codex._entities.ties.new_ties import ProjectLookup
from ghostpaw_codex._entities.ties.project_files import stored_path
from ghostpaw_codex._entities.ties.tie import Tie, add_ties
from ghostpaw_codex._formats.pair_report import (
    report_new_pairs,
)
from ghostpaw_codex._formats.reimport import Reimport
from ghostpaw_core import limits
from ghostpaw_core.storage import among, json_list, rows
from ghostpaw_core.storage.failures import translate_sqlite_error
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.transfer import ImportJob

_WHY_SKIPPED = (
    "Already held.",
    "Was held, and has been forgotten since.",
    "Was held, and has been superseded since.",
)


class ImportedClaim(NamedTuple):
    """A belief as a file gives it, whose draft has its scope as given.

    `marks` are those of its lines, in a file that people go on editing.
    """

    line: int
    draft: BeliefDraft
    marks: str | None = None
    expired_at: datetime | None = None


class _Held(NamedTuple):
    """`state` is a position in `_WHY_SKIPPED`."""

    state: int
    id: int


def check_claim(job: ImportJob, line: int, text: object, **given: object) -> ImportedClaim:
    """Check a claim and the other arguments of `remember`."""
    with job.at(line):
        return ImportedClaim(
            line, drafts.check_fields({"claim": text, "scope": job.scope, **given})
        )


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
        raise limits.invalid("update", "needs the file's path, by which its beliefs are known")
    with _rehearsed(job) as run:
        projects, edits = ProjectLookup(run.db), None
        placed = [
            claim.draft._replace(scope=projects.stored_scope(claim.draft.scope)) for claim in claims
        ]
        insertions = [drafts.prepare_row(draft, job.now) for draft in job.track("Checking", placed)]
        if follows_edits and job.source.path:
            scope = projects.stored_scope(job.scope)
            path = stored_path(job.source.path, projects.folder(scope))
            said = {
                each.claim_key: (c.line, c.draft.claim)
                for c, each in zip(claims, insertions, strict=True)
            }
            edits = Reimport(run, scope, path, said)
        with run.writing():
            lines = _add(run, claims, insertions, edits)
            if run.dry_run:
                report_new_pairs(run, lines)
        if not run.dry_run:
            report_new_pairs(run, lines)


@contextmanager
def _rehearsed(job: ImportJob) -> Iterator[ImportJob]:
    """A dry run embeds before it rolls back, so it works on a copy and locks no writer out."""
    if not job.dry_run or job.db.in_transaction:
        yield job
        return
    with closing(sqlite3.connect("")) as copy:
        try:
            job.db.backup(copy)
        except sqlite3.Error as error:
            raise translate_sqlite_error(error) from error
        yield replace(job, db=copy)


def _add(
    job: ImportJob,
    claims: Sequence[ImportedClaim],
    insertions: Sequence[PreparedRow],
    edits: Reimport | None,
) -> dict[int, int]:
    """Returns the line of each new belief that is active."""
    held = _held(job.db, insertions)
    fresh: dict[tuple[str, str | None], tuple[ImportedClaim, PreparedRow]] = {}
    kept: dict[int, ImportedClaim] = {}
    for claim, insertion in zip(claims, insertions, strict=True):
        places = [(insertion.claim_key, scope) for scope in (insertion.draft.scope, None)]
        found = min((held[place] for place in places if place in held), default=None)
        if twin := next((fresh[place] for place in places if place in fresh), None):
            job.skip(claim.line, f"A duplicate of line {twin[0].line}.")
        elif found is None:
            fresh[places[0]] = claim, insertion
        else:
            job.skip(claim.line, _WHY_SKIPPED[found.state])
            if not found.state and claim.expired_at:
                lineage.end_belief(job.db, found.id, "forgotten", job.now, None)
                job.updated["forgotten"] += 1
            elif not found.state:
                kept.setdefault(found.id, claim)
    ids = drafts.insert_beliefs(job.db, [insertion for _, insertion in fresh.values()])
    added = dict(zip(ids, (claim for claim, _ in fresh.values()), strict=True))
    for key, claim in added.items():
        job.add(claim.line, "belief", key)
        if claim.expired_at:
            lineage.end_belief(job.db, key, "forgotten", claim.expired_at, None)
    job.progress("Writing", len(claims), len(claims))
    if edits:
        own = added | {key: claim for key, claim in kept.items() if edits.may_tie(key)}
        tied = ((key, Tie(edits.path, c.line, c.marks)) for key, c in own.items() if c.marks)
        add_ties(job.db, tied, renew=True)
        said = (kept | added).items()
        edits.apply(
            {key: c.line for key, c in said},
            {key: c.draft.plain_values["category"] for key, c in said},
        )
    return {key: claim.line for key, claim in added.items() if not claim.expired_at}


def _held(
    db: sqlite3.Connection, insertions: Sequence[PreparedRow]
) -> dict[tuple[str, str | None], _Held]:
    """By key and scope, an active belief before an ended one. A line that left may come back."""
    sql = f"""SELECT claim_key, scope, (ended_at IS NOT NULL) + (superseded_by IS NOT NULL), id
        FROM codex_beliefs b WHERE claim_key {among()} AND (ended_at IS NULL OR NOT EXISTS (
            SELECT 1 FROM codex_ties WHERE belief_id = b.id AND line IS NOT NULL AND marks IS NULL))
        ORDER BY 3 DESC, id DESC"""
    found = rows(db, sql, (json_list(each.claim_key for each in insertions),))
    return {(key, scope): _Held(state, belief_id) for key, scope, state, belief_id in found}
