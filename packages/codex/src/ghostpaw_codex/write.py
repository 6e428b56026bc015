"""Everything that changes beliefs. Each call is all or nothing, also across processes."""

from ghostpaw_codex._changes.capture import remember, remember_many
from ghostpaw_codex._changes.erasure import delete_belief
from ghostpaw_codex._changes.merging import merge_beliefs
from ghostpaw_codex._changes.revision import (
    confirm_belief,
    correct_belief,
    defer_belief,
    forget_belief,
    restore_belief,
)
from ghostpaw_codex._compare.proximity import dismiss_proximity_pair

__all__ = [
    "confirm_belief",
    "correct_belief",
    "defer_belief",
    "delete_belief",
    "dismiss_proximity_pair",
    "forget_belief",
    "merge_beliefs",
    "remember",
    "remember_many",
    "restore_belief",
]
