"""Comparing imported beliefs, and reporting their duplicates and conflicts."""

import sqlite3
from collections.abc import Mapping
from contextlib import suppress

from ghostpaw_codex._changes.write_result import compare_after_write
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.queries import get_beliefs
from ghostpaw_codex._entities.pairs.comparison_queue import compare_queued, count_uncompared
from ghostpaw_codex._entities.pairs.relations import Neighbour
from ghostpaw_codex._schema import VECTORS
from ghostpaw_core.embeddings import get_embedder
from ghostpaw_core.errors import ConflictError, StorageError
from ghostpaw_core.storage import fetch_column, in_json_list, json_list
from ghostpaw_core.text import clip, format_count, one_line
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_core.transfer import ImportJob, Progress
from ghostpaw_core.transfer.checkup import fill_vectors

# Each claim is compared with every belief, so without a bound the time would grow by the square.
MOST_COMPARED = 5_000
# Small batches are compared thoroughly, and large ones quickly.
_THOROUGH_UP_TO = 1_000
_SMALL_BATCH = 50
_LARGE_BATCH = 500
_WORDING = {"possible_conflict": "may conflict with", "duplicate": "seems to repeat"}
_MOST_PAIRS_PER_BELIEF = 3
_QUOTED_CHARS = 80


def compare_after_restore(db: sqlite3.Connection, progress: Progress) -> None:
    """Look for the conflicts of the beliefs that a restored export or a rebuild has queued."""
    total = min(count_uncompared(db), MOST_COMPARED)
    done = 0
    while done < total:
        count = compare_queued(db, _batch_size(total))
        if not count:
            break
        done = min(done + count, total)
        progress("Comparing", done, total)


def report_new_pairs(job: ImportJob, lines: Mapping[int, int]) -> None:
    """Embed and compare the new beliefs. `lines` has their lines by their ids.

    The beliefs are stored by now, so a busy or full file gives a warning and not an error.
    """
    if not lines:
        return
    with suppress(StorageError, ConflictError):
        fill_vectors(job.db, VECTORS, get_embedder(), job.progress)
        _report_pairs(job, lines)
    sql = f"SELECT belief_id FROM codex_uncompared WHERE belief_id {in_json_list()} ORDER BY 1"
    if waiting := fetch_column(job.db, sql, (json_list(lines),)):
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
        for written in compare_after_write(job.db, batch, job.now):
            neighbours = [near for near in written.near if near.relation in _WORDING]
            for neighbour in neighbours[:_MOST_PAIRS_PER_BELIEF]:
                pair = frozenset((written.belief.id, neighbour.id))
                if pair not in seen:
                    seen.add(pair)
                    _warn_of_pair(job, lines, written.belief, neighbour)
        job.progress("Comparing", min(start + size, len(ids)), len(ids))


def _warn_of_pair(
    job: ImportJob, lines: Mapping[int, int], belief: Belief, neighbour: Neighbour
) -> None:
    """Warn at the line of whichever was imported later."""
    sides: list[Belief | Neighbour] = [neighbour, belief]
    earlier, later = sorted(sides, key=lambda side: (side.id in lines, side.id))
    place = f"line {lines[earlier.id]}" if earlier.id in lines else f"belief {earlier.id}"
    verb = _WORDING[neighbour.relation]
    message = f"{_quote(later.claim)} {verb} {place}, {_quote(earlier.claim)}."
    job.warn(lines[later.id], neighbour.relation, message)


def _batch_size(total: int) -> int:
    return _SMALL_BATCH if total <= _THOROUGH_UP_TO else _LARGE_BATCH


def _quote(claim: str) -> str:
    return f"“{clip(one_line(mask_secrets(claim)), _QUOTED_CHARS)}”"
