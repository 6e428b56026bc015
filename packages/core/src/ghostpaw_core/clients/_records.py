"""What the clients' parsers share, which turn a transcript's records into steps."""

import os
import re
from datetime import datetime
from hashlib import blake2b
from typing import Any, NamedTuple

from ghostpaw_core.clients._interface import Client, read_field
from ghostpaw_core.clients._marks import may_have_marks, separate_marked_text
from ghostpaw_core.clients._transcripts import Step
from ghostpaw_core.text.redaction import drop_private

Record = dict[str, Any]
# What a record of the wrong shape makes a parser raise.
SHAPE_ERRORS = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)

# A call that never gets its result must not be kept for ever.
_MOST_OPEN_CALLS = 100
# The start of the year 9999.
_LATEST_MS = 253_370_764_800_000
_EXIT_CODES = range(-(2**32), 2**32)
# A shorter id, such as "call_0", is counted and not drawn, so other conversations have it too.
_SHORTEST_UNIQUE_ID = 20


class RecordParser:
    """Turns the records of one file into steps, in order."""

    # See `Bookmark`.
    numbered_steps = 0

    def parse(self, record: Record, offset: int) -> list[Step] | None:
        """None for an unknown type. One of the `SHAPE_ERRORS` counts the record as damaged."""
        raise NotImplementedError

    def list_open_lines(self) -> list[int]:
        """The offsets of the records that a new parser must be given to go on from here."""
        return []


class ToolCall(NamedTuple):
    offset: int
    tool: str
    # The command, the path or whatever else its step will need.
    argument: str


class OpenCalls(dict[str, ToolCall]):
    """The calls that have no result yet, by their ids."""

    def add(self, call_id: str, call: ToolCall) -> None:
        self[call_id] = call
        if len(self) > _MOST_OPEN_CALLS:
            del self[next(iter(self))]

    def list_offsets(self) -> list[int]:
        return [call.offset for call in self.values()]


def split_typed_text(text: str, client: Client) -> tuple[str, str]:
    """What the person typed, and what they pasted."""
    # Private parts go first, as one may enclose a paste.
    text = drop_private(text)
    if not may_have_marks(text):
        return text.strip(), ""
    typed, pastes = separate_marked_text(text, [client])
    if pastes:
        # A paste leaves empty lines behind, which the client's log of prompts doesn't have.
        typed = " ".join(part.strip(" ") for part in re.split(r"\n{3,}", typed))
    return typed.strip(), "\n\n".join(paste.strip() for paste in pastes)


def has_private_words(text: str, client: Client) -> bool:
    """Such a prompt starts a turn even if nothing is left, or its reply would join the last."""
    if drop_private(text) == text:
        return False
    typed, _ = separate_marked_text(text, [client])
    return drop_private(typed) != typed


def join_text_parts(content: Any) -> str:
    """The text of a message's content, which is a string or a list of parts."""
    if isinstance(content, str):
        return clean_text(content)
    texts = [read_field(part, "text") for part in content if isinstance(part, dict)]
    return "\n".join(text for text in texts if text)


def clean_text(text: str) -> str:
    """Without null characters and halves of surrogate pairs, which can't be stored."""
    if text.isascii() and "\0" not in text:
        return text
    return text.encode(errors="replace").decode().replace("\0", " ")


def parse_time(text: str) -> int:
    return check_time(datetime.fromisoformat(text).timestamp() * 1000)


def check_time(milliseconds: float) -> int:
    if not 0 <= milliseconds < _LATEST_MS:
        raise ValueError("not a time")
    return round(milliseconds)


def check_exit_code(value: Any) -> int:
    if int(value) not in _EXIT_CODES:
        raise ValueError("not an exit code")
    return int(value)


def with_outcome(command: Step, exit_code: int, output: str) -> Step:
    if exit_code == 0:
        return command._replace(exit_code=0)
    return command._replace(has_failed=True, exit_code=exit_code, error=output.strip())


def absolute_path(folder: str, path: str) -> str:
    return os.path.normpath(os.path.join(folder, path))  # noqa: PTH118


def make_unique_id(own_id: object, *context: object) -> str:
    """A record's id. One that other conversations may have too is told apart by the context."""
    if isinstance(own_id, str) and len(own_id) >= _SHORTEST_UNIQUE_ID:
        return clean_text(own_id)
    return derive_id(own_id, *context)


def derive_id(*parts: object) -> str:
    """An id for a record that has none."""
    return blake2b(ascii(parts).encode(), digest_size=16).hexdigest()
