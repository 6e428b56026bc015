"""Storing the claims of a file, and reporting the duplicates and conflicts among them."""

import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from ghostpaw_codex._beliefs.records import claim_key, get_beliefs
from ghostpaw_codex._changes import capture
from ghostpaw_codex._changes.capture import Draft
from ghostpaw_codex._compare import conflicts
from ghostpaw_codex._schema import VECTORS
from ghostpaw_core import clock, limits
from ghostpaw_core.embeddings import get_embedder
from ghostpaw_core.errors import ConflictError, InvalidInputError, StorageError
from ghostpaw_core.storage import among, column, json_list, row, update
from ghostpaw_core.storage.failures import explained
from ghostpaw_core.text import clip, counted, one_line
from ghostpaw_core.transfer import ImportJob, Progress
from ghostpaw_core.transfer.checkup import fill_vectors

# Each claim is compared with every belief, so without a bound the time would grow by the square.
MOST_COMPARED = 5_000
# Small batches are compared thoroughly, and large ones quickly.
_THOROUGH_UP_TO, _SMALL_BATCH, _LARGE_BATCH = 1_000, 50, 500
_WORDING = {"possible_conflict": "may conflict with", "duplicate": "seems to repeat"}
_MOST_REPORTED_EACH = 3
_QUOTED = 80


class Claim(NamedTuple):
    """A belief as a file gives it. One without times is as of the import."""

    line: int
    draft: Draft
    created_at: datetime | None = None
    verified_at: datetime | None = None
    deferred_until: datetime | None = None


def claim_at(job: ImportJob, line: int, text: object, **given: object) -> Claim:
    """Check a claim and the other arguments of `remember`."""
    with job.at(line):
        return Claim(line, capture.checked(job.db, {"claim": text, "scope": job.scope, **given}))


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


def store(job: ImportJob, claims: Sequence[Claim]) -> None:
    """Add the claims that were never held, in one transaction. They are embedded after it."""
    with _rehearsed(job) as run:
        with run.writing():
            lines = _add(run, claims)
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
            raise explained(error) from error
        yield replace(job, db=copy)


def _add(job: ImportJob, claims: Sequence[Claim]) -> dict[int, int]:
    """Returns the line of each new belief."""
    lines: dict[int, int] = {}
    held_sql = """SELECT id, ended_at, superseded_by FROM codex_beliefs
        WHERE claim_key = ? AND (scope IS NULL OR scope = ?)
        ORDER BY ended_at IS NOT NULL, id LIMIT 1"""
    for claim in job.track("Writing", claims):
        held = row(job.db, held_sql, (claim_key(claim.draft.claim), claim.draft.scope))
        if held is None:
            key = _insert(job, claim)
            lines[key] = claim.line
            job.add(claim.line, "belief", key)
        elif held["id"] in lines:
            job.skip(claim.line, f"A duplicate of line {lines[held['id']]}.")
        elif held["ended_at"] is None:
            job.skip(claim.line, "Already held.")
        else:
            ending = "forgotten" if held["superseded_by"] is None else "superseded"
            job.skip(claim.line, f"Was held, and has been {ending} since.")
    return lines


def _insert(job: ImportJob, claim: Claim) -> int:
    created = claim.created_at or claim.verified_at or job.now
    key = capture.add(job.db, claim.draft, created)
    if claim.verified_at or claim.deferred_until:
        update(
            job.db,
            "codex_beliefs",
            key,
            verified_at=clock.to_ms(max(created, claim.verified_at or created)),
            deferred_until=clock.to_ms(claim.deferred_until),
        )
    return key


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
            f"{counted(len(waiting), 'claim')} from here on may have duplicates and conflicts that "
            "aren't reported. Each review of the conflicts compares more of them."
        )
        job.warn(lines[waiting[0]], "not_compared", message)


def _report_pairs(job: ImportJob, lines: Mapping[int, int]) -> None:
    ids = list(lines)[:MOST_COMPARED]
    size = _batch_size(len(ids))
    seen: set[frozenset[int]] = set()
    for start in range(0, len(ids), size):
        batch = list(get_beliefs(job.db, ids[start : start + size], job.now).values())
        for belief, near, _ in capture.with_neighbours(job.db, batch, job.now):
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
    return f"“{clip(one_line(claim), _QUOTED)}”"
