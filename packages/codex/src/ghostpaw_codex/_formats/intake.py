"""Storing the claims of a file, and reporting the duplicates and conflicts among them."""

import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from ghostpaw_codex._beliefs import ties
from ghostpaw_codex._beliefs.project_files import stored_path
from ghostpaw_codex._beliefs.records import get_beliefs
from ghostpaw_codex._beliefs.ties import Projects, Tie
from ghostpaw_codex._changes import capture, drafts, revision
from ghostpaw_codex._changes.drafts import Draft, Insertion
from ghostpaw_codex._compare import conflicts
from ghostpaw_codex._formats.edits import Edits
from ghostpaw_codex._schema import VECTORS
from ghostpaw_core import clock, limits
from ghostpaw_core.embeddings import get_embedder
from ghostpaw_core.errors import ConflictError, InvalidInputError, StorageError
from ghostpaw_core.storage import among, column, json_list, rows
from ghostpaw_core.storage.failures import translate_sqlite_error
from ghostpaw_core.text import clip, format_count, one_line
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_core.transfer import ImportJob, Progress
from ghostpaw_core.transfer.checkup import fill_vectors

# Each claim is compared with every belief, so without a bound the time would grow by the square.
MOST_COMPARED = 5_000
# Small batches are compared thoroughly, and large ones quickly.
_THOROUGH_UP_TO, _SMALL_BATCH, _LARGE_BATCH = 1_000, 50, 500
_WORDING = {"possible_conflict": "may conflict with", "duplicate": "seems to repeat"}
_MOST_REPORTED_EACH = 3
_QUOTED = 80
_WHY_SKIPPED = (
    "Already held.",
    "Was held, and has been forgotten since.",
    "Was held, and has been superseded since.",
)


class Claim(NamedTuple):
    """A belief as a file gives it, whose draft has its scope as given.

    `marks` are those of its lines, in a file that people go on editing.
    """

    line: int
    draft: Draft
    marks: str | None = None
    expired_at: datetime | None = None


class _Held(NamedTuple):
    """`state` is a position in `_WHY_SKIPPED`."""

    state: int
    id: int


def claim_at(job: ImportJob, line: int, text: object, **given: object) -> Claim:
    """Check a claim and the other arguments of `remember`."""
    with job.at(line):
        return Claim(line, drafts.check_values({"claim": text, "scope": job.scope, **given}))


def provenance(job: ImportJob, *places: str) -> str:
    """The file's name, and the place in it."""
    return clip(one_line(" > ".join((job.source.name, *places))), limits.SENTENCE)


def time_in(record: Mapping[str, Any], field: str) -> datetime | None:
    given = record.get(field)
    return None if is_blank(given) else clock.start_of(clock.parse(given, field))


def as_record(given: object) -> Mapping[str, Any]:
    if not isinstance(given, dict):
        raise InvalidInputError("A record must be a JSON object.")
    return given


def text_in(record: Mapping[str, Any], field: str, limit: int = limits.TITLE) -> str:
    if record.get(field) is None:
        raise limits.invalid(field, "is missing")
    return limits.text(record[field], field, limit)


def is_blank(given: object) -> bool:
    return given is None or not str(given).strip()


def report_other_fields(
    job: ImportJob, line: int, record: Mapping[str, Any], known: Collection[str]
) -> None:
    for name, value in record.items():
        if name not in known and value not in (None, "", [], {}, False):
            job.cannot_map(line, f"The field {clip(name, 60)!r}.")


def store(job: ImportJob, claims: Sequence[Claim], *, follows_edits: bool = False) -> None:
    """Add the claims that were never held, in one transaction. They are embedded after it.

    With `follows_edits`, the beliefs are tied to the file, and what has left it is reported.
    """
    if job.update and not job.source.path:
        raise limits.invalid("update", "needs the file's path, by which its beliefs are known")
    with _rehearsed(job) as run:
        projects, edits = Projects(run.db), None
        placed = [
            claim.draft._replace(scope=projects.stored_scope(claim.draft.scope)) for claim in claims
        ]
        insertions = [drafts.prepare(draft, job.now) for draft in job.track("Checking", placed)]
        if follows_edits and job.source.path:
            scope = projects.stored_scope(job.scope)
            path = stored_path(job.source.path, projects.folder(scope))
            said = {
                each.key: (c.line, c.draft.claim)
                for c, each in zip(claims, insertions, strict=True)
            }
            edits = Edits(run, scope, path, said)
        with run.writing():
            lines = _add(run, claims, insertions, edits)
            if run.dry_run:
                _review(run, lines)
        if not run.dry_run:
            _review(run, lines)


