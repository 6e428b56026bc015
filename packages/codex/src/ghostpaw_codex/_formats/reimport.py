"""Following a file that was imported before: what has left it, and what took its place."""

import math
import sqlite3
from collections.abc import Mapping
from typing import NamedTuple

from ghostpaw_codex._changes import revision, sharing
from ghostpaw_codex._entities.beliefs import lineage
from ghostpaw_codex._entities.beliefs.belief import Belief, claim_key
from ghostpaw_codex._entities.beliefs.cues import add_cues, inherit_cues
from ghostpaw_codex._entities.beliefs.log import EventType
from ghostpaw_codex._entities.beliefs.queries import get_belief, get_beliefs
from ghostpaw_codex._entities.guards.writing import add_guards, inherit_guards, without_consent
from ghostpaw_codex._entities.statements.edits import pair_edits
from ghostpaw_codex._entities.statements.file_patterns import find_inherited_patterns
from ghostpaw_codex._entities.ties.file_checks import check_tied_files
from ghostpaw_codex._entities.ties.project_files import VERSION_SIGN
from ghostpaw_codex._entities.ties.tie import Tie, add_ties
from ghostpaw_codex._formats.other_checkouts import OtherCheckouts
from ghostpaw_codex._schema.claim_context import BEFORE_LINE, split_claim
from ghostpaw_codex._schema.personal_files import is_personal_file
from ghostpaw_codex._schema.untied_imports import find_untied_imports
from ghostpaw_core import clock
from ghostpaw_core.storage import execute_many, fetch_column, fetch_rows, in_json_list, json_list
from ghostpaw_core.text import format_count
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_core.transfer import ImportJob
from ghostpaw_core.transfer.import_job import Left

_IMPORTED_BELIEFS = """codex_ties t JOIN codex_beliefs b ON b.id = t.belief_id
    WHERE line IS NOT NULL AND marks IS NOT NULL AND ended_at IS NULL AND scope IS ?"""
_BELIEFS_OF_FILE = f"""SELECT id, claim, claim_key, provenance, line, created_at,
        NOT instr(marks, '{VERSION_SIGN}') AS is_of_older_release
    FROM {_IMPORTED_BELIEFS} AND path = ?"""
_IDS_OF_OTHER_FILES = f"SELECT id FROM {_IMPORTED_BELIEFS} AND path != ?"
# The category follows the line's heading, unless someone has corrected the belief's details.
_VERIFY_BELIEF = """UPDATE codex_beliefs AS b SET verified_at = max(verified_at, ?), category =
    iif(EXISTS (SELECT 1 FROM codex_beliefs
        WHERE claim_key = b.claim_key AND superseded_by = b.id)
        OR EXISTS (SELECT 1 FROM codex_events WHERE belief_id = b.id AND action = 'edited'),
        category, ?)
    WHERE id = ?"""
_KEYS_AMONG = f"SELECT claim_key FROM codex_beliefs WHERE id {in_json_list()}"
_PREFERENCES_AMONG = (
    f"SELECT id FROM codex_beliefs WHERE id {in_json_list()} AND category = 'preference'"
)


class FileLine(NamedTuple):
    number: int
    claim: str
    provenance: str | None


