"""The root of every error that codex raises."""

from ghostpaw_core.errors import GhostPawError

CodexError = GhostPawError
