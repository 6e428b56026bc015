"""History's records."""

from datetime import datetime
from typing import Literal

from ghostpaw_core.records.frozen import record

TurnKind = Literal["prompt", "mid_turn", "rejection", "answer", "untyped"]


@record
class Command:
    """A shell command that the agent ran. `error` is the start of a failed one's output.

    One that was interrupted or left in the background hasn't failed, and has no `exit_code`.
    `edits_before` counts the conversation's edits of files so far. If two of its commands have the
    same count, the client's tools edited nothing between them.
    """

    id: int
    turn_id: int
    at: datetime
    command: str
    has_failed: bool
    exit_code: int | None
    error: str
    edits_before: int


@record
class Turn:
    """What the person typed, and what the agent did until they typed again.

    `kind` says how it was typed. An `untyped` turn is work that nothing typed in this project led
    to. `subject` is the question that was answered, or the call that was rejected. `conversation`
    is the client's id. A turn that `is_from_log` had lost its transcript, and has only its prompt.
    """

    id: int
    conversation: str
    client: str
    scope: str
    at: datetime
    branch: str | None
    kind: TurnKind
    typed: str
    pasted: str
    subject: str
    reply: str
    files: tuple[str, ...]
    commands: tuple[Command, ...]
    is_interrupted: bool
    is_compacted: bool
    is_from_log: bool


@record
class FoundTurn(Turn):
    """`snippets` show why it matched: stretches of `typed` and `reply`.

    There may be one more, of a `subject`, `pasted`, `file`, `command` or `error`.
    """

    snippets: dict[str, str]


@record
class TurnDetail(Turn):
    """A turn with its neighbours, in the conversation's order."""

    before: tuple[Turn, ...]
    after: tuple[Turn, ...]


@record
class Conversation:
    """`id` is the client's. `turns` doesn't count those that it took over from another."""

    id: str
    client: str
    scope: str
    folder: str
    branch: str | None
    started_at: datetime
    last_turn_at: datetime
    turns: int
    first_typed: str
