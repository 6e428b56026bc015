"""Reading a client's past conversations as steps, which have the same shape for every client.

    transcripts = client.load_transcripts()
    for file in transcripts.list_files():
        # Skip a file whose size and time are what they were when it was last read to its end.
        reading = transcripts.read(file, bookmark)
        for steps in reading:
            ...
        bookmark = reading.bookmark()

Nothing here writes to a client's files. Hooks don't import this module.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

StepKind = Literal[
    # The person typed `text`: to start a turn, while the agent worked, while rejecting a tool
    # call, or to answer the agent's question. An answer may be one that the agent offered.
    "prompt",
    "mid_turn",
    "rejection",
    "answer",
    # The person stopped the agent, or rejected a tool call without a word. There is no text.
    "interruption",
    # The agent said `text`. A turn may have many replies.
    "reply",
    # The agent changed the file whose path is `text`. It is absolute if the folder is known.
    "change",
    # The agent ran the shell command `text`. One that was refused is no step.
    "command",
    # The client replaced the conversation so far with the summary `text`, which may be empty.
    "compaction",
]
TYPED_KINDS: frozenset[StepKind] = frozenset({"prompt", "mid_turn", "rejection", "answer"})


class Step(NamedTuple):
    """One thing that happened in a conversation. What the transcript doesn't say is empty.

    Its texts are neither cut nor masked: pass each through `redact` before storing it.
    """

    kind: StepKind
    # The same on every reading, and in a resumed or forked copy. An id that comes again, in any
    # file of this client, is the same step, and the later wording counts.
    id: str
    # The client's own id, which its hooks get too.
    conversation: str
    # In milliseconds since 1970.
    at: int
    folder: str = ""
    branch: str = ""
    # A prompt that is only a paste, a `subject` or a private part has none.
    text: str = ""
    # What the client marked as pasted into typed text. It isn't in `text`.
    pasted: str = ""
    # What the person responded to: the agent's question, the plan that they approved or the tool
    # call that they rejected. Or the slash command that they used. It isn't their words.
    subject: str = ""
    # For a command. `error` is the output of one that failed, without the client's framing.
    # One that was interrupted or left in the background hasn't failed, and has no exit code.
    has_failed: bool = False
    exit_code: int | None = None
    error: str = ""
    # The address of the remote `origin`, in the folder where the conversation started.
    origin: str = ""


class TranscriptFile(NamedTuple):
    path: str
    size: int
    modified_ns: int
    # A log of the prompts of many conversations, which outlives their transcripts. It repeats
    # their prompts under other ids, so use it only for conversations that have no transcript.
    is_prompt_log: bool = False


class Bookmark(NamedTuple):
    """Where a reading stopped. It holds no text, and `Bookmark(*json.loads(…))` restores it."""

    # After the last whole line that was read.
    offset: int = 0
    # Of the bytes before `offset`, to notice that the file was rewritten.
    checksum: int = 0
    # Where the earlier lines start that later ones depend on, such as a call without a result yet.
    open_lines: tuple[int, ...] = ()
    # How many steps so far had no id of their own, and got one from their position.
    numbered_steps: int = 0


class Reading:
    """One pass over what a file has gained. It raises only `OSError`, if the file can't be read.

    Iterating gives the steps of each line that has any. A half-written last line is left for later.
    """

    # These two are known before iterating.
    # The bookmark was of no use: the file shrank or was rewritten, is compressed, is one document,
    # or was rewound. Steps that were read before come again.
    starts_over = False
    # The person took messages back. Steps of this file that don't come again no longer count.
    is_rewound = False

    # These count the records so far: all, those of a type that the reader doesn't know, and those
    # that are no JSON, have the wrong shape or are too long.
    records = 0
    unknown_records = 0
    damaged_records = 0

    def __iter__(self) -> Iterator[list[Step]]:
        raise NotImplementedError

    def bookmark(self) -> Bookmark:
        """Where to go on after the steps given so far. Ask at any time, also after stopping."""
        raise NotImplementedError


class Transcripts:
    """A client's transcripts, wherever its variables put them at the time of each call."""

    def list_files(self) -> list[TranscriptFile]:
        """Without opening any. A prompt log comes last. What can't be listed is left out."""
        raise NotImplementedError

    def read(self, file: TranscriptFile, bookmark: Bookmark | None = None) -> Reading:
        """What follows the bookmark, or without one the whole file."""
        raise NotImplementedError
