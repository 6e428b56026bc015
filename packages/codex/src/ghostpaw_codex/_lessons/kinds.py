"""The kinds of lessons."""

from collections.abc import Callable

from ghostpaw_codex._history.file import History
from ghostpaw_codex._lessons.entries import Entry
from ghostpaw_codex._lessons.fixes import load_fix_evidence
from ghostpaw_codex._lessons.learning.proposals import PROPOSAL_KIND, load_proposal_evidence
from ghostpaw_codex._lessons.lesson import Evidence

# Each gives an entry's evidence, or None if there is too little for a lesson.
KINDS: dict[str, Callable[[History, Entry], Evidence | None]] = {
    "fix": load_fix_evidence,
    PROPOSAL_KIND: load_proposal_evidence,
}
