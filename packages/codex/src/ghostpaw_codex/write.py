"""Everything that changes beliefs or history. A change is all or nothing, across processes."""

from typing import TYPE_CHECKING

from ghostpaw_codex._changes.capture import remember, remember_and_compare, remember_many
from ghostpaw_codex._changes.consolidation import merge_and_compare, merge_beliefs
from ghostpaw_codex._changes.correction import correct_and_compare, correct_belief
from ghostpaw_codex._changes.erasure import delete_belief
from ghostpaw_codex._changes.revision import (
    confirm_belief,
    defer_belief,
    forget_belief,
    move_belief,
    pin_belief,
    restore_and_compare,
    restore_belief,
    unpin_belief,
)
from ghostpaw_codex._changes.sharing import share_belief, unshare_belief
from ghostpaw_codex._entities.guards.writing import accept_guards
from ghostpaw_codex._entities.pairs.decisions import dismiss_proximity_pair, dispute_beliefs
from ghostpaw_codex._entities.pairs.dismissed_pairs import undo_dismissal
from ghostpaw_core.lazy import lazy_exports

# The tools import this module, and most calls need no history.
if TYPE_CHECKING:
    from ghostpaw_codex._history.switching import (
        forget_conversation,
        set_history_days,
        turn_history_off,
        turn_history_on,
    )
    from ghostpaw_codex._lessons.settling import accept_lesson, drop_lesson
    from ghostpaw_codex._lessons.undoing import undo_lesson
else:
    __getattr__, __dir__ = lazy_exports(__name__)

__all__ = [
    "accept_guards",
    "accept_lesson",
    "confirm_belief",
    "correct_and_compare",
    "correct_belief",
    "defer_belief",
    "delete_belief",
    "dismiss_proximity_pair",
    "dispute_beliefs",
    "drop_lesson",
    "forget_belief",
    "forget_conversation",
    "merge_and_compare",
    "merge_beliefs",
    "move_belief",
    "pin_belief",
    "remember",
    "remember_and_compare",
    "remember_many",
    "restore_and_compare",
    "restore_belief",
    "set_history_days",
    "share_belief",
    "turn_history_off",
    "turn_history_on",
    "undo_dismissal",
    "undo_lesson",
    "unpin_belief",
    "unshare_belief",
]
