"""The errors that every product raises. An error's type alone decides its code in the envelope."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from ghostpaw_core.messages import Message, for_programs


class GhostPawError(Exception):
    """The root of all errors. `recovery` says what to do next; `details` is JSON for programs.

    The message and the recovery may each be a `Message`, which an adapter words in its own way.
    """

    kind: ClassVar[str] = "domain"
    code: ClassVar[str] = "invalid_state"
    recovery: str = for_programs("Inspect the record, then try again.")

    def __init__(
        self, message: str, *, recovery: str | None = None, details: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.recovery = recovery or self.recovery
        self.details = dict(details or {})

    @property
    def message_code(self) -> str:
        """Which sentence the message is, such as `too_long`. For plain text, the error's `code`."""
        if isinstance(self.message, Message):
            return self.message.code
        return self.code

    @property
    def values(self) -> dict[str, Any]:
        """The values in the message, by name. Plain text has none."""
        if isinstance(self.message, Message):
            return dict(self.message.values)
        return {}


class InvalidInputError(GhostPawError, ValueError):
    """A value is of the wrong type, malformed or past a limit."""

    kind = "protocol"
    code = "invalid_input"
    recovery = for_programs("Correct the input and try again.")


class ClarificationError(InvalidInputError):
    """The request is incomplete or ambiguous. Its message is the question to answer."""

    def __init__(
        self,
        question: str,
        *,
        reason: str = "missing_required_choice",
        missing: Sequence[str] = (),
        options: Sequence[Any] = (),
    ) -> None:
        super().__init__(question)
        self.reason = reason
        self.missing = list(missing)
        self.options = list(options)


class NotFoundError(GhostPawError, LookupError):
    """No record has that id or name."""

    code = "not_found"
    recovery = for_programs("Search or list to find the right id.")


class InvalidStateError(GhostPawError):
    """The record exists, but its state doesn't allow the change."""


class ConflictError(GhostPawError):
    """Another writer or record got there first."""

    code = "conflict"


class ConstraintError(GhostPawError):
    """The change would break a rule of the model."""

    code = "constraint_violation"
    recovery = for_programs("Change the request so that the rule holds.")


class UnsupportedTargetError(GhostPawError):
    """The action doesn't apply to that kind of record."""

    code = "unsupported_target"
    recovery = for_programs("Name a kind of record that the action supports.")


class StorageError(GhostPawError):
    """A file can't be read or written."""

    kind = "system"
    code = "system_error"
    recovery = "Nothing was changed. The `doctor` command checks the file."


class InternalError(GhostPawError):
    """How a reply reports a bug in GhostPaw. The library raises the original exception instead."""

    kind = "system"
    code = "system_error"
    recovery = "Please report it, with the traceback that was logged to standard error."


def report_bug(what: str, error: Exception) -> InternalError:
    """Log an unexpected exception with its traceback, and return the error to show for it."""
    import logging

    logging.getLogger("ghostpaw").error("%s failed unexpectedly", what, exc_info=error)
    return InternalError(f"{what} failed unexpectedly. This is a bug: {error!a}")
