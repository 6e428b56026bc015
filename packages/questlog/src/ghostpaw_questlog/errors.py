"""The errors that questlog raises, all under `QuestlogError`."""

from ghostpaw_core.errors import (
    ConflictError,
    ConstraintError,
    GhostPawError,
    InvalidInputError,
    InvalidStateError,
    NotFoundError,
    StorageError,
)

QuestlogError = GhostPawError

__all__ = [
    "ConflictError",
    "ConstraintError",
    "InvalidInputError",
    "InvalidStateError",
    "NotFoundError",
    "QuestlogError",
    "StorageError",
]
