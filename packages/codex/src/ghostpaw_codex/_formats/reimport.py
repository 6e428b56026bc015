"""Following a file that was imported before: what has left it, and what took its place."""

import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Mapping

from ghostpaw_codex._changes import revision
from ghostpaw_codex._entities.beliefs import lineage
from ghostpaw_codex._entities.beliefs.cues import add_cues, cues_of
from ghostpaw_codex._entities.beliefs.log import EventType
from ghostpaw_codex._entities.beliefs.queries import get_beliefs
from ghostpaw_codex._entities.ties.file_checks import check_tied_files
from ghostpaw_codex._entities.ties.tie import Tie, add_ties
from ghostpaw_codex._schema.untied_imports import find_untied_imports
from ghostpaw_core import clock
from ghostpaw_core.storage import column, execute_many, rows
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_core.text.words import STOP_WORDS, words
from ghostpaw_core.transfer import ImportJob
from ghostpaw_core.transfer.import_job import Left

# The share of their words that a line and its rewording have in common.
_REWORDED_FROM = 0.5
# A word that more lines have says little about which of them is meant.
_MOST_LINES_PER_WORD = 200


class Reimport:
    """Made before the import's transaction, as telling rewordings takes time, and applied in it.

    `said` has the line and the text of each claim in the file, by its key.
    """

    def __init__(
        self, job: ImportJob, scope: str | None, path: str, said: Mapping[str, tuple[int, str]]
    ) -> None:
        self._job, self.path = job, path
        earlier = _tied(job.db, scope, path)
        earlier += find_untied_imports(job.db, scope, path, job.source.name, said)
        self._earlier = {each["id"] for each in earlier}
        self._left = {each["id"]: each for each in earlier if each["claim_key"] not in said}
        self._of_other_files = set(column(job.db, _OF_OTHER_FILES, (scope, path)))
        since = {each["claim_key"]: each["created_at"] for each in earlier}
        self._new_lines = _rewordings(self._left, said, since)

    def may_tie(self, belief_id: int) -> bool:
        """A belief that someone stated doesn't come to depend on a file that says the same."""
        return belief_id in self._earlier or belief_id in self._of_other_files

    def apply(self, lines: Mapping[int, int], categories: Mapping[int, str]) -> None:
        """Report what left, and with `update` settle it. Both are of the file's active beliefs."""
        job, db = self._job, self._job.db
        at_line = {line: key for key, line in lines.items()}
        for key, belief in get_beliefs(db, self._left, job.now).items():
            if not belief.is_active:
                continue
            successor = at_line.get(self._new_lines.get(key, 0))
            job.left.append(
                Left("belief", key, mask_secrets(belief.claim), lines.get(successor or 0))
            )
            if job.update:
                self._settle(key, successor, pinned=belief.pinned)
        if job.update and (unchanged := lines.keys() & self._earlier):
            # A line may have moved under another heading, but corrected details stay.
            sql = """UPDATE codex_beliefs AS b SET verified_at = max(verified_at, ?), category =
                iif(EXISTS (SELECT 1 FROM codex_beliefs
                    WHERE claim_key = b.claim_key AND superseded_by = b.id), category, ?)
                WHERE id = ?"""
            now = clock.to_ms(job.now)
            execute_many(db, sql, ((now, categories[key], key) for key in unchanged))
            job.updated["verified"] += len(unchanged)

    def _settle(self, key: int, successor: int | None, *, pinned: bool) -> None:
        job, db = self._job, self._job.db
        # Without marks, the tie says that the line left, and so may be imported again.
        add_ties(db, [(key, Tie(self.path, self._left[key]["line"], None))], renew=True)
        if key in check_tied_files(db, "b.id = :id", {"id": key}).intact_ids:
            job.updated["kept for another file"] += 1
            return
        how: EventType = "corrected" if successor else "forgotten"
        lineage.end_belief(db, key, how, job.now, successor)
        job.updated[how] += 1
        if successor:
            add_cues(db, ((successor, cue) for cue in cues_of(db, [key])))
        if successor and pinned:
            revision.pin_belief(db, successor, now=job.now)


_IMPORTED = """codex_ties t JOIN codex_beliefs b ON b.id = t.belief_id
    WHERE line IS NOT NULL AND marks IS NOT NULL AND ended_at IS NULL AND scope IS ?"""
_OF_OTHER_FILES = f"SELECT id FROM {_IMPORTED} AND path != ?"


def _tied(db: sqlite3.Connection, scope: str | None, path: str) -> list[sqlite3.Row]:
    sql = f"SELECT id, claim, claim_key, line, created_at FROM {_IMPORTED} AND path = ?"
    return rows(db, sql, (scope, path))


def _rewordings(
    left: Mapping[int, sqlite3.Row], said: Mapping[str, tuple[int, str]], since: Mapping[str, int]
) -> dict[int, int]:
    """For each belief that left, the later line that is most like it. No line serves two."""
    lines_with, sizes, held_since = defaultdict(list), {}, {}
    for claim_key, (line, text) in said.items() if left else ():
        telling = _telling(text)
        sizes[line], held_since[line] = len(telling), since.get(claim_key, math.inf)
        for word in telling:
            lines_with[word].append(line)
    scored = []
    for key, belief in left.items():
        telling = _telling(belief["claim"])
        holders = (lines_with.get(word, ()) for word in telling)
        shared = Counter(
            line for lines in holders if len(lines) <= _MOST_LINES_PER_WORD for line in lines
        )
        scored += [
            (-share, key, line)
            for line, count in shared.items()
            if (share := 2 * count / (len(telling) + sizes[line])) >= _REWORDED_FROM
            # A line that is as old as the belief stood beside it, not in its place.
            and held_since[line] > belief["created_at"]
        ]
    paired: dict[int, int] = {}
    taken = set()
    for _, key, line in sorted(scored):
        if key not in paired and line not in taken:
            paired[key] = line
            taken.add(line)
    return paired


def _telling(text: str) -> set[str]:
    return {*words(text)} - STOP_WORDS
