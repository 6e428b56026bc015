"""Where Claude Code keeps its conversations, and its log of prompts."""

import re
from datetime import UTC, datetime

from ghostpaw_core.clients._interface import read_field
from ghostpaw_core.clients._line_reading import LineReading
from ghostpaw_core.clients._listing import list_folders, list_prompt_log, list_transcripts
from ghostpaw_core.clients._records import (
    Record,
    RecordParser,
    check_time,
    derive_id,
    split_typed_text,
)
from ghostpaw_core.clients._transcripts import Bookmark, Reading, Step, TranscriptFile, Transcripts
from ghostpaw_core.clients.claude_code import CLIENT, config_folder
from ghostpaw_core.clients.claude_code.session_parser import SessionParser
from ghostpaw_core.text.redaction import drop_private

# As in `/review` or `/plugin:skill`, but no path.
_SLASH_COMMAND = r"/[\w:-]+(?=\s|$)"
_PASTE_PLACEHOLDER = r"\[Pasted text #(\d+)"


class ClaudeCodeTranscripts(Transcripts):
    def list_files(self) -> list[TranscriptFile]:
        """A subagent's file isn't listed. It is read with the conversation that started it."""
        files = []
        for folder in list_folders(config_folder() / "projects"):
            for file in list_transcripts(folder, (".jsonl",)):
                if not file.path.startswith("agent-", len(folder) + 1):
                    files.append(file)
        return files + list_prompt_log(config_folder() / "history.jsonl")

    def read(self, file: TranscriptFile, bookmark: Bookmark | None = None) -> Reading:
        if file.is_prompt_log:
            return LineReading(file.path, _PromptLogParser(), bookmark)
        return LineReading(file.path, SessionParser(file.path), bookmark)


class _PromptLogParser(RecordParser):
    def parse(self, record: Record, offset: int) -> list[Step] | None:
        if "display" not in record:
            return None
        display = drop_private(read_field(record, "display"))
        if display.startswith("!"):
            # The person ran a shell command.
            return []
        command = ""
        if match := re.match(_SLASH_COMMAND, display):
            command = match[0]
        text, _ = split_typed_text(display.removeprefix(command), CLIENT)
        pasted = _join_pastes(display, record.get("pastedContents") or {})
        if not text and not pasted:
            return []
        at = check_time(record["timestamp"])
        folder = read_field(record, "project")
        conversation = read_field(record, "sessionId") or _name_day_of_prompts(folder, at)
        step_id = derive_id(conversation, at, text)
        return [Step("prompt", step_id, conversation, at, folder, "", text, pasted, command)]


def _join_pastes(display: str, pastes: Record) -> str:
    """Only those that still have a placeholder, since the others were private."""
    numbers = dict.fromkeys(re.findall(_PASTE_PLACEHOLDER, display))
    texts = [read_field(pastes.get(number, {}), "content") for number in numbers]
    return "\n\n".join(text for text in texts if text)


def _name_day_of_prompts(folder: str, at: int) -> str:
    """Early releases logged no conversation, so a folder's prompts of one day count as one."""
    day = datetime.fromtimestamp(at / 1000, UTC).date()
    return f"{derive_id(folder, day)[:8]}-{day}"
