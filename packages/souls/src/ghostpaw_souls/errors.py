"""The root of the errors that this package raises, and the gate's refusal."""

from ghostpaw_core.errors import GhostPawError, InvalidStateError

SoulsError = GhostPawError


class NotReadyError(InvalidStateError):
    """The evidence doesn't yet allow a change of identity. `details["missing"]` says why."""

    recovery = (
        "Record what you see with observe_soul until the soul is ready. If its owner asks for "
        "the change now, repeat the call with force: true."
    )
