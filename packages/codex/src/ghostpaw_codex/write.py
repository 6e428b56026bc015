"""Everything that changes beliefs. Each call is all or nothing, also across processes."""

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
from ghostpaw_codex._entities.pairs.decisions import dismiss_proximity_pair, dispute_beliefs

__all__ = [
    "confirm_belief",
    "correct_and_compare",
    "correct_belief",
    "defer_belief",
    "delete_belief",
    "dismiss_proximity_pair",
    "dispute_beliefs",
    "forget_belief",
    "merge_and_compare",
    "merge_beliefs",
    "move_belief",
    "pin_belief",
    "remember",
    "remember_and_compare",
    "remember_many",
    "restore_and_compare",
    "restore_belief",
    "share_belief",
    "unpin_belief",
    "unshare_belief",
]