def compare_queued(db: sqlite3.Connection, progress: Progress) -> None:
    """Look for the conflicts of the beliefs that a restored export or a rebuild has queued."""
    total, done = min(conflicts.count_uncompared(db), MOST_COMPARED), 0
    while done < total and (count := conflicts.catch_up(db, _batch_size(total))):
        done = min(done + count, total)
        progress("Comparing", done, total)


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
    job: ImportJob, claims: Sequence[Claim], insertions: Sequence[Insertion], edits: Edits | None
) -> dict[int, int]:
    """Returns the line of each new belief that is active."""
    held = _held(job.db, insertions)
    fresh: dict[tuple[str, str | None], tuple[Claim, Insertion]] = {}
    kept: dict[int, Claim] = {}
    for claim, insertion in zip(claims, insertions, strict=True):
        places = [(insertion.key, scope) for scope in (insertion.draft.scope, None)]
        found = min((held[place] for place in places if place in held), default=None)
        if twin := next((fresh[place] for place in places if place in fresh), None):
            job.skip(claim.line, f"A duplicate of line {twin[0].line}.")
        elif found is None:
            fresh[places[0]] = claim, insertion
        else:
            job.skip(claim.line, _WHY_SKIPPED[found.state])
            if not found.state and claim.expired_at:
                revision.end(job.db, found.id, "forgotten", job.now, None)
                job.updated["forgotten"] += 1
            elif not found.state:
                kept.setdefault(found.id, claim)
    ids = drafts.insert_all(job.db, [insertion for _, insertion in fresh.values()])
    added = dict(zip(ids, (claim for claim, _ in fresh.values()), strict=True))
    for key, claim in added.items():
        job.add(claim.line, "belief", key)
        if claim.expired_at:
            revision.end(job.db, key, "forgotten", claim.expired_at, None)
    job.progress("Writing", len(claims), len(claims))
    if edits:
        own = added | {key: claim for key, claim in kept.items() if edits.may_tie(key)}
        tied = ((key, Tie(edits.path, c.line, c.marks)) for key, c in own.items() if c.marks)
        ties.add_ties(job.db, tied, renew=True)
        said = (kept | added).items()
        edits.apply({key: c.line for key, c in said}, {key: c.draft.category for key, c in said})
    return {key: claim.line for key, claim in added.items() if not claim.expired_at}


def _held(
    db: sqlite3.Connection, insertions: Sequence[Insertion]
) -> dict[tuple[str, str | None], _Held]:
    """By key and scope, an active belief before an ended one. A line that left may come back."""
    sql = f"""SELECT claim_key, scope, (ended_at IS NOT NULL) + (superseded_by IS NOT NULL), id
        FROM codex_beliefs b WHERE claim_key {among()} AND (ended_at IS NULL OR NOT EXISTS (
            SELECT 1 FROM codex_ties WHERE belief_id = b.id AND line IS NOT NULL AND marks IS NULL))
        ORDER BY 3 DESC, id DESC"""
    found = rows(db, sql, (json_list(each.key for each in insertions),))
    return {(key, scope): _Held(state, belief_id) for key, scope, state, belief_id in found}


def _review(job: ImportJob, lines: Mapping[int, int]) -> None:
    """Embed the new beliefs and compare them. A busy or full file can no longer fail the import."""
    if not lines:
        return
    with suppress(StorageError, ConflictError):
        fill_vectors(job.db, VECTORS, get_embedder(), job.progress)
        _report_pairs(job, lines)
    sql = f"SELECT belief_id FROM codex_uncompared WHERE belief_id {among()} ORDER BY 1"
    if waiting := column(job.db, sql, (json_list(lines),)):
        message = (
            f"{format_count(len(waiting), 'claim')} from here on "
            "may have duplicates and conflicts that "
            "aren't reported. Each review of the conflicts compares more of them."
        )
        job.warn(lines[waiting[0]], "not_compared", message)


def _report_pairs(job: ImportJob, lines: Mapping[int, int]) -> None:
    ids = list(lines)[:MOST_COMPARED]
    size = _batch_size(len(ids))
    seen: set[frozenset[int]] = set()
    for start in range(0, len(ids), size):
        batch = list(get_beliefs(job.db, ids[start : start + size], job.now).values())
        for belief, near, *_ in capture.with_neighbours(job.db, batch, job.now):
            for other in [each for each in near if each.relation in _WORDING][:_MOST_REPORTED_EACH]:
                if (pair := frozenset((belief.id, other.id))) in seen:
                    continue
                seen.add(pair)
                (first, first_claim), (last, last_claim) = sorted(
                    [(other.id, other.claim), (belief.id, belief.claim)],
                    key=lambda side: (side[0] in lines, side[0]),
                )
                place = f"line {lines[first]}" if first in lines else f"belief {first}"
                message = f"{_quote(last_claim)} {_WORDING[other.relation]} {place}"
                job.warn(lines[last], other.relation, f"{message}, {_quote(first_claim)}.")
        job.progress("Comparing", min(start + size, len(ids)), len(ids))


def _batch_size(total: int) -> int:
    return _SMALL_BATCH if total <= _THOROUGH_UP_TO else _LARGE_BATCH


def _quote(claim: str) -> str:
    return f"“{clip(one_line(mask_secrets(claim)), _QUOTED)}”"
