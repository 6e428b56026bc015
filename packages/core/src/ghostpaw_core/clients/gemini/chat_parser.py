"""The records of one conversation of Gemini CLI."""

import json
import re
from typing import Any

from ghostpaw_core.clients._interface import read_field
from ghostpaw_core.clients._records import (
    Record,
    RecordParser,
    absolute_path,
    check_exit_code,
    clean_text,
    has_private_words,
    join_text_parts,
    make_unique_id,
    parse_time,
    split_typed_text,
    with_outcome,
)
from ghostpaw_core.clients._transcripts import Step, StepKind
from ghostpaw_core.clients.gemini import CLIENT

_SHELL_TOOL = "run_shell_command"
_EDIT_TOOLS = ("write_file", "replace")
_QUESTION_TOOL = "ask_user"
_NOTICE_TYPES = ("info", "warning", "error")
_INTERRUPTION = "Request cancelled."
# It sends these in the person's place. The last follows a shell command that the person ran.
_OWN_PROMPT = r"(?:System: )?Please continue\.\Z|I ran the following shell command:\n"
# What the person typed while the agent worked.
_STEERING = r"(?s)User (?:steering update|hints):\n<user_input>\n(.*?)\n</user_input>"
# The messages that a compaction keeps are written again, at once and under new ids.
_COPYING_MS = 2_000
# A command's output may have such lines itself, so only the last ones count.
_LAST_LINES = r"(?=(?:\n(?:Signal|Background PIDs|Process Group PGID):.*){0,3}\Z)"
_EXIT_CODE = rf"\nExit Code: (-?\d+){_LAST_LINES}"
_SIGNAL = rf"\nSignal: \w+{_LAST_LINES}"
_TIMEOUT = "Command was automatically cancelled"


class ChatParser(RecordParser):
    def __init__(self, file_name: str, folder: str) -> None:
        # The file's name serves only if its first line is damaged.
        self._conversation = clean_text(file_name)
        self._folder = folder
        self._is_subagent = False
        self._copies_until = 0
        # The lines that the parser's state comes from, by what they say.
        self._lines: dict[str, int] = {}

    def parse(self, record: Record, offset: int) -> list[Step] | None:
        if "id" in record:
            return self._parse_message(record, offset)
        if "sessionId" in record:
            self._conversation = clean_text(record["sessionId"])
            self._is_subagent = record.get("kind") == "subagent"
            self._lines["header"] = offset
        elif "$patch" in record:
            # This ends a compaction.
            self._copies_until = 0
            self._lines.pop("summary", None)
        elif "$set" not in record and "$rewindTo" not in record:
            return None
        return []

    def list_open_lines(self) -> list[int]:
        return list(self._lines.values())

    def _parse_message(self, message: Record, offset: int) -> list[Step] | None:
        if self._is_subagent or parse_time(message["timestamp"]) < self._copies_until:
            return []
        if message["type"] == "user":
            return self._parse_user_message(message, offset)
        if message["type"] == "gemini":
            return self._parse_agent_message(message)
        if message["type"] not in _NOTICE_TYPES:
            return None
        if message["content"] == _INTERRUPTION:
            return [self._make_step("interruption", message, "")]
        return []

    def _parse_user_message(self, message: Record, offset: int) -> list[Step]:
        content = join_text_parts(message["content"])
        if _is_summary(message, content):
            compaction = self._make_step("compaction", message, content)
            self._copies_until = compaction.at + _COPYING_MS
            self._lines["summary"] = offset
            return [compaction]
        kind: StepKind = "prompt"
        if steering := re.match(_STEERING, content):
            kind = "mid_turn"
            content = steering[1]
        elif _has_tool_result(message["content"]):
            # Text beside a result is a file that was read, or a hook's.
            return []
        else:
            content = join_text_parts(message.get("displayContent") or "") or content
        text, _ = split_typed_text(content, CLIENT)
        if not (text or has_private_words(content, CLIENT)) or re.match(_OWN_PROMPT, text):
            return []
        return [self._make_step(kind, message, text)]

    def _parse_agent_message(self, message: Record) -> list[Step]:
        steps = []
        content = message.get("content") or ""
        if isinstance(content, list):
            content = [part for part in content if not part.get("thought")]
        if text := join_text_parts(content).strip():
            steps.append(self._make_step("reply", message, text))
        for number, call in enumerate(message.get("toolCalls") or []):
            for part, step in enumerate(self._parse_call(message, call)):
                steps.append(step._replace(id=f"{step.id}/{number}/{part}"))
        return steps

    def _parse_call(self, message: Record, call: Record) -> list[Step]:
        arguments = call.get("args") or {}
        status = call.get("status")
        if status == "cancelled":
            subject = f"{call['name']} {read_field(arguments, 'command', 'file_path')}".strip()
            interruption = self._make_step("interruption", message, "")
            return [interruption._replace(subject=clean_text(subject))]
        if call["name"] == _SHELL_TOOL and status in ("success", "error"):
            command = self._make_step("command", message, read_field(arguments, "command"))
            return _parse_outcome(command, _read_output(call))
        if status != "success":
            return []
        if call["name"] in _EDIT_TOOLS:
            path = absolute_path(self._folder, clean_text(arguments["file_path"]))
            return [self._make_step("change", message, path)]
        if call["name"] == _QUESTION_TOOL:
            return self._parse_answers(message, arguments["questions"], _read_output(call))
        return []

    def _parse_answers(self, message: Record, questions: list[Record], output: str) -> list[Step]:
        if not output.startswith("{"):
            return []
        answers = json.loads(output)["answers"]
        steps = []
        for number, question in enumerate(questions):
            text, _ = split_typed_text(read_field(answers, str(number)), CLIENT)
            if text:
                answer = self._make_step("answer", message, text)
                steps.append(answer._replace(subject=read_field(question, "question")))
        return steps

    def _make_step(self, kind: StepKind, message: Record, text: str) -> Step:
        at = parse_time(message["timestamp"])
        step_id = make_unique_id(message["id"], self._conversation)
        return Step(kind, step_id, self._conversation, at, self._folder, "", text)


