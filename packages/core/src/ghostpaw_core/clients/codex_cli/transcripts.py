"""Where Codex CLI keeps its conversations, which it calls rollouts, and its log of prompts."""

import sys
from collections.abc import Iterator
from typing import IO, cast

from ghostpaw_core.clients._line_reading import LineReading
from ghostpaw_core.clients._listing import list_folders, list_prompt_log, list_transcripts
from ghostpaw_core.clients._records import (
    Record,
    RecordParser,
    check_time,
    clean_text,
    derive_id,
    split_typed_text,
)
from ghostpaw_core.clients._transcripts import Bookmark, Reading, Step, TranscriptFile, Transcripts
from ghostpaw_core.clients.codex_cli import CLIENT
from ghostpaw_core.clients.codex_cli.rollout_parser import RolloutParser

# Year, month and day.
_FOLDER_LEVELS = 3


class CodexCliTranscripts(Transcripts):
    def list_files(self) -> list[TranscriptFile]:
        home = CLIENT.settings_files(None).servers.parent
        files = _list_rollouts(str(home / "archived_sessions"), _FOLDER_LEVELS)
        files += _list_rollouts(str(home / "sessions"), _FOLDER_LEVELS)
        return files + list_prompt_log(home / "history.jsonl")

    def read(self, file: TranscriptFile, bookmark: Bookmark | None = None) -> Reading:
        if file.is_prompt_log:
            return LineReading(file.path, _PromptLogParser(), bookmark)
        if file.path.endswith(".zst"):
            return _CompressedReading(file.path, RolloutParser(file.path), None)
        return LineReading(file.path, RolloutParser(file.path), bookmark)


class _CompressedReading(LineReading):
    starts_over = True

    def __iter__(self) -> Iterator[list[Step]]:
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        try:
            with zstd.open(self.path) as file:
                yield from self.read_steps(cast("IO[bytes]", file))
        except (zstd.ZstdError, EOFError):
            self.records += 1
            self.damaged_records += 1

    def bookmark(self) -> Bookmark:
        return Bookmark()


class _PromptLogParser(RecordParser):
    def parse(self, record: Record, offset: int) -> list[Step] | None:
        if "text" not in record:
            return None
        text, _ = split_typed_text(clean_text(record["text"]), CLIENT)
        # With `!`, the person ran a shell command.
        if not text or text.startswith("!"):
            return []
        conversation = clean_text(record["session_id"])
        at = check_time(float(record["ts"]) * 1000)
        return [Step("prompt", derive_id(conversation, at, text), conversation, at, text=text)]


def _list_rollouts(folder: str, levels: int) -> list[TranscriptFile]:
    files = list_transcripts(folder, (".jsonl", ".jsonl.zst"))
    if levels:
        for subfolder in list_folders(folder):
            files += _list_rollouts(subfolder, levels - 1)
    return files
