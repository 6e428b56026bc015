"""How much of a command history keeps. A hook cuts what it sees alike, to compare the two."""

import re

from ghostpaw_core.text import clip, printable

COMMAND_CHARS = 1_000
ERROR_CHARS = 600
TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def cut_like_stored(text: str, limit: int) -> str:
    """Secrets aren't masked, so the result must not be stored or shown."""
    return printable(clip(TERMINAL_COLOUR.sub("", text).strip(), limit))