class Reimport:
    """The differences between a file and the beliefs that were imported from it before.

    Finding rewordings is slow, so create this before the transaction, and call `apply` within it.
    `file_lines` has the file's present lines by their claims' keys, and `whole_claims` the
    claims that some beliefs are about to be given.
    """

    def __init__(
        self,
        job: ImportJob,
        scope: str | None,
        path: str,
        file_lines: Mapping[str, FileLine],
        whole_claims: Mapping[int, str],
    ) -> None:
        self._job = job
        self.path = path
        earlier = fetch_rows(job.db, _BELIEFS_OF_FILE, (scope, path))
        present_keys = {*file_lines, *fetch_column(job.db, _KEYS_AMONG, (json_list(whole_claims),))}
        untied = find_untied_imports(job.db, scope, path, job.source.name, present_keys)
        self._untied_ids = [belief["id"] for belief in untied]
        earlier += untied
        self._earlier_ids = {belief["id"] for belief in earlier}
        self._removed = {
            belief["id"]: belief for belief in earlier if belief["claim_key"] not in present_keys
        }
        provenance = next((line.provenance for line in file_lines.values()), None)
        other_checkouts = OtherCheckouts(job.db, scope, path, find_inherited_patterns(provenance))
        self._kept_ids = other_checkouts.select_kept(self._removed)
        for belief_id in self._kept_ids:
            del self._removed[belief_id]
        # The keys of the file's claims that mustn't come back.
        self.outdated_keys = other_checkouts.select_outdated(file_lines)
        self._ids_of_other_files = set(fetch_column(job.db, _IDS_OF_OTHER_FILES, (scope, path)))
        import_times = {belief["claim_key"]: belief["created_at"] for belief in earlier}
        for claim in whole_claims.values():
            import_times[claim_key(claim)] = 0
        self._reworded_lines = _find_rewordings(self._removed, file_lines, import_times)

    def may_tie(self, belief_id: int) -> bool:
        """Only an imported belief is tied. One that someone stated mustn't depend on a file."""
        return belief_id in self._earlier_ids or belief_id in self._ids_of_other_files

    def apply(self, lines: Mapping[int, int], categories: Mapping[int, str]) -> None:
        """Report the removed lines. With `update`, end their beliefs and verify the others.

        `lines` and `categories` are those of the file's active beliefs, by id.
        """
        job = self._job
        if is_personal_file(self.path):
            # Only now is it known which file they came from.
            sharing.make_private(job.db, self._untied_ids)
        if self._kept_ids:
            count = format_count(len(self._kept_ids), "belief")
            message = f"Kept for the main branch or a newer checkout, and not given here: {count}."
            job.warn(1, "other_checkout", message)
        id_by_line = {line: belief_id for belief_id, line in lines.items()}
        for belief in get_beliefs(job.db, self._removed, job.now).values():
            if not belief.is_active:
                continue
            successor_id = None
            if belief.id in self._reworded_lines:
                successor_id = id_by_line.get(self._reworded_lines[belief.id])
            new_line = lines[successor_id] if successor_id else None
            job.left.append(Left("belief", belief.id, mask_secrets(belief.claim), new_line))
            if job.update:
                self._end_belief(belief, successor_id)

        unchanged_ids = lines.keys() & self._earlier_ids
        if job.update and unchanged_ids:
            self._verify_beliefs({belief_id: categories[belief_id] for belief_id in unchanged_ids})

    def _verify_beliefs(self, categories: Mapping[int, str]) -> None:
        """Refresh the beliefs and their categories. One that turns into a preference is private."""
        job = self._job
        ids = (json_list(categories),)
        earlier_preferences = set(fetch_column(job.db, _PREFERENCES_AMONG, ids))
        now = clock.to_ms(job.now)
        updates = [(now, category, belief_id) for belief_id, category in categories.items()]
        execute_many(job.db, _VERIFY_BELIEF, updates)
        for belief_id in fetch_column(job.db, _PREFERENCES_AMONG, ids):
            if belief_id not in earlier_preferences:
                sharing.make_lineage_private(job.db, belief_id)
        job.updated["verified"] += len(categories)

    def _end_belief(self, belief: Belief, successor_id: int | None) -> None:
        """Correct or forget a belief whose line was removed, unless another file still has it."""
        job = self._job
        belief_id = belief.id
        # A tie without marks records that the line left, so that it may be imported again.
        tie = Tie(self.path, self._removed[belief_id]["line"], None)
        add_ties(job.db, [(belief_id, tie)], renew=True)
        if belief_id in check_tied_files(job.db, "b.id = :id", {"id": belief_id}).intact_ids:
            job.updated["kept for another file"] += 1
            return
        action: EventType = "corrected" if successor_id else "forgotten"
        lineage.end_belief(job.db, belief_id, action, job.now, successor_id)
        job.updated[action] += 1
        if successor_id:
            self._hand_over(belief, get_belief(job.db, successor_id, job.now))

    def _hand_over(self, old: Belief, successor: Belief) -> None:
        """Give a reworded line's belief the old one's cues and pin. If one is private, both are."""
        job = self._job
        add_cues(job.db, [(successor.id, cue) for cue in inherit_cues(job.db, [old.id])])
        # Anyone may have reworded the line, so its guards wait to be accepted again.
        guards = without_consent(inherit_guards(job.db, [old.id]))
        add_guards(job.db, [(successor.id, guard) for guard in guards])
        if old.pinned and not successor.pinned:
            revision.add_pin(job.db, successor.id, job.now)
        if old.private or successor.private:
            sharing.make_lineage_private(job.db, successor.id)


def _find_rewordings(
    removed: Mapping[int, sqlite3.Row],
    file_lines: Mapping[str, FileLine],
    import_times: Mapping[str, int],
) -> dict[int, int]:
    """By the id of a removed belief, the newer line that is most like it."""
    old_claims = {
        belief_id: split_claim(belief["claim"], belief["provenance"])
        for belief_id, belief in removed.items()
    }
    present = {
        line.number: split_claim(line.claim, line.provenance) for line in file_lines.values()
    }
    imported_at = {line.number: import_times.get(key, math.inf) for key, line in file_lines.items()}

    def is_newer(belief_id: int, line: int) -> bool:
        # A line that is as old as the belief stood beside it, so it isn't its replacement.
        return bool(imported_at[line] > removed[belief_id]["created_at"])

    line_by_id = pair_edits(old_claims, present, is_newer)
    if len(file_lines) == 1:
        # An earlier release made several beliefs of a memory note, which is now one.
        [note] = file_lines.values()
        for belief_id, belief in removed.items():
            own_words = belief["claim"].rpartition(BEFORE_LINE)[2]
            if belief["is_of_older_release"] and claim_key(own_words) in claim_key(note.claim):
                line_by_id[belief_id] = note.number
    return line_by_id