def _is_summary(message: Record, content: str) -> bool:
    """A model wrote it, so anything may stand around the tags. An attached file may have them."""
    if message.get("displayContent") or _has_tool_result(message["content"]):
        return False
    return "<state_snapshot>" in content and "</state_snapshot>" in content


def _has_tool_result(content: Any) -> bool:
    return isinstance(content, list) and any("functionResponse" in part for part in content)


def _read_output(call: Record) -> str:
    """What the model got from a tool, without the wrapper and without what hooks added."""
    match call.get("result"):
        case [{"functionResponse": {"response": dict(response)}}, *_]:
            output = read_field(response, "output", "error").partition("\n\n<hook_context>")[0]
            output = output.strip().removeprefix("<untrusted_context>")
            return output.removesuffix("</untrusted_context>").strip()
    return ""


def _parse_outcome(command: Step, output: str) -> list[Step]:
    """The call's own status is "success" whatever the command's exit code."""
    if output.startswith(_TIMEOUT):
        return [command._replace(has_failed=True, error=output)]
    if output.startswith(("Command moved to background", "Command was cancelled")):
        return [command]
    # Earlier releases repeat the command before its output.
    start = re.search(r"(?m)^Output: ", output)
    if not start or not output.startswith(("Output: ", "Command: ")):
        # A rule, a hook or the client itself refused it.
        return []
    output = output[start.end() :]
    if match := re.search(_EXIT_CODE, output):
        printed = output[: match.start()].removesuffix("Error: (none)").removeprefix("(empty)")
        return [with_outcome(command, check_exit_code(match[1]), printed)]
    if match := re.search(_SIGNAL, output):
        return [command._replace(has_failed=True, error=output[: match.end()])]
    return [command._replace(exit_code=0)]
